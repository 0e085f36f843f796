// <string.h> at every small size and overlap, <ctype.h>, and wide characters.
#define _GNU_SOURCE
#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#define SHOW(expression) printf("%s = %ld\n", #expression, (long)(expression))

// Keeps the compiler from working out a result itself.
static char *hide(const char *text) {
    char *volatile hidden = (char *)text;
    return hidden;
}

static int sign(int value) { return (value > 0) - (value < 0); }
static const char *or_null(const char *text) { return text ? text : "null"; }

static void blocks(void) {
    enum { SIZE = 64 };
    char original[SIZE], work[SIZE];
    int wrong = 0;
    for (int i = 0; i < SIZE; i++)
        original[i] = i + 100;
    for (int size = 0; size < 36; size++) {
        for (int from = 0; from < 24; from++) {
            memmove(hide(memcpy(work, original, SIZE)) + 12, work + from, size);
            for (int i = 0; i < SIZE; i++)
                wrong += work[i] != original[i >= 12 && i < 12 + size ? i - 12 + from : i];
        }
        memset(hide(memcpy(work, original, SIZE)) + 3, 0xee, size);
        for (int i = 0; i < SIZE; i++)
            wrong += work[i] != (i >= 3 && i < 3 + size ? (char)0xee : original[i]);
        for (int differing = 0; differing <= size; differing++) {
            memcpy(work, original, SIZE);
            work[differing] = 1;
            work[differing + 1] = -1;
            wrong += sign(memcmp(hide(work), original, size)) != -(differing < size);
        }
    }
    SHOW(wrong);
}

static void searching(void) {
    const char *text = hide("abracadabra, Abra");
    puts(or_null(strchr(text, 'c')));
    puts(or_null(strrchr(text, 'b')));
    puts(or_null(strchr(text, 'z')));
    puts(or_null(strstr(text, hide("abra,"))));
    puts(or_null(strstr(text, hide("Abrax"))));
    puts(or_null(strcasestr(text, hide(" aBRA"))));
    puts(or_null(strpbrk(text, hide(",d"))));
    puts(or_null(memmem(text, 17, "Abra", 4)));
    puts(or_null(memrchr(text, 'c', 17)));
    SHOW(strchr(text, 0) - text);
    SHOW(strspn(text, hide("abr")));
    SHOW(strcspn(text, hide("\xe9")));
    SHOW(strnlen(text, 4));
    SHOW(sign(strcmp(hide("a\xe9"), hide("az"))));
    SHOW(sign(strncmp(text, hide("abrz"), 3)));
    SHOW(sign(strcasecmp(hide("ABC"), hide("abcd"))));
    SHOW(sign(strcoll(text, hide("b"))));
}

static void copying(void) {
    char text[32] = "#########";
    strncpy(text, hide("ab"), 5);
    SHOW(memcmp(text, "ab\0\0\0####", 9));
    puts(strncat(strcat(text, hide("cd")), hide("efgh"), 2));
    SHOW(stpcpy(text, hide(",one,,two;three,")) - text);
    char *copy = strndup(text, 9);
    for (char *token = strtok(text, ",;"); token; token = strtok(NULL, ",;"))
        printf("<%s>", token);
    for (char *token; (token = strsep(&copy, ","));)
        printf("[%s]", token);
    printf("\n%s, %s\n", strerror(22), strerror(9999));
}

static void classes(void) {
    static int (*const tests[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph,
                                        islower, isprint, ispunct, isspace, isupper, isxdigit};
    for (int c = EOF; c < 256; c++) {
        int bits = 0;
        for (int i = 0; i < 12; i++)
            bits |= (tests[i](c) != 0) << i;
        printf("%03x:%x:%x%c", bits, tolower(c) & 255, toupper(c) & 255, c % 16 == 15 ? '\n' : ' ');
    }
}

static void wide(void) {
    wchar_t text[16];
    char narrow[16];
    SHOW(mbstowcs(text, "wide", 16));
    SHOW(wcslen(wcscat(text, L" text")));
    SHOW(wcsstr(text, L"te") - text);
    SHOW(sign(wcscmp(text, L"width")));
    text[0] = towupper(text[0]);
    SHOW(wcstombs(narrow, text, 16));
    SHOW(iswctype(text[0], wctype("upper")) != 0);
    printf("%s %s %s\n", narrow, setlocale(LC_ALL, NULL), localeconv()->decimal_point);
}

int main(void) {
    blocks();
    searching();
    copying();
    classes();
    wide();
}
