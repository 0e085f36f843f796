/* The gamma function and its logarithm.
 *
 * Near the origin, x is a whole number plus z, and the recurrence leads to 1 / gamma(1 + z), which
 * has no poles. Far out, Stirling's series applies, after a reflection if x is negative.
 */
#include "kernels.h"

#define FAR 20

static const wide HALF_LOG_2_PI = {0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55};

/* (1 / gamma(1 + z) - 1) / z for z in [-1/2, 1/2], interpolated at Chebyshev nodes (mpmath's
 * chebyfit, 400 bits).
 */
static const wide excess_head[] = {
    {0x1.2788cfc6fb619p-1, -0x1.6cb46f8f32817p-58}, {-0x1.4fcf4026afa2ep-1, 0x1.8a3d34cec5badp-56},
    {-0x1.5815e8fa27048p-5, 0x1.89e2571457ee9p-60}, {0x1.5512320b43fbep-3, 0x1.7a802f8371506p-57},
    {-0x1.59af103c3409p-5, -0x1.05fa305612c99p-61}, {-0x1.3b4af28483e26p-7, 0x1.87141f6f10823p-61},
};
static const double excess_tail[] = {
    0x1.d919c527f5d97p-8, -0x1.317112ce39d1fp-10, -0x1.c364fe6e95eafp-13, 0x1.0c8a78cd66b31p-13,
    -0x1.51ce8b226bb1bp-16, -0x1.4fad40b36f0dp-20, 0x1.30251d452a251p-20, -0x1.b998ac1e7b676p-23,
    0x1.a3ff2ef43665cp-28, 0x1.57deb4ae31c5bp-28, -0x1.42325eabf5d31p-30, 0x1.b88c4b4dd77b8p-34,
};

/* The same function, to the precision of binary128. */
static const long double excess_in_full[] = {
    0x1.2788cfc6fb618f49a37c7f0202a6p-1L, -0x1.4fcf4026afa2dceb8490ade77ac2p-1L,
    -0x1.5815e8fa27047c8f42b4c8793890p-5L, 0x1.5512320b43fbe5dfa6ff61343df1p-3L,
    -0x1.59af103c340927be36809071949ap-5L, -0x1.3b4af28483e214e36f3d0304ebfcp-7L,
    0x1.d919c527f60b195ba3ad3d3227e2p-8L, -0x1.317112ce3a2a7bd2ddb7505a06a8p-10L,
    -0x1.c364fe6f1563ce98f8132b0914f4p-13L, 0x1.0c8a78cd9f9d1a79b068498a7fe2p-13L,
    -0x1.51ce8af47eabdfdb19e37d059555p-16L, -0x1.4fad41fc34fbb202ed0f8d2274f5p-20L,
    0x1.302509dbc0de2c7497ca960eab6dp-20L, -0x1.b9986666c225d1d2537a8c3c9722p-23L,
    0x1.a44b7ba22d63466fe2a75ac75cfcp-28L, 0x1.57bc3fc3843341b593cf173be001p-28L,
    -0x1.44b4cedca3a5b65c3a7d906153eep-30L, 0x1.cae7675c185b87a14d04ad578cccp-34L,
    0x1.11d065c01246416827b0d213631dp-37L, -0x1.0423bac8c826ce45110983f43c11p-38L,
    0x1.1f2014f514bbf601402ca83f14e6p-41L, -0x1.72cb88f469cac05619820520ce0ep-46L,
    -0x1.815f4099ad643a94f8050c633531p-48L, 0x1.61984b29b949cd9f18e2ac84d59ap-50L,
    -0x1.106edcc718ab61d3466978aca2a7p-53L, 0x1.5e2e7925982604deb9742c1f9021p-60L,
    0x1.a99ce3f3da671660fb7b591709b0p-60L, -0x1.0f0e9513765413a49279226105bep-62L,
};

int signgam;

/* 1 / gamma(1 + z) - 1. */
static wide excess(double z) {
    return wide_times(WIDE_POLYNOMIAL(widen(z), excess_head, excess_tail), z);
}

/* Every factor is exact, being a whole number away from x and no larger. */
static wide near_gamma(double x) {
    double whole = NEAREST(x), z = x - whole;
    wide above = widen(1), below = wide_plus(excess(z), 1);
    for (int i = 1; i < (int)whole; i++) above = wide_times(above, z + i);
    for (int i = 0; i >= (int)whole; i--) below = wide_times(below, z + i);
    return normalize(wide_divide(above, normalize(below)));
}

/* The coefficients are the Bernoulli numbers B(2n) over 2n (2n - 1). */
static wide stirling(double x) {
    double series = POLYNOMIAL(1 / (x * x), -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188,
                               -691.0 / 360360, 1.0 / 156, -3617.0 / 122400);
    wide correction = wide_divide(widen(1), exact_product(x, 12));
    correction.low += series / (x * x * x);
    wide leading = wide_plus(wide_multiply(wide_log(x), ordered_sum(x, -0.5)), -x);
    return wide_add(leading, wide_add(HALF_LOG_2_PI, correction));
}

/* log |gamma(x)|, where |x| is at least FAR and below 2^80. */
static wide far_log_gamma(double x) {
    if (x > 0) return stirling(x);
    double z = x - NEAREST(x), steps = NEAREST(z * 64);
    wide sine = normalize(wide_sine((struct angle){(long)steps, wide_times(PI, z - steps / 64)}));
    wide reflection = wide_divide(PI, wide_abs(wide_times(sine, x)));
    return wide_subtract(__mill_log_of_wide(reflection), stirling(-x));
}

/* Below -2, |gamma| crosses 1 twice between poles. Its logarithm there can be as small as 2^-54, so
 * it has to be known to more places than a wide number has.
 */
static double log_gamma_near_negative_root(double x) {
    double whole = NEAREST(x), z = x - whole;
    long double inverse = 0;
    for (int i = LENGTH(excess_in_full) - 1; i >= 0; i--)
        inverse = (inverse + excess_in_full[i]) * z;
    inverse += 1;
    for (int i = 0; i >= (int)whole; i--) inverse *= z + i;
    long double distance = __builtin_fabsl(inverse) - 1;
    double high = (double)distance;
    return -__mill_log1p_of_wide((wide){high, (double)(distance - high)}).high;
}

static int is_pole(double x) { return x <= 0 && NEAREST(x) == x; }

static int sign_of_gamma(double x) {
    if (x == 0) return signbit(x) ? -1 : 1;
    return x < 0 && !is_pole(x) && (long)__builtin_floor(x) & 1 ? -1 : 1;
}

double tgamma(double x) {
    if (ABS(x) < 0x1p-80) return 1 / x;
    if (is_pole(x) || isnan(x)) return NAN;
    if (ABS(x) < FAR) return near_gamma(x).high;
    if (ABS(x) > 190) return x > 0 ? INFINITY : sign_of_gamma(x) * 0.0;
    return sign_of_gamma(x) * round_scaled(scaled_exp(far_log_gamma(x)));
}

double lgamma_r(double x, int *sign) {
    *sign = sign_of_gamma(x);
    if (is_pole(x) || !isfinite(x)) return isnan(x) ? x : INFINITY;
    if (ABS(x) < 0x1p-80) return -__mill_log_of_wide(widen(ABS(x))).high;
    if (x >= 0x1p80) {
        wide factor = wide_plus(__mill_log_of_wide(widen(x)), -1);
        return narrow(wide_times(factor, x * 0x1p-64)) * 0x1p64;
    }
    if (ABS(x) >= FAR) return far_log_gamma(x).high;
    if (x > 0.5 && x < 2.5) {
        /* Around the roots at 1 and 2, gamma itself is too close to 1 to take its logarithm. */
        double z = x - NEAREST(x);
        wide above = __mill_log1p_of_wide(widen(x < 1.5 ? 0 : z));
        return wide_subtract(above, __mill_log1p_of_wide(excess(z))).high;
    }
    wide size = wide_abs(near_gamma(x));
    if (ABS(size.high - 1) < 0x1p-5) return log_gamma_near_negative_root(x);
    return __mill_log_of_wide(size).high;
}

double lgamma(double x) { return lgamma_r(x, &signgam); }
