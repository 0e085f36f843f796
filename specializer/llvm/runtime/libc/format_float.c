// printf's %a, %e, %f and %g: exact, rounded to nearest even, and all in integers.
#include "big_number.h"
#include "format.h"

// A finite magnitude: significand * 2^exponent.
struct binary {
    uint128 significand;
    int exponent;
};

// The magnitude 0.DIGITS * 10^point. Zeros follow the digits for ever; zero itself has none.
struct decimal {
    char *digits;
    long count, point;
};

// A binary128 has at most 11,564 significant digits.
enum { MOST_DIGITS = 11600 };

struct prefix {
    char text[3];
    int length;
};

enum rounding_place { AFTER_THE_POINT, SIGNIFICANT };

// `inexact` says that nonzero digits follow those that `number` has.
static void round_to(struct decimal *number, long kept, bool inexact) {
    char *digits = number->digits;
    if (kept < 0) {
        number->count = 0;
    } else if (kept < number->count) {
        for (long i = kept + 1; i < number->count; i++)
            inexact |= digits[i] != '0';
        bool odd = kept && digits[kept - 1] & 1;
        if (digits[kept] > '5' || (digits[kept] == '5' && (inexact || odd))) {
            while (kept && digits[kept - 1] == '9')
                kept--;
            if (kept) {
                digits[kept - 1]++;
            } else {
                digits[kept++] = '1';
                number->point++;
            }
        }
        number->count = kept;
    }
    while (number->count && digits[number->count - 1] == '0')
        number->count--;
    if (!number->count)
        number->point = 1;
}

static struct decimal to_decimal(struct binary value, long places, enum rounding_place place,
                                 char *buffer_end) {
    struct big_number big;
    uint64_t low = value.significand, high = value.significand >> 64;
    big.limbs[0] = low;
    big.limbs[1] = low >> 32;
    big.limbs[2] = high;
    big.limbs[3] = high >> 32;
    big.length = 4;
    big_trim(&big);

    // Scale by a power of ten that leaves at least one digit to round by.
    long scale = places + 1;
    if (place == SIGNIFICANT) {
        long leading_bit = big_bit_length(&big) - 1 + value.exponent;
        scale -= leading_bit * 1292913986 >> 32; // log10(2) in 32 fraction bits
    }
    long exact_scale = MAX(-value.exponent, 0);
    scale = big.length ? MIN(scale, exact_scale) : 0;
    bool inexact = __big_scale(&big, value.exponent + scale, scale);

    struct decimal number = {.digits = __big_decimal_digits(&big, buffer_end)};
    number.count = buffer_end - number.digits;
    number.point = number.count - scale;
    round_to(&number, place == SIGNIFICANT ? places : number.point + places, inexact);
    return number;
}

// Writes `count` digits from position `from`, which may lie before or after the stored ones.
static void put_digits(FILE *stream, const struct decimal *number, long from, long count) {
    long leading = MIN(MAX(-from, 0), count);
    long stored = MAX(MIN(number->count - (from + leading), count - leading), 0);
    put_repeated(stream, '0', leading);
    if (stored)
        put_bytes(stream, number->digits + from + leading, stored);
    put_repeated(stream, '0', count - leading - stored);
}

// Writes the digits with the point after `point` of them, then `places` more, then an exponent
// if `marker` is not zero.
static long put_number(FILE *stream, const struct conversion *conversion, const struct prefix *prefix,
                       const struct decimal *number, long places, char marker, long exponent) {
    char suffix[8], *suffix_end = suffix + sizeof suffix, *first = suffix_end;
    if (marker) {
        first = __decimal_digits(first, exponent < 0 ? -exponent : exponent);
        if (marker == 'e' && suffix_end - first < 2)
            *--first = '0';
        *--first = exponent < 0 ? '-' : '+';
        *--first = conversion->letter < 'a' ? marker - ('a' - 'A') : marker;
    }
    long whole = MAX(number->point, 1);
    bool has_point = places || conversion->flags & FLAG('#');
    long length = whole + has_point + places + (suffix_end - first);
    length = __open_field(stream, conversion, prefix->text, prefix->length, length);
    put_digits(stream, number, number->point - whole, whole);
    if (has_point)
        put_bytes(stream, ".", 1);
    put_digits(stream, number, number->point, places);
    if (marker)
        put_bytes(stream, first, suffix_end - first);
    return close_field(stream, conversion, length);
}

static long format_decimal(FILE *stream, const struct conversion *conversion,
                           const struct prefix *prefix, struct binary value) {
    char buffer[MOST_DIGITS];
    char style = conversion->letter | 0x20;
    long precision = conversion->precision < 0 ? 6 : conversion->precision;
    long wanted = style == 'f' ? precision : style == 'e' ? precision + 1 : MAX(precision, 1);
    struct decimal number =
        to_decimal(value, wanted, style == 'f' ? AFTER_THE_POINT : SIGNIFICANT, buffer + sizeof buffer);

    long exponent = number.point - 1;
    bool scientific = style == 'e' || (style == 'g' && (exponent < -4 || exponent >= wanted));
    if (scientific)
        number.point = 1;
    if (style == 'g') {
        long shown = conversion->flags & FLAG('#') ? wanted : number.count;
        precision = MAX(shown - number.point, 0);
    }
    return put_number(stream, conversion, prefix, &number, precision, scientific ? 'e' : 0, exponent);
}

static long format_hexadecimal(FILE *stream, const struct conversion *conversion,
                               struct prefix *prefix, struct binary value, int fraction_bits) {
    bool upper = conversion->letter == 'A';
    long places = fraction_bits >> 2, precision = conversion->precision;
    long exponent = value.significand ? value.exponent + fraction_bits : 0;
    uint128 bits = value.significand;
    if (precision >= 0 && precision < places) {
        int dropped = 4 * (places - precision);
        bits = (bits + ((uint128)1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
        places = precision;
    }
    char digits[32];
    for (long i = places; i >= 0; i--, bits >>= 4)
        digits[i] = (upper ? "0123456789ABCDEF" : "0123456789abcdef")[(unsigned)bits & 15];
    while (places && digits[places] == '0')
        places--;

    prefix->text[prefix->length++] = '0';
    prefix->text[prefix->length++] = upper ? 'X' : 'x';
    struct decimal number = {digits, places + 1, 1};
    return put_number(stream, conversion, prefix, &number, MAX(precision, places), 'p', exponent);
}

static long format_special(FILE *stream, struct conversion conversion, const struct prefix *prefix,
                           bool is_nan) {
    bool upper = conversion.letter < 'a';
    conversion.flags &= ~FLAG('0');
    long length = __open_field(stream, &conversion, prefix->text, prefix->length, 3);
    put_bytes(stream, is_nan ? (upper ? "NAN" : "nan") : (upper ? "INF" : "inf"), 3);
    return close_field(stream, &conversion, length);
}

// Always inlined, so that every shift is by a constant.
__attribute__((always_inline)) static inline long
format_bits(FILE *stream, const struct conversion *conversion, uint128 bits, struct float_format format) {
    uint128 leading_one = (uint128)1 << format.fraction_bits, fraction = bits & (leading_one - 1);
    int upper = bits >> format.fraction_bits, all_ones = (1 << format.exponent_bits) - 1;
    int biased = upper & all_ones;
    struct prefix prefix;
    prefix.length = sign_prefix(prefix.text, conversion->flags, upper > all_ones);
    if (biased == all_ones)
        return format_special(stream, *conversion, &prefix, fraction != 0);
    struct binary value = {
        biased ? leading_one | fraction : fraction,
        MAX(biased, 1) - exponent_bias(format) - format.fraction_bits,
    };
    if ((conversion->letter | 0x20) == 'a')
        return format_hexadecimal(stream, conversion, &prefix, value, format.fraction_bits);
    return format_decimal(stream, conversion, &prefix, value);
}

long __format_double(FILE *stream, const struct conversion *conversion, uint64_t bits) {
    return format_bits(stream, conversion, bits, BINARY64);
}

long __format_long_double(FILE *stream, const struct conversion *conversion, uint128 bits) {
    return format_bits(stream, conversion, bits, BINARY128);
}
