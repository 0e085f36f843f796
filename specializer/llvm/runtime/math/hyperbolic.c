/* The hyperbolic functions and their inverses: the textbook formulas, in wide arithmetic. */
#include "kernels.h"

/* Past this, e^-x is lost beside e^x. */
#define ONE_SIDED 40

/* Past this, 1 is lost beside x^2. */
#define HUGE_ARGUMENT 0x1p40

static double half_exp(double x) {
    if (!(x < 800)) return x * INFINITY;
    scaled whole = scaled_exp(widen(x));
    return round_scaled((scaled){whole.fraction, whole.power - 1});
}

double sinh(double x) {
    if (ABS(x) < TINY) return x;
    if (!(ABS(x) < ONE_SIDED)) return WITH_SIGN(half_exp(ABS(x)), x);
    wide excess = wide_expm1(ABS(x));
    return WITH_SIGN(0.5 * wide_add(excess, wide_divide(excess, wide_plus(excess, 1))).high, x);
}

double cosh(double x) {
    if (!(ABS(x) < ONE_SIDED)) return half_exp(ABS(x));
    wide power = unscale(scaled_exp(widen(ABS(x))));
    return 0.5 * wide_add(power, wide_divide(widen(1), power)).high;
}

double tanh(double x) {
    if (!(ABS(x) >= TINY)) return x;
    if (ABS(x) > ONE_SIDED) return WITH_SIGN(1, x);
    wide excess = wide_expm1(2 * ABS(x));
    return WITH_SIGN(narrow(wide_divide(excess, wide_plus(excess, 2))), x);
}

/* log(x + sqrt(x^2 + offset)), for a positive x and an offset of 1 or -1. */
static double area(double x, double offset) {
    if (x > HUGE_ARGUMENT) return isinf(x) ? x : wide_add(__mill_log_of_wide(widen(x)), LN_2).high;
    wide root = wide_root(wide_plus(exact_product(x, x), offset));
    return __mill_log_of_wide(wide_plus(root, x)).high;
}

double asinh(double x) { return ABS(x) >= TINY ? WITH_SIGN(area(ABS(x), 1), x) : x; }

double acosh(double x) { return x >= 1 ? area(x, -1) : NAN; }

double atanh(double x) {
    if (ABS(x) < TINY) return x;
    if (!(ABS(x) < 1)) return ABS(x) == 1 ? x * INFINITY : NAN;
    wide ratio = wide_divide(ordered_sum(1, ABS(x)), ordered_sum(1, -ABS(x)));
    return WITH_SIGN(0.5 * __mill_log_of_wide(ratio).high, x);
}
