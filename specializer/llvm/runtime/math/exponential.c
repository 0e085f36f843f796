/* Exponentials, logarithms, powers and roots. */
#include "kernels.h"

static const wide LN_10 = {0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53};
static const wide LOG2_E = {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
static const wide LOG10_E = {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
static const wide THIRD = {0x1.5555555555555p-2, 0x1.5555555555555p-56};

/* Takes any high part. Where that is huge or not finite, the low part is ignored. */
INLINE double rounded_exp(wide x) {
    if (RARELY(!(ABS(x.high) < 800))) return x.high < 0 ? 0 : x.high * INFINITY;
    return round_scaled(scaled_exp(x));
}

double exp(double x) { return rounded_exp(widen(x)); }
double exp2(double x) { return rounded_exp(wide_times(LN_2, x)); }
double exp10(double x) { return rounded_exp(wide_times(LN_10, x)); }

double expm1(double x) {
    if (x < -50) return -1;
    if (!(x < 100)) return rounded_exp(widen(x));
    return x == 0 ? x : narrow(wide_expm1(x));
}

wide __mill_log_of_wide(wide x) { return wide_plus(wide_log(x.high), x.low / x.high); }

wide __mill_log1p_of_wide(wide x) {
    if (ABS(x.high) >= TINY) return __mill_log_of_wide(wide_plus(x, 1));
    return ordered_sum(x.high, FMA(x.high * x.high, POLYNOMIAL(x.high, -0.5, 1.0 / 3), x.low));
}

INLINE int is_positive_finite(double x) { return bits_d(x) - 1 < INFINITE_OF(d) - 1; }

INLINE double special_log(double x) { return x == 0 ? -INFINITY : x > 0 ? x : NAN; }

double log(double x) {
    if (RARELY(!is_positive_finite(x))) return special_log(x);
    return wide_log(x).high;
}

double log2(double x) {
    if (RARELY(!is_positive_finite(x))) return special_log(x);
    return narrow(wide_multiply(wide_log(x), LOG2_E));
}

double log10(double x) {
    if (RARELY(!is_positive_finite(x))) return special_log(x);
    return narrow(wide_multiply(wide_log(x), LOG10_E));
}

double log1p(double x) {
    if (RARELY(!is_positive_finite(1 + x))) return special_log(1 + x);
    return x == 0 ? x : __mill_log1p_of_wide(widen(x)).high;
}

/* Small whole powers are common, and unlike others can fall exactly between two doubles, as 10^23
 * does. Multiplying out gets those exactly. 3^34 is the last power with few enough bits.
 */
enum { LARGEST_TIED_POWER = 34 };

INLINE double whole_power(double x, unsigned power) {
    wide result = widen(x);
    for (unsigned bit = 1u << (31 - leading_zeros_w(power)) >> 1; bit; bit >>= 1) {
        result = wide_multiply(result, result);
        if (power & bit) result = wide_times(result, x);
    }
    return narrow(result);
}

/* For an x that is not negative. */
INLINE double power_of_magnitude(double x, double y) {
    if (RARELY(!is_positive_finite(x) || x == 1))
        return x == 1 || y == 0 ? 1 : rounded_exp(widen(special_log(x) * y));
    return rounded_exp(wide_times(wide_log(x), y));
}

double pow(double x, double y) {
    int is_whole = NEAREST(y) == y;
    if (is_whole && y >= 1 && y <= LARGEST_TIED_POWER && ABS(x) > 0x1p-26 && ABS(x) < 0x1p28)
        return whole_power(x, (unsigned)y);
    double sign = 1;
    if (RARELY(signbit(x))) {
        if (!is_whole && is_positive_finite(-x)) return NAN;
        if (is_whole && NEAREST(y * 0.5) != y * 0.5) sign = -1;
    }
    return WITH_SIGN(power_of_magnitude(ABS(x), y), sign);
}

double cbrt(double x) {
    if (RARELY(!is_positive_finite(ABS(x)))) return x;
    return WITH_SIGN(round_scaled(scaled_exp(wide_multiply(wide_log(ABS(x)), THIRD))), x);
}

double hypot(double x, double y) {
    if (RARELY(!isfinite(x) || !isfinite(y))) return isinf(x) || isinf(y) ? INFINITY : NAN;
    double large = __builtin_fmax(ABS(x), ABS(y)), small = __builtin_fmin(ABS(x), ABS(y));
    if (small == 0 || small < large * 0x1p-40) return large;
    /* In two steps, since the whole factor may not be a double. */
    long power = unpack_d(bits_d(large)).exponent - 1023;
    double first = two_to(-(power >> 1)), second = two_to((power >> 1) - power);
    large = large * first * second;
    small = small * first * second;
    wide sum = wide_add(exact_product(large, large), exact_product(small, small));
    return round_scaled((scaled){wide_root(sum), power});
}
