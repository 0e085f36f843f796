/* Integer division and remainder, for members without a divide unit and for quads on all. */
#include "reciprocal.h"

/* Makes up for a quotient that is one short. */
#define DEFINE_CORRECTION(width)                                                                   \
    struct division_##width {                                                                      \
        unsigned_##width quotient, remainder;                                                      \
    };                                                                                             \
    INLINE struct division_##width corrected_##width(                                              \
        unsigned_##width quotient, unsigned_##width remainder, unsigned_##width divisor) {         \
        int is_short = remainder >= divisor;                                                       \
        return (struct division_##width){quotient + is_short,                                      \
                                         is_short ? remainder - divisor : remainder};              \
    }

DEFINE_CORRECTION(w)
DEFINE_CORRECTION(d)
DEFINE_CORRECTION(q)

/* The reciprocal's error costs less than 1 for divisors from 4 up. For 1, 2 and 3 the reciprocal is
 * close enough to exact that the same holds.
 */
INLINE struct division_w long_divide_w(unsigned_w dividend, unsigned_w divisor) {
    int zeros = leading_zeros_w(divisor);
    unsigned_w quotient = (unsigned_d)dividend * reciprocal(divisor << zeros) >> (63 - zeros);
    return corrected_w(quotient, dividend - quotient * divisor, divisor);
}

/* Each round finds about 30 bits of the quotient, so small quotients take one. */
#define DEFINE_LONG_DIVISION(name, width)                                                          \
    INLINE struct division_##width name(unsigned_##width rest, unsigned_##width divisor) {         \
        int zeros = leading_zeros_##width(divisor);                                                \
        unsigned_d inverse = reciprocal_of_prefix(divisor << zeros >> (SIZE_OF(width) - 32));      \
        unsigned_##width quotient = 0;                                                             \
        do {                                                                                       \
            unsigned_##width scaled = (rest >> 32) * inverse + ((unsigned_w)rest * inverse >> 32); \
            unsigned_##width part = scaled >> (SIZE_OF(width) - 1 - zeros);                        \
            quotient += part;                                                                      \
            rest -= part * divisor;                                                                \
        } while (rest >> 1 >= divisor);                                                            \
        return corrected_##width(quotient, rest, divisor);                                         \
    }

DEFINE_LONG_DIVISION(long_divide_d, d)
DEFINE_LONG_DIVISION(long_divide_full_quads, q)

INLINE struct division_q long_divide_q(unsigned_q dividend, unsigned_q divisor) {
    if ((dividend | divisor) >> 64) return long_divide_full_quads(dividend, divisor);
    struct division_d narrow = long_divide_d(dividend, divisor);
    return (struct division_q){narrow.quotient, narrow.remainder};
}

#define DEFINE_DIVISION_OPS(width)                                                                 \
    INLINE unsigned_##width negated_by_##width(unsigned_##width value, unsigned_##width sign) {    \
        return (signed_##width)sign < 0 ? -value : value;                                          \
    }                                                                                              \
    INLINE struct division_##width divide_magnitudes_##width(unsigned_##width a,                   \
                                                             unsigned_##width b) {                 \
        return long_divide_##width(negated_by_##width(a, a), negated_by_##width(b, b));            \
    }                                                                                              \
    unsigned_##width __mill_divu_##width(unsigned_##width a, unsigned_##width b) {                 \
        return long_divide_##width(a, b).quotient;                                                 \
    }                                                                                              \
    unsigned_##width __mill_remu_##width(unsigned_##width a, unsigned_##width b) {                 \
        return long_divide_##width(a, b).remainder;                                                \
    }                                                                                              \
    unsigned_##width __mill_divs_##width(unsigned_##width a, unsigned_##width b) {                 \
        return negated_by_##width(divide_magnitudes_##width(a, b).quotient, a ^ b);                \
    }                                                                                              \
    unsigned_##width __mill_rems_##width(unsigned_##width a, unsigned_##width b) {                 \
        return negated_by_##width(divide_magnitudes_##width(a, b).remainder, a);                   \
    }

DEFINE_DIVISION_OPS(w)
DEFINE_DIVISION_OPS(d)
DEFINE_DIVISION_OPS(q)
