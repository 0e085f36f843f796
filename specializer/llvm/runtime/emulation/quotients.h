/* Template: correctly rounded division and square root. Follows arithmetic.h.
 *
 * Both work like long division with digits of some 25 bits. A digit is the top of the remainder
 * times a 32-bit reciprocal, and leaves the result short by less than 2 in its last place. The
 * remainder is therefore small, and is exact although the products that it comes from wrap around.
 */
#include "reciprocal.h"

/* value * 2^count, for a count that is known when compiling. */
INLINE BITS OWN(scaled)(BITS value, int count) {
    return count >= 0 ? value << count : value >> -count;
}

INLINE BITS OWN(divide)(BITS a, BITS b) {
    enum {
        digits = (FRACTION_BITS + 27) / 27,
        digit_bits = (FRACTION_BITS + digits) / digits,
    };
    BITS sign = (a ^ b) & SIGN;
    UNPACKED x = OWN(unpack_normal)(a), y = OWN(unpack_normal)(b);
    if (RARELY(!OWN(is_normal)(a) || !OWN(is_normal)(b))) {
        if (OWN(is_zero_or_special)(a) || OWN(is_zero_or_special)(b)) {
            BITS top = OWN(magnitude)(a), bottom = OWN(magnitude)(b);
            if (top > INFINITE || bottom > INFINITE || top == bottom) return CANONICAL_NAN;
            return top > bottom ? sign | INFINITE : sign;
        }
        x = OWN(unpack)(a);
        y = OWN(unpack)(b);
    }
    unsigned_d inverse = reciprocal_of_prefix(y.significand >> (SIZE - 32));
    COUNT is_below_one = x.significand < y.significand;
    BITS divisor = y.significand >> EXPONENT_BITS;
    BITS rest = x.significand >> (EXPONENT_BITS - is_below_one);
    BITS quotient = 0;
#pragma clang loop unroll(full)
    for (int i = 0; i < digits; i++) {
        BITS top = OWN(scaled)(rest, 30 - FRACTION_BITS);
        BITS digit = (unsigned_d)top * inverse >> (62 - digit_bits);
        quotient = (quotient << digit_bits) + digit;
        rest = (rest << digit_bits) - digit * divisor;
    }
    int is_inexact = (rest != 0) & (rest != divisor);
    quotient += rest >= divisor;
    return OWN(round_and_pack)(sign, x.exponent - y.exponent + BIAS - is_below_one,
                               quotient << (SIZE - 2 - digits * digit_bits) | is_inexact);
}

INLINE BITS OWN(square_root)(BITS a) {
    enum {
        later_digits = (FRACTION_BITS - 3) / 25,
        digit_bits = later_digits ? (FRACTION_BITS - 28) / (later_digits + !later_digits) + 1 : 0,
        first_bits = FRACTION_BITS + 1 - later_digits * digit_bits,
    };
    UNPACKED x = OWN(unpack_normal)(a);
    if (RARELY(a - HIDDEN_BIT >= INFINITE - HIDDEN_BIT)) {
        if (!OWN(magnitude)(a) || a == INFINITE) return a;
        if (a > INFINITE) return CANONICAL_NAN;
        x = OWN(unpack)(a);
    }
    /* In [1, 4), with two bits before the point, so that what is left is an even power of two. */
    BITS square = x.significand >> (x.exponent & 1);
    unsigned_w prefix = square >> (SIZE - 32);
    unsigned_d inverse = reciprocal_root(prefix);
    BITS root = prefix * inverse >> (62 - first_bits);
    int places = first_bits;
#pragma clang loop unroll(full)
    for (int i = 0; i < later_digits; i++) {
        BITS rest = OWN(scaled)(square, 2 * places - (SIZE - 2)) - root * root;
        BITS top = OWN(scaled)(rest, 28 - places);
        root = (root << digit_bits) + ((unsigned_d)top * inverse >> (61 - digit_bits));
        places += digit_bits;
    }
    BITS rest = OWN(scaled)(square, 2 * places - (SIZE - 2)) - root * root;
    root += rest > 2 * root;
    /* A root is never a tie, never subnormal and never too large. */
    return ((BITS)((x.exponent + BIAS - 2) >> 1) << FRACTION_BITS) + ((root + 1) >> 1);
}
