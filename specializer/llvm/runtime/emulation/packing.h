/* Template: taking a float of WIDTH apart, and rounding a result back into one. */
#include "bits.h"

/* A magnitude is a float without its sign bit. Magnitudes order as the integers that they are. */
INLINE BITS OWN(magnitude)(BITS x) { return x & ~SIGN; }

INLINE int OWN(is_nan)(BITS x) { return OWN(magnitude)(x) > INFINITE; }

INLINE COUNT OWN(exponent_field)(BITS x) { return OWN(magnitude)(x) >> FRACTION_BITS; }

/* False for zeros, subnormals, infinities and NaNs: one test keeps all off the common path. */
INLINE int OWN(is_normal)(BITS x) { return !IS_OUTSIDE(OWN(exponent_field)(x) - 1, 2 * BIAS); }

/* The value significand / SIGN * 2^(exponent - BIAS). The significand's top bit is set. */
struct OWN(unpacked) {
    COUNT exponent;
    BITS significand;
};
#define UNPACKED struct OWN(unpacked)

INLINE UNPACKED OWN(unpack_normal)(BITS x) {
    return (UNPACKED){OWN(exponent_field)(x), x << EXPONENT_BITS | SIGN};
}

/* For any finite x but zero. */
INLINE UNPACKED OWN(unpack)(BITS x) {
    if (OWN(exponent_field)(x)) return OWN(unpack_normal)(x);
    COUNT zeros = OWN(leading_zeros)(OWN(magnitude)(x));
    return (UNPACKED){EXPONENT_BITS + 1 - zeros, x << zeros};
}

/* Shifts right, and sets bit 0 if any set bit was lost. Rounding needs to know no more of them. */
INLINE BITS OWN(shift_sticky)(BITS value, COUNT count) {
    count = count < SIZE - 1 ? count : SIZE - 1;
    BITS kept = value >> count;
    return kept | (kept << count != value);
}

/* The float nearest to significand / (SIGN / 2) * 2^(exponent - BIAS), ties to even. The
 * significand's leading one is in the bit below the top.
 */
INLINE BITS OWN(round_and_pack)(BITS sign, COUNT exponent, BITS significand) {
    enum { spare_bits = EXPONENT_BITS - 1 };
    /* Adding the leading one puts this 1 back, and a carry out of the rounding adds another. */
    COUNT field = exponent - 1;
    if (RARELY(IS_OUTSIDE(field, 2 * BIAS))) {
        if (field > 0) return sign | INFINITE;
        significand = OWN(shift_sticky)(significand, -field);
        field = 0;
    }
    BITS is_odd = significand >> spare_bits & 1;
    BITS rounded = (significand + ((1 << (spare_bits - 1)) - 1) + is_odd) >> spare_bits;
    return (sign | (BITS)field << FRACTION_BITS) + rounded;
}

/* The same for a significand whose leading one is there or anywhere below. */
INLINE BITS OWN(normalize_and_pack)(BITS sign, COUNT exponent, BITS significand) {
    COUNT shift = OWN(leading_zeros)(significand) - 1;
    return OWN(round_and_pack)(sign, exponent - shift, significand << shift);
}
