/* The exponential, logarithm and sine in wide arithmetic, on which most other functions rest.
 *
 * Each looks up a nearby point in a table and covers the rest of the way with a Taylor series.
 */
#ifndef MILL_KERNELS_H
#define MILL_KERNELS_H

#include "wide.h"

struct log_entry {
    double inverse;
    wide log;
};

extern const wide __mill_exp_table[128];
extern const struct log_entry __mill_log_table[128];
extern const wide __mill_sine_table[128];

/* Below this, two terms of a series give a wide result, and one gives an odd function's double. */
#define TINY 0x1p-28

/* e^x for |x| < 1000, with a relative error near 2^-69. The fraction is not normalized. */
INLINE scaled scaled_exp(wide x) {
    double steps = NEAREST(x.high * (128 * M_LOG2E));
    double rest_high = FMA(steps, -LN_2.high / 128, x.high);
    double rest_low = FMA(steps, -LN_2.low / 128, x.low);
    double rest = rest_high + rest_low;
    double series = POLYNOMIAL(rest, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720);
    double tail = FMA(rest * rest, series, rest_low);

    wide base = __mill_exp_table[(long)steps & 127];
    wide sum = close_product_sum(base.high, rest_high, base.high);
    sum.low = FMA(base.high, tail, sum.low + FMA(base.low, rest, base.low));
    return (scaled){sum, (long)steps >> 7};
}

/* e^x - 1 for |x| < 600. */
INLINE wide wide_expm1(double x) {
    if (ABS(x) < TINY) return (wide){x, x * x * 0.5};
    return wide_plus(unscale(scaled_exp(widen(x))), -1);
}

/* log x for a positive finite x, with a relative error near 2^-68. */
INLINE wide wide_log(double x) {
    /* The high part is a multiple of 2^-42, as in the table, so that `base` is exact. */
    const wide ln_2 = {0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45};
    signed_d bits = bits_d(x);
    if (RARELY(bits < (signed_d)1 << 52)) bits = bits_d(x * 0x1p64) - ((signed_d)64 << 52);
    signed_d rounded = bits + ((signed_d)1 << 44);
    signed_d power = (rounded >> 52) - 1023;
    const struct log_entry *entry = &__mill_log_table[(rounded >> 45) & 127];

    /* Exact, because the inverse has 8 bits and the result is below 2^-7. */
    double rest = FMA(value_d(bits - ((unsigned_d)power << 52)), entry->inverse, -1);
    double base = FMA((double)power, ln_2.high, entry->log.high);
    wide linear = ordered_sum(base, rest);
    wide quadratic = close_product_sum(rest * -0.5, rest, linear.high);
    double low = FMA((double)power, ln_2.low, entry->log.low) + linear.low + quadratic.low;
    double series =
        POLYNOMIAL(rest, 1.0 / 3, -1.0 / 4, 1.0 / 5, -1.0 / 6, 1.0 / 7, -1.0 / 8, 1.0 / 9);
    return ordered_sum(quadratic.high, FMA(rest * rest * rest, series, low));
}

/* For an x that is not within TINY of 1, or whose low part is zero. */
wide __mill_log_of_wide(wide x);

/* log(1 + x), for any finite x above -1. */
wide __mill_log1p_of_wide(wide x);

/* The angle steps * pi/64 + rest, where |rest| is at most pi/128. */
struct angle {
    unsigned_d steps;
    wide rest;
};

/* The sine, with a relative error near 2^-63. The result is not normalized. */
INLINE wide wide_sine(struct angle angle) {
    wide sine = __mill_sine_table[angle.steps & 127];
    wide cosine = __mill_sine_table[(angle.steps + 32) & 127];
    double rest = angle.rest.high, square = rest * rest;
    double odd_series = POLYNOMIAL(square, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880);
    double even_series = POLYNOMIAL(square, -1.0 / 2, 1.0 / 24, -1.0 / 720, 1.0 / 40320);
    double sine_tail = FMA(rest * square, odd_series, angle.rest.low);
    double cosine_tail = FMA(square, even_series, -rest * angle.rest.low);

    wide sum = close_product_sum(cosine.high, rest, sine.high);
    sum.low += FMA(cosine.low, rest, sine.low);
    sum.low = FMA(sine.high, cosine_tail, FMA(cosine.high, sine_tail, sum.low));
    return sum;
}

#endif
