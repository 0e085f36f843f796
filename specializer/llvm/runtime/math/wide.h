/* Numbers of about 106 bits, each the unevaluated sum of two doubles.
 *
 * The transcendental functions work in these and round once, at the end. Products use the fused
 * multiply-add, which is the cheapest way to an exact product even on members that emulate it.
 * Nothing here expects an infinity or a NaN, or guards against overflow.
 */
#ifndef MILL_WIDE_H
#define MILL_WIDE_H

#define _GNU_SOURCE
#include "../support/floats.h"
#include <math.h>

/* The library is built with -fno-builtin, under which the plain names would be calls. */
#define FMA __builtin_fma
#define ABS __builtin_fabs
#define NEAREST __builtin_rint
#define WITH_SIGN __builtin_copysign
#define LENGTH(array) (int)(sizeof(array) / sizeof *(array))

/* A wide constant, here and in the tables, is the nearest double and the nearest to the rest. */
typedef struct {
    double high, low;
} wide;

static const wide PI = {0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53};
static const wide LN_2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};

INLINE wide widen(double x) { return (wide){x, 0}; }
INLINE double narrow(wide x) { return x.high + x.low; }
INLINE wide wide_negate(wide x) { return (wide){-x.high, -x.low}; }
INLINE wide wide_abs(wide x) { return x.high < 0 ? wide_negate(x) : x; }

/* The factor is a power of two. */
INLINE wide wide_scale(wide x, double factor) { return (wide){x.high * factor, x.low * factor}; }

/* For a power in [-1022, 1023]. */
INLINE double two_to(long power) { return value_d((unsigned_d)(power + 1023) << 52); }

/* Exact if a is zero or its exponent is at least b's. */
INLINE wide ordered_sum(double a, double b) {
    double sum = a + b;
    return (wide){sum, (a - sum) + b};
}

INLINE wide exact_sum(double a, double b) {
    int swap = magnitude_d(bits_d(a)) < magnitude_d(bits_d(b));
    return ordered_sum(swap ? b : a, swap ? a : b);
}

INLINE wide exact_product(double a, double b) {
    double product = a * b;
    return (wide){product, FMA(a, b, -product)};
}

/* a * b + c, where c is zero or within a factor of two of the result. */
INLINE wide close_product_sum(double a, double b, double c) {
    double sum = FMA(a, b, c);
    return (wide){sum, FMA(a, b, c - sum)};
}

/* Brings the low part below an ulp of the high one, as the operations below expect. */
INLINE wide normalize(wide x) { return ordered_sum(x.high, x.low); }

INLINE wide wide_add(wide a, wide b) {
    wide sum = exact_sum(a.high, b.high);
    return ordered_sum(sum.high, sum.low + (a.low + b.low));
}

INLINE wide wide_subtract(wide a, wide b) { return wide_add(a, wide_negate(b)); }

INLINE wide wide_plus(wide a, double b) {
    wide sum = exact_sum(a.high, b);
    return ordered_sum(sum.high, sum.low + a.low);
}

INLINE wide wide_times(wide a, double b) {
    wide product = exact_product(a.high, b);
    return (wide){product.high, FMA(a.low, b, product.low)};
}

INLINE wide wide_multiply(wide a, wide b) {
    wide product = wide_times(a, b.high);
    return (wide){product.high, FMA(a.high, b.low, product.low)};
}

INLINE wide wide_divide(wide a, wide b) {
    double quotient = a.high / b.high;
    double rest = FMA(-quotient, b.low, FMA(-quotient, b.high, a.high) + a.low);
    return (wide){quotient, rest / b.high};
}

INLINE wide wide_root(wide x) {
    double root = __builtin_sqrt(x.high);
    if (root == 0) return widen(0);
    return (wide){root, (FMA(-root, root, x.high) + x.low) / (root + root)};
}

/* Coefficients come constant term first. */
INLINE double polynomial(double x, const double *coefficients, int count) {
    double sum = coefficients[count - 1];
#pragma clang loop unroll(full)
    for (int i = count - 2; i >= 0; i--) sum = FMA(sum, x, coefficients[i]);
    return sum;
}

#define POLYNOMIAL(x, ...)                                                                         \
    polynomial(x, (const double[]){__VA_ARGS__}, LENGTH(((const double[]){__VA_ARGS__})))

/* A polynomial whose first terms need wide arithmetic. `tail` is what the others come to. */
INLINE wide wide_polynomial(wide x, const wide *head, int count, double tail) {
    wide sum = widen(tail);
    for (int i = count - 1; i >= 0; i--) sum = wide_add(wide_multiply(sum, x), head[i]);
    return sum;
}

#define WIDE_POLYNOMIAL(x, head, tail)                                                             \
    wide_polynomial(x, head, LENGTH(head), polynomial((x).high, tail, LENGTH(tail)))

/* fraction * 2^power, for results that may be outside a double's range. The fraction is in
 * [2^-8, 8] and the power in [-1500, 1500].
 */
typedef struct {
    wide fraction;
    long power;
} scaled;

/* For a power in [-900, 1000]. */
INLINE wide unscale(scaled x) { return wide_scale(normalize(x.fraction), two_to(x.power)); }

INLINE double round_scaled(scaled x) {
    if (!RARELY(x.power < -1000 || x.power > 1000)) return narrow(x.fraction) * two_to(x.power);
    if (x.power > 0) return narrow(x.fraction) * two_to(x.power - 1000) * 0x1p1000;
    x.power += 1022;
    wide units = unscale(x);
    if (units.high >= 1) return units.high * 0x1p-1022;
    /* A sum with 1 rounds at the place where a subnormal does, so the result is rounded once. */
    wide sum = ordered_sum(1, units.high);
    return (sum.high + (sum.low + units.low) - 1) * 0x1p-1022;
}

#endif
