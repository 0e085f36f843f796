/* Template: conversions between floats of WIDTH and of the narrower NARROW_WIDTH, which it
 * undefines. Each name ends in its source's letter and then its result's. Follows packing.h.
 */

#define NARROW UNSIGNED_OF(NARROW_WIDTH)
#define EXTRA_FRACTION_BITS (FRACTION_BITS - FRACTION_BITS_OF(NARROW_WIDTH))
#define EXTRA_BIAS (BIAS - BIAS_OF(NARROW_WIDTH))

INLINE BITS JOIN(JOIN(convert, NARROW_WIDTH), WIDTH)(NARROW x) {
    BITS sign = (BITS)(x & SIGN_OF(NARROW_WIDTH)) << (SIZE - SIZE_OF(NARROW_WIDTH));
    NARROW magnitude = x & ~SIGN_OF(NARROW_WIDTH);
    BITS shifted = (BITS)magnitude << EXTRA_FRACTION_BITS;
    NARROW smallest_normal = HIDDEN_BIT_OF(NARROW_WIDTH), infinite = INFINITE_OF(NARROW_WIDTH);
    if (RARELY((NARROW)(magnitude - smallest_normal) >= infinite - smallest_normal)) {
        if (!magnitude) return sign;
        if (magnitude >= infinite) return magnitude > infinite ? CANONICAL_NAN : sign | INFINITE;
        COUNT shift = OWN(leading_zeros)(shifted) - EXPONENT_BITS;
        return sign | ((shifted << shift) + ((BITS)(EXTRA_BIAS - shift) << FRACTION_BITS));
    }
    return sign | (shifted + ((BITS)EXTRA_BIAS << FRACTION_BITS));
}

INLINE NARROW JOIN(JOIN(convert, WIDTH), NARROW_WIDTH)(BITS x) {
    NARROW sign = x >> (SIZE - SIZE_OF(NARROW_WIDTH)) & SIGN_OF(NARROW_WIDTH);
    COUNT exponent = OWN(exponent_field)(x) - EXTRA_BIAS;
    BITS unrounded = OWN(magnitude)(x) - ((BITS)EXTRA_BIAS << FRACTION_BITS);
    if (RARELY(IS_OUTSIDE(exponent - 1, 2 * BIAS_OF(NARROW_WIDTH)))) {
        if (OWN(is_nan)(x)) return CANONICAL_NAN_OF(NARROW_WIDTH);
        if (exponent > 0) return sign | INFINITE_OF(NARROW_WIDTH);
        /* Zeros and subnormals get a hidden bit too, but are too small for that to show. */
        unrounded = OWN(shift_sticky)((x & (HIDDEN_BIT - 1)) | HIDDEN_BIT, 1 - exponent);
    }
    BITS below_half = ((BITS)1 << (EXTRA_FRACTION_BITS - 1)) - 1;
    BITS is_odd = unrounded >> EXTRA_FRACTION_BITS & 1;
    return sign | (NARROW)((unrounded + below_half + is_odd) >> EXTRA_FRACTION_BITS);
}

#undef NARROW_WIDTH
