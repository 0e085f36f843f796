/* erf and erfc. Both polynomials interpolate at Chebyshev nodes (mpmath's chebyfit, 400 bits). */
#include "kernels.h"

/* erf(x) / x in terms of x^2, for x^2 in [0, 1/4]. */
static const wide near_head[] = {
    {0x1.20dd750429b6dp+0, 0x1.1a70f6f39063dp-56}, {-0x1.812746b0379e6p-2, -0x1.a2804cb75735fp-56},
};
static const double near_tail[] = {
    0x1.ce2f21a042b29p-4, -0x1.b82ce3127f739p-6, 0x1.565bcd0aa6349p-8, -0x1.c02db23d41138p-11,
    0x1.f9a2a6635fe79p-14, -0x1.f4bb9f7301dedp-17, 0x1.b776442df3041p-20, -0x1.39fb524e9c1f7p-23,
};

/* (1 + 2x) e^(x^2) erfc(x), which is nearly flat, in terms of (x - 4) / (x + 4), for x in
 * [1/2, 28].
 */
static const wide far_head[] = {
    {0x1.3ba5916e9fd7fp+0, -0x1.aa13ddc3d6c6p-55}, {-0x1.1df1ad154a28ep-3, -0x1.41da9cc4d769cp-57},
    {0x1.f7f5df66fd7afp-7, -0x1.ba40ff298253dp-61}, {0x1.16ecefcfa539ep-4, 0x1.c645e2d023597p-60},
    {-0x1.9ddb23c3e906ep-4, 0x1.7a1c36a7b68bdp-59}, {0x1.7fee004e123d8p-4, 0x1.e5b4daa8f0b0fp-61},
};
static const double far_tail[] = {
    -0x1.0fb06dfe49e43p-4, 0x1.3079edf68618p-5, -0x1.09623884f6f33p-6, 0x1.49c6728507cedp-8,
    -0x1.8d4a99f8e1195p-11, -0x1.a1df24798004cp-13, 0x1.3be03d6974a4ap-13, -0x1.9959675eea675p-16,
    -0x1.78845bcfdb3adp-17, 0x1.7f2a83b6f787fp-18, 0x1.395e32dae2924p-22, -0x1.bb34490220bd6p-21,
    0x1.4b57365b768b8p-24, 0x1.dad8579df16dep-24, -0x1.5313af02c6ce7p-26, -0x1.f93d763641f71p-27,
    0x1.4b285becdf595p-29, 0x1.a258258de60bbp-30,
};

static wide near_erf_over_x(double x) {
    wide square = exact_product(x, x);
    return WIDE_POLYNOMIAL(square, near_head, near_tail);
}

static scaled far_erfc(double x) {
    wide position = wide_divide(exact_sum(x, -4), exact_sum(x, 4));
    wide factor = wide_divide(WIDE_POLYNOMIAL(position, far_head, far_tail), exact_sum(2 * x, 1));
    scaled bell = scaled_exp(exact_product(x, -x));
    return (scaled){wide_multiply(normalize(bell.fraction), factor), bell.power};
}

/* limit - erfc(x), for an x of at least 1/2. */
static double short_of(double limit, double x) {
    return x > 7 ? limit : wide_plus(wide_negate(unscale(far_erfc(x))), limit).high;
}

double erf(double x) {
    if (ABS(x) >= 0.5) return WITH_SIGN(short_of(1, ABS(x)), x);
    if (isnan(x)) return x;
    wide ratio = near_erf_over_x(x);
    /* The factors keep the low product from underflowing. */
    return WITH_SIGN(narrow(wide_times(ratio, x * 0x1p128)) * 0x1p-128, x);
}

double erfc(double x) {
    if (x >= 0.5) return x > 28 ? 0 : round_scaled(far_erfc(x));
    if (x <= -0.5) return short_of(2, -x);
    return isnan(x) ? x : wide_plus(wide_times(near_erf_over_x(x), -x), 1).high;
}
