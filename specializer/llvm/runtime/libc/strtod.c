// Text to binary32, binary64 and binary128, correctly rounded and all in integers.
#include "big_number.h"

#include <stdlib.h>

// The magnitude (bits + e) * 2^exponent, where e is zero if exact, and otherwise between 0 and 1.
// An inexact one has more bits than the format keeps.
struct unrounded {
    uint128 bits;
    long exponent;
    bool inexact;
};

// Far outside every format, in either direction.
enum { HUGE_EXPONENT = 1 << 20 };

static bool skip_word(const char **text, const char *lower_case) {
    size_t i = 0;
    for (; lower_case[i]; i++)
        if (((*text)[i] | 0x20) != lower_case[i])
            return false;
    *text += i;
    return true;
}

static long parse_exponent(const char **text, char marker) {
    const char *at = *text;
    if ((*at++ | 0x20) != marker)
        return 0;
    bool negative = *at == '-';
    at += negative || *at == '+';
    long exponent = 0;
    for (unsigned digit; (digit = *at - '0') < 10; *text = ++at)
        exponent = exponent >> 48 ? exponent : exponent * 10 + digit;
    return negative ? -exponent : exponent;
}

static bool starts_number(const char *text, unsigned base) {
    return digit_value(text[*text == '.']) < base;
}

static struct unrounded parse_hexadecimal(const char **text) {
    struct unrounded value = {0};
    bool after_point = false;
    for (;; ++*text) {
        unsigned digit = digit_value(**text);
        if (**text == '.' && !after_point) {
            after_point = true;
        } else if (digit >= 16) {
            break;
        } else if (value.bits >> 120) {
            value.inexact |= digit != 0;
            value.exponent += after_point ? 0 : 4;
        } else {
            value.bits = value.bits << 4 | digit;
            value.exponent -= after_point ? 4 : 0;
        }
    }
    value.exponent += parse_exponent(text, 'p');
    return value;
}

static struct unrounded parse_decimal(const char **text, struct float_format format) {
    // No tie between two floats has more digits than this, so later ones can only break a tie.
    const long most_digits = format.exponent_bits > 11 ? 11570 : 770;
    struct big_number big;
    big.length = 0;
    uint32_t group = 0, group_scale = 1;
    long digits = 0, tens = 0;
    bool after_point = false, inexact = false;
    const char *at = *text;
    for (;; at++) {
        unsigned digit = *at - '0';
        if (digit >= 10) {
            if (*at != '.' || after_point)
                break;
            after_point = true;
        } else if (digits == most_digits) {
            inexact |= digit != 0;
            tens += !after_point;
        } else {
            tens -= after_point;
            digits += digits || digit;
            group = group * 10 + digit;
            if ((group_scale *= 10) == 1000000000) {
                __big_multiply_add(&big, group_scale, group);
                group = 0;
                group_scale = 1;
            }
        }
    }
    __big_multiply_add(&big, group_scale, group);
    *text = at;
    tens += parse_exponent(text, 'e');

    if (!digits)
        return (struct unrounded){0};
    long decades = (exponent_bias(format) + format.fraction_bits) * 1234 / 4096 + 2;
    if (tens + digits > decades || tens + digits < -decades)
        return (struct unrounded){1, tens + digits > 0 ? HUGE_EXPONENT : -HUGE_EXPONENT, false};

    // Shift so that a few more bits come out than the format keeps.
    long length = big_bit_length(&big) + (tens * 152170 >> 16); // log2(5) in 16 fraction bits
    long shift = format.fraction_bits + 6 - length;
    inexact |= __big_scale(&big, shift, tens);
    uint128 bits = 0;
    for (int i = big.length; i--;)
        bits = bits << 32 | big.limbs[i];
    return (struct unrounded){bits, tens - shift, inexact};
}

static inline uint128 infinity(struct float_format format) {
    return (uint128)((1 << format.exponent_bits) - 1) << format.fraction_bits;
}

__attribute__((always_inline)) static inline uint128 round_to(struct unrounded value,
                                                              struct float_format format) {
    if (!value.bits)
        return 0;
    uint64_t high = value.bits >> 64;
    int length = high ? 128 - __builtin_clzl(high) : 64 - __builtin_clzl(value.bits);
    long biased = value.exponent + length - 1 + exponent_bias(format);
    // A subnormal keeps fewer bits. The leading one of a normal number then adds 1 to `biased - 1`.
    long dropped = length - 1 - format.fraction_bits + MAX(1 - biased, 0);
    uint128 bits = 0;
    if (dropped <= 0) {
        bits = value.bits << -dropped;
    } else if (dropped <= length) {
        uint128 with_half = value.bits >> (dropped - 1);
        bool beyond_half = value.inexact || with_half << (dropped - 1) != value.bits;
        value.inexact = beyond_half || with_half & 1;
        bits = (with_half + (beyond_half || with_half & 2)) >> 1;
    } else {
        value.inexact = true;
    }
    bits += (uint128)MIN(MAX(biased - 1, 0), 2 * exponent_bias(format)) << format.fraction_bits;
    if (bits >= infinity(format) || (value.inexact && !(bits >> format.fraction_bits)))
        errno = ERANGE;
    return MIN(bits, infinity(format));
}

static void skip_nan_payload(const char **text) {
    const char *at = *text;
    if (*at++ != '(')
        return;
    while (digit_value(*at) < 36 || *at == '_')
        at++;
    if (*at == ')')
        *text = at + 1;
}

// Always inlined, so that the format is a constant.
__attribute__((always_inline)) static inline uint128 parse(const char *text, char **end,
                                                           struct float_format format) {
    const char *at = text;
    while (is_space(*at))
        at++;
    bool negative = *at == '-';
    at += negative || *at == '+';

    uint128 bits = 0;
    if (starts_number(at, 10)) {
        bool hexadecimal = at[0] == '0' && (at[1] | 0x20) == 'x' && starts_number(at + 2, 16);
        at += hexadecimal ? 2 : 0;
        bits = round_to(hexadecimal ? parse_hexadecimal(&at) : parse_decimal(&at, format), format);
    } else if (skip_word(&at, "inf")) {
        skip_word(&at, "inity");
        bits = infinity(format);
    } else if (skip_word(&at, "nan")) {
        skip_nan_payload(&at);
        bits = infinity(format) | (uint128)1 << (format.fraction_bits - 1);
    } else {
        at = text;
        negative = false;
    }
    if (end)
        *end = (char *)at;
    return bits | (uint128)negative << (format.fraction_bits + format.exponent_bits);
}

float strtof(const char *text, char **end) {
    return __builtin_bit_cast(float, (uint32_t)parse(text, end, BINARY32));
}

double strtod(const char *text, char **end) {
    return __builtin_bit_cast(double, (uint64_t)parse(text, end, BINARY64));
}

long double strtold(const char *text, char **end) {
    return __builtin_bit_cast(long double, parse(text, end, BINARY128));
}

double atof(const char *text) { return strtod(text, NULL); }
