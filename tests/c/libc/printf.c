// Integer, character and string conversions under every combination of flags.
#define _GNU_SOURCE
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

// Through a pointer, so that the compiler cannot work out the result itself.
static int (*volatile format)(char *, size_t, const char *, ...) = snprintf;

static void through_list(const char *text, ...) {
    va_list list, copy;
    va_start(list, text);
    va_copy(copy, list);
    char *allocated;
    int length = vasprintf(&allocated, text, copy);
    printf(" %d %d %s\n", vprintf(text, list), length, allocated);
    free(allocated);
    va_end(copy);
    va_end(list);
}

static void flag_combinations(void) {
    static const char *const sizes[] = {"", "7", ".0", "7.4"};
    static const int values[] = {0, 42, -42};
    for (int chosen = 0; chosen < 32; chosen++) {
        char flags[6] = "", spec[16], text[32];
        for (int i = 0; i < 5; i++)
            if (chosen >> i & 1)
                strncat(flags, &"-+ #0"[i], 1);
        for (const char *letter = "dxo"; *letter; letter++) {
            for (int size = 0; size < 4; size++) {
                sprintf(spec, "%%%s%s%c", flags, sizes[size], *letter);
                for (int i = 0; i < 3; i++) {
                    format(text, sizeof text, spec, values[i]);
                    printf("[%s]", text);
                }
            }
        }
        putchar('\n');
    }
}

int main(void) {
    flag_combinations();
    printf("%d %i %u %ld %lu %lld %llX\n", INT_MIN, INT_MAX, UINT_MAX, LONG_MIN, ULONG_MAX, 4294967296LL,
           ULLONG_MAX);
    printf("%hhd %hhu %hd %hu %zu %td %jd\n", (signed char)-3, (unsigned char)250, (short)-300,
           (unsigned short)65000, sizeof(long), (ptrdiff_t)-8, INTMAX_C(1000000000000000000));
    printf("%" PRId64 " %" PRIx32 " %" PRIu8 " %" PRIoPTR "\n", INT64_MAX, UINT32_MAX, (uint8_t)7,
           UINTPTR_MAX);
    printf("[%*d] [%*d] [%.*d] [%.*s] [%.*s]\n", 5, 1, -5, 2, 3, 4, 2, "abc", -1, "abc");
    printf("[%5c] [%-5c] [%5s] [%-5s] [%5.1s] [%%] [%p] [%8p]\n", 'a', 'b', "cd", "ef", "gh", (void *)0x1f,
           NULL);
    printf("[%6ls] [%.2ls] [%lc]\n", L"wide", L"wide", (wint_t)'w');
    char unterminated[3] = {'x', 'y', 'z'};
    printf("%.3s\n", unterminated);

    int so_far;
    signed char small;
    printf("four%n and%hhn", &so_far, &small);
    printf(" %d %d\n", so_far, small);

    for (size_t size = 0; size < 9; size++) {
        char text[10] = "#########";
        int length = format(text, size, "%3d%s", 12, "abcd");
        printf("%zu %d %s\n", size, length, text);
    }
    printf("%d\n", format(NULL, 0, "%100000d|%s", 1, "x"));
    through_list("%d %s %ld %c %.1f %d", 1, "two", 3L, '4', 5.0, 6);
    printf(" %d\n", printf("%5000d", 7));
    fflush(stdout);
    dprintf(1, "%s %d\n", "direct", 1);
}
