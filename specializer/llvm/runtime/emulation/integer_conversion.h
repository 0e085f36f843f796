/* Template: conversions between floats of WIDTH and integers of INTEGER_WIDTH, which it undefines.
 * Each name ends in its source's letter and then its result's.
 */
#include "bits.h"

#define INTEGER UNSIGNED_OF(INTEGER_WIDTH)
#define INTEGER_SIZE SIZE_OF(INTEGER_WIDTH)
#define TO_FLOAT(name) JOIN(JOIN(name, INTEGER_WIDTH), WIDTH)
#define TO_INTEGER(name) JOIN(JOIN(name, WIDTH), INTEGER_WIDTH)

INLINE BITS TO_FLOAT(from_unsigned)(INTEGER value) {
    if (!value) return 0;
    COUNT zeros = JOIN(leading_zeros, INTEGER_WIDTH)(value);
    INTEGER normalized = value << zeros;
#if INTEGER_SIZE <= FRACTION_BITS
    BITS significand = (BITS)normalized << (FRACTION_BITS + 1 - INTEGER_SIZE);
#else
    INTEGER kept = normalized >> (INTEGER_SIZE - 1 - FRACTION_BITS);
    INTEGER lost = normalized << (FRACTION_BITS + 1);
    BITS significand = kept + ((lost | (kept & 1)) > SIGN_OF(INTEGER_WIDTH));
#endif
    return ((BITS)(BIAS + INTEGER_SIZE - 2 - zeros) << FRACTION_BITS) + significand;
}

INLINE BITS TO_FLOAT(from_signed)(INTEGER value) {
    int is_negative = (SIGNED_OF(INTEGER_WIDTH))value < 0;
    return TO_FLOAT(from_unsigned)(is_negative ? -value : value) | (is_negative ? SIGN : 0);
}

/* The whole part of |x|, which is in [2^power, 2^(power + 1)) and fits. */
INLINE INTEGER TO_INTEGER(whole_part)(BITS x, COUNT power) {
    BITS significand = x << EXPONENT_BITS | SIGN;
#if INTEGER_SIZE > SIZE
    return (INTEGER)significand << (INTEGER_SIZE - SIZE) >> (INTEGER_SIZE - 1 - power);
#else
    return significand >> (SIZE - 1 - power);
#endif
}

INLINE INTEGER TO_INTEGER(to_unsigned)(BITS x) {
    /* A sign bit makes this too large. */
    COUNT power = (COUNT)(x >> FRACTION_BITS) - BIAS;
    if (RARELY(power >= INTEGER_SIZE)) return x > INFINITE ? 0 : ~(INTEGER)0;
    return power < 0 ? 0 : TO_INTEGER(whole_part)(x, power);
}

INLINE INTEGER TO_INTEGER(to_signed)(BITS x) {
    int is_negative = (SIGNED_BITS)x < 0;
    COUNT power = (COUNT)((x & ~SIGN) >> FRACTION_BITS) - BIAS;
    if (RARELY(power >= INTEGER_SIZE - 1))
        return (x & ~SIGN) > INFINITE ? 0 : SIGN_OF(INTEGER_WIDTH) - !is_negative;
    INTEGER whole = power < 0 ? 0 : TO_INTEGER(whole_part)(x, power);
    return is_negative ? -whole : whole;
}

#undef INTEGER_WIDTH
