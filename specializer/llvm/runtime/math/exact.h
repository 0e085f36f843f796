/* Template: the functions that work on a float's bits, and so are exact at any WIDTH.
 * NAMED(name) adds the type's suffix.
 */
#include "../emulation/rounding.h"

#define BITS_OF OWN(bits)
#define VALUE_OF OWN(value)

INLINE int OWN(is_finite_nonzero)(BITS x) { return OWN(magnitude)(x) - 1 < INFINITE - 1; }

FLOAT NAMED(round)(FLOAT x) { return VALUE_OF(OWN(round_to_whole)(BITS_OF(x), TIES_AWAY)); }
long NAMED(lround)(FLOAT x) { return (long)NAMED(round)(x); }
long long NAMED(llround)(FLOAT x) { return (long long)NAMED(round)(x); }
long NAMED(lrint)(FLOAT x) { return (long)NAMED(__builtin_rint)(x); }
long long NAMED(llrint)(FLOAT x) { return (long long)NAMED(__builtin_rint)(x); }
FLOAT NAMED(nearbyint)(FLOAT x) { return NAMED(__builtin_rint)(x); }
FLOAT NAMED(roundeven)(FLOAT x) { return NAMED(__builtin_rint)(x); }

FLOAT NAMED(fdim)(FLOAT x, FLOAT y) { return x <= y ? 0 : x - y; }

FLOAT NAMED(nan)(const char *payload) {
    (void)payload;
    return VALUE_OF(CANONICAL_NAN);
}

FLOAT NAMED(modf)(FLOAT x, FLOAT *whole) {
    FLOAT truncated = NAMED(__builtin_trunc)(x);
    *whole = truncated;
    return NAMED(__builtin_copysign)(x == truncated ? 0 : x - truncated, x);
}

FLOAT NAMED(frexp)(FLOAT x, int *power) {
    BITS bits = BITS_OF(x);
    *power = 0;
    if (!OWN(is_finite_nonzero)(bits)) return x;
    UNPACKED parts = OWN(unpack)(bits);
    *power = parts.exponent - (BIAS - 1);
    return VALUE_OF(OWN(round_and_pack)(bits & SIGN, BIAS - 1, parts.significand >> 1));
}

FLOAT NAMED(scalbln)(FLOAT x, long power) {
    BITS bits = BITS_OF(x);
    if (!OWN(is_finite_nonzero)(bits)) return x;
    UNPACKED parts = OWN(unpack)(bits);
    power = power > 4 * BIAS ? 4 * BIAS : power < -4 * BIAS ? -4 * BIAS : power;
    return VALUE_OF(
        OWN(round_and_pack)(bits & SIGN, parts.exponent + power, parts.significand >> 1));
}

FLOAT NAMED(scalbn)(FLOAT x, int power) { return NAMED(scalbln)(x, power); }
FLOAT NAMED(ldexp)(FLOAT x, int power) { return NAMED(scalbln)(x, power); }

int NAMED(ilogb)(FLOAT x) {
    BITS magnitude = OWN(magnitude)(BITS_OF(x));
    if (OWN(is_finite_nonzero)(magnitude)) return OWN(unpack)(magnitude).exponent - BIAS;
    return magnitude == INFINITE ? __INT_MAX__ : magnitude ? FP_ILOGBNAN : FP_ILOGB0;
}

FLOAT NAMED(logb)(FLOAT x) {
    BITS magnitude = OWN(magnitude)(BITS_OF(x));
    if (OWN(is_finite_nonzero)(magnitude)) return OWN(unpack)(magnitude).exponent - BIAS;
    return VALUE_OF(magnitude ? magnitude : SIGN | INFINITE);
}

INLINE FLOAT OWN(neighbour)(FLOAT x, int goes_down) {
    BITS bits = BITS_OF(x);
    if (!OWN(magnitude)(bits)) return VALUE_OF(goes_down ? SIGN | 1 : 1);
    return VALUE_OF(goes_down == ((bits & SIGN) != 0) ? bits + 1 : bits - 1);
}

FLOAT NAMED(nextafter)(FLOAT x, FLOAT y) {
    return isunordered(x, y) ? NAN : x == y ? y : OWN(neighbour)(x, y < x);
}

FLOAT NAMED(nexttoward)(FLOAT x, long double y) {
    return isunordered(x, y) ? NAN : x == y ? (FLOAT)y : OWN(neighbour)(x, y < x);
}

/* |x| modulo |y|, and the low bits of the quotient, for a finite x and a y that is not zero. */
static BITS OWN(reduce)(BITS x, BITS y, unsigned *quotient_bits) {
    *quotient_bits = 0;
    if (x < y) return x;
    UNPACKED top = OWN(unpack)(x), bottom = OWN(unpack)(y);
    BITS rest = top.significand >> EXPONENT_BITS, divisor = bottom.significand >> EXPONENT_BITS;
    COUNT gap = top.exponent - bottom.exponent;
    /* Without its trailing zeros, the divisor leaves room for more bits in each step. */
    COUNT zeros = SIZE - 1 - OWN(leading_zeros)(divisor & -divisor);
    zeros = zeros < gap ? zeros : gap;
    divisor >>= zeros;
    gap -= zeros;
    BITS quotient = 0;
    do {
        COUNT room = OWN(leading_zeros)(rest | divisor), step = room < gap ? room : gap;
        BITS digit = (rest << step) / divisor;
        rest = (rest << step) - digit * divisor;
        quotient = (quotient << step) + digit;
        gap -= step;
    } while (gap);
    *quotient_bits = quotient;
    if (!rest) return 0;
    return OWN(normalize_and_pack)(0, bottom.exponent + zeros + EXPONENT_BITS - 1, rest);
}

INLINE int OWN(has_no_remainder)(BITS x, BITS y) { return x >= INFINITE || y - 1 >= INFINITE; }

FLOAT NAMED(fmod)(FLOAT x, FLOAT y) {
    BITS top = OWN(magnitude)(BITS_OF(x)), bottom = OWN(magnitude)(BITS_OF(y));
    if (OWN(has_no_remainder)(top, bottom)) return NAN;
    unsigned quotient;
    return VALUE_OF(OWN(reduce)(top, bottom, &quotient) | (BITS_OF(x) & SIGN));
}

FLOAT NAMED(remquo)(FLOAT x, FLOAT y, int *quotient_bits) {
    BITS top = OWN(magnitude)(BITS_OF(x)), bottom = OWN(magnitude)(BITS_OF(y));
    *quotient_bits = 0;
    if (OWN(has_no_remainder)(top, bottom)) return NAN;
    unsigned quotient;
    FLOAT rest = VALUE_OF(OWN(reduce)(top, bottom, &quotient));
    /* This is exact whenever it is as small as the rest. */
    FLOAT to_next = VALUE_OF(bottom) - rest;
    if (to_next < rest || (to_next == rest && quotient & 1)) {
        rest = -to_next;
        quotient++;
    }
    int low_bits = quotient & 7;
    *quotient_bits = (BITS_OF(x) ^ BITS_OF(y)) & SIGN ? -low_bits : low_bits;
    return VALUE_OF(BITS_OF(rest) ^ (BITS_OF(x) & SIGN));
}

FLOAT NAMED(remainder)(FLOAT x, FLOAT y) {
    int quotient_bits;
    return NAMED(remquo)(x, y, &quotient_bits);
}
