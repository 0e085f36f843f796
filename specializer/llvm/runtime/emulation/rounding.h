/* Template: rounding a float to a whole number. Follows packing.h. */

#ifndef MILL_ROUNDING_H
#define MILL_ROUNDING_H
enum direction { DOWNWARD, UPWARD, TOWARD_ZERO, TIES_TO_EVEN, TIES_AWAY };
#endif

INLINE BITS OWN(round_to_whole)(BITS x, enum direction direction) {
    BITS one = (BITS)BIAS << FRACTION_BITS, half = one - HIDDEN_BIT;
    BITS magnitude = OWN(magnitude)(x);
    int is_outward = direction == (x & SIGN ? DOWNWARD : UPWARD);
    COUNT power = OWN(exponent_field)(x) - BIAS;
    if (RARELY(power >= FRACTION_BITS)) return magnitude > INFINITE ? CANONICAL_NAN : x;
    if (power < 0) {
        int gives_one = direction == TIES_TO_EVEN ? magnitude > half
                        : direction == TIES_AWAY  ? magnitude >= half
                                                  : is_outward & (magnitude != 0);
        return (x & SIGN) | (gives_one ? one : 0);
    }
    BITS fraction = (HIDDEN_BIT - 1) >> power;
    /* In [1, 2) this reads the exponent's low bit, which is set, as the hidden one is. */
    BITS is_odd = x >> (FRACTION_BITS - power) & 1;
    BITS increment = direction == TIES_TO_EVEN ? (fraction >> 1) + is_odd
                     : direction == TIES_AWAY  ? (fraction >> 1) + 1
                     : is_outward              ? fraction
                                               : 0;
    return (x + increment) & ~fraction;
}
