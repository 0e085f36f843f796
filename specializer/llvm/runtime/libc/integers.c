// Integers: to and from text, and the arithmetic of <stdlib.h>.
#include "internal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

// Exact for every 32-bit value, with the cheapest multiply that each member has.
static inline uint32_t tenth(uint32_t value) { return (uint64_t)value * 0xcccccccd >> 35; }

char *__decimal_digits(char *end, uint64_t value) {
    while (UNLIKELY(value > UINT32_MAX)) {
        uint64_t upper = value / 1000000000;
        uint32_t lower = value - upper * 1000000000;
        for (int i = 0; i < 9; i++, lower = tenth(lower))
            *--end = '0' + lower - 10 * tenth(lower);
        value = upper;
    }
    uint32_t rest = value;
    do {
        *--end = '0' + rest - 10 * tenth(rest);
    } while ((rest = tenth(rest)));
    return end;
}

static uint64_t parse(const char *text, char **end, int base, bool is_signed) {
    if (end)
        *end = (char *)text;
    if (base < 0 || base == 1 || base > 36) {
        errno = EINVAL;
        return 0;
    }
    while (is_space(*text))
        text++;
    bool negative = *text == '-';
    text += negative || *text == '+';
    if ((base == 0 || base == 16) && text[0] == '0' && (text[1] | 0x20) == 'x' &&
        digit_value(text[2]) < 16) {
        text += 2;
        base = 16;
    } else if (base == 0) {
        base = *text == '0' ? 8 : 10;
    }

    const char *first = text;
    uint64_t value = 0;
    bool overflow = false;
    for (unsigned digit; (digit = digit_value(*text)) < (unsigned)base; text++)
        value = append_digit(value, base, digit, &overflow);
    if (end && text != first)
        *end = (char *)text;
    return saturated(value, overflow, negative, is_signed);
}

long strtol(const char *text, char **end, int base) { return parse(text, end, base, true); }
long long strtoll(const char *text, char **end, int base) { return parse(text, end, base, true); }
intmax_t strtoimax(const char *text, char **end, int base) { return parse(text, end, base, true); }

unsigned long strtoul(const char *text, char **end, int base) {
    return parse(text, end, base, false);
}

unsigned long long strtoull(const char *text, char **end, int base) {
    return parse(text, end, base, false);
}

uintmax_t strtoumax(const char *text, char **end, int base) {
    return parse(text, end, base, false);
}

int atoi(const char *text) { return parse(text, NULL, 10, true); }
long atol(const char *text) { return parse(text, NULL, 10, true); }
long long atoll(const char *text) { return parse(text, NULL, 10, true); }

int abs(int value) { return value < 0 ? -(unsigned)value : (unsigned)value; }
long labs(long value) { return value < 0 ? -(uint64_t)value : (uint64_t)value; }
long long llabs(long long value) { return labs(value); }
intmax_t imaxabs(intmax_t value) { return labs(value); }

div_t div(int a, int b) { return (div_t){a / b, a % b}; }
ldiv_t ldiv(long a, long b) { return (ldiv_t){a / b, a % b}; }
lldiv_t lldiv(long long a, long long b) { return (lldiv_t){a / b, a % b}; }
imaxdiv_t imaxdiv(intmax_t a, intmax_t b) { return (imaxdiv_t){a / b, a % b}; }

int ffs(int value) { return __builtin_ffs(value); }
int ffsl(long value) { return __builtin_ffsl(value); }
int ffsll(long long value) { return __builtin_ffsll(value); }
