/* The functions of complex.h. The inverse ones follow Kahan's formulas, which put the branch cuts
 * where the signs of zeros say.
 */
#define _GNU_SOURCE
#include <complex.h>
#include <math.h>

#define RE(z) __real__(z)
#define IM(z) __imag__(z)

#define DEFINE_EXACT(type, f)                                                                      \
    type creal##f(type complex z) { return RE(z); }                                                \
    type cimag##f(type complex z) { return IM(z); }                                                \
    type cabs##f(type complex z) { return hypot##f(RE(z), IM(z)); }                                \
    type carg##f(type complex z) { return atan2##f(IM(z), RE(z)); }                                \
    type complex conj##f(type complex z) { return __builtin_complex(RE(z), -IM(z)); }              \
    type complex cproj##f(type complex z) {                                                        \
        if (!isinf(RE(z)) && !isinf(IM(z))) return z;                                              \
        return __builtin_complex((type)INFINITY, __builtin_copysign##f(0, IM(z)));                 \
    }

DEFINE_EXACT(float, f)
DEFINE_EXACT(double, )
DEFINE_EXACT(long double, l)

static double complex times_i(double complex z) { return CMPLX(-IM(z), RE(z)); }
static double complex over_i(double complex z) { return CMPLX(IM(z), -RE(z)); }

/* size * part, where a part of zero stays zero however large the size is. */
static double component(double size, double part) {
    return part == 0 ? part * copysign(1, size) : size * part;
}

double complex cexp(double complex z) {
    double size = exp(RE(z)), sine, cosine;
    sincos(IM(z), &sine, &cosine);
    return CMPLX(size * cosine, component(size, sine));
}

double complex clog(double complex z) {
    double large = fmax(fabs(RE(z)), fabs(IM(z))), small = fmin(fabs(RE(z)), fabs(IM(z)));
    double size = cabs(z);
    if (!(size > 0.75 && size < 1.5)) return CMPLX(log(size), carg(z));
    double square = large * large;
    double excess = fma(small, small, square - 1) + fma(large, large, -square);
    return CMPLX(log1p(excess) / 2, carg(z));
}

double complex cpow(double complex base, double complex power) {
    if (power == 0) return 1;
    return base == 0 && RE(power) > 0 ? 0 : cexp(power * clog(base));
}

double complex csqrt(double complex z) {
    double x = RE(z), y = IM(z);
    if (isinf(y)) return CMPLX(INFINITY, y);
    if (x == 0 && y == 0) return CMPLX(0, y);
    double scale = fmax(fabs(x), fabs(y)) > 1 ? 0.5 : 0x1p30, square = scale * scale;
    double large = sqrt((fabs(x * square) + hypot(x * square, y * square)) / 2) / scale;
    double small = fabs(y) / (2 * large);
    return x >= 0 ? CMPLX(large, copysign(small, y)) : CMPLX(small, copysign(large, y));
}

double complex csinh(double complex z) {
    return CMPLX(sinh(RE(z)) * cos(IM(z)), component(cosh(RE(z)), sin(IM(z))));
}

double complex ccosh(double complex z) {
    return CMPLX(cosh(RE(z)) * cos(IM(z)), component(sinh(RE(z)), sin(IM(z))));
}

double complex ctanh(double complex z) {
    double x = RE(z), sine, cosine;
    sincos(IM(z), &sine, &cosine);
    if (fabs(x) > 40) return CMPLX(copysign(1, x), 4 * sine * cosine * exp(-2 * fabs(x)));
    double stretch = sinh(x), divisor = stretch * stretch + cosine * cosine;
    return CMPLX(stretch * cosh(x) / divisor, sine * cosine / divisor);
}

double complex csin(double complex z) { return over_i(csinh(times_i(z))); }
double complex ccos(double complex z) { return ccosh(times_i(z)); }
double complex ctan(double complex z) { return over_i(ctanh(times_i(z))); }

double complex casin(double complex z) {
    double complex a = csqrt(CMPLX(1 - RE(z), -IM(z))), b = csqrt(CMPLX(1 + RE(z), IM(z)));
    return CMPLX(atan2(RE(z), RE(a) * RE(b) - IM(a) * IM(b)), asinh(RE(a) * IM(b) - IM(a) * RE(b)));
}

double complex cacos(double complex z) {
    double complex a = csqrt(CMPLX(1 - RE(z), -IM(z))), b = csqrt(CMPLX(1 + RE(z), IM(z)));
    return CMPLX(2 * atan2(RE(a), RE(b)), asinh(RE(b) * IM(a) - IM(b) * RE(a)));
}

double complex cacosh(double complex z) {
    double complex angle = cacos(z);
    return CMPLX(fabs(IM(angle)), copysign(RE(angle), IM(z)));
}

double complex catanh(double complex z) {
    double x = fabs(RE(z)), y = IM(z), distance = hypot(1 - x, y);
    double real = log1p(4 * (x / distance) / distance) / 4;
    return CMPLX(copysign(real, RE(z)), atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2);
}

double complex casinh(double complex z) { return over_i(casin(times_i(z))); }
double complex catan(double complex z) { return over_i(catanh(times_i(z))); }

#define THROUGH_DOUBLE(name)                                                                       \
    float complex name##f(float complex z) { return name(z); }                                     \
    long double complex name##l(long double complex z) { return name(z); }

THROUGH_DOUBLE(cexp) THROUGH_DOUBLE(clog) THROUGH_DOUBLE(csqrt)
THROUGH_DOUBLE(csin) THROUGH_DOUBLE(ccos) THROUGH_DOUBLE(ctan)
THROUGH_DOUBLE(csinh) THROUGH_DOUBLE(ccosh) THROUGH_DOUBLE(ctanh)
THROUGH_DOUBLE(casin) THROUGH_DOUBLE(cacos) THROUGH_DOUBLE(catan)
THROUGH_DOUBLE(casinh) THROUGH_DOUBLE(cacosh) THROUGH_DOUBLE(catanh)

float complex cpowf(float complex base, float complex power) { return cpow(base, power); }

long double complex cpowl(long double complex base, long double complex power) {
    return cpow(base, power);
}
