/* The transcendental functions of float and long double, which go through double. */
#define _GNU_SOURCE
#include <math.h>

#define UNARY(name)                                                                                \
    float name##f(float x) { return (float)name(x); }                                              \
    long double name##l(long double x) { return name((double)x); }

#define BINARY(name)                                                                               \
    float name##f(float x, float y) { return (float)name(x, y); }                                  \
    long double name##l(long double x, long double y) { return name((double)x, (double)y); }

UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1)
UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(cbrt) UNARY(erf) UNARY(erfc) UNARY(tgamma) UNARY(lgamma)
BINARY(pow) BINARY(hypot) BINARY(atan2)

#define WITH_TWO_RESULTS(type, suffix)                                                             \
    type lgamma##suffix##_r(type x, int *sign) { return (type)lgamma_r((double)x, sign); }         \
    void sincos##suffix(type x, type *sine, type *cosine) {                                        \
        double first, second;                                                                      \
        sincos((double)x, &first, &second);                                                        \
        *sine = (type)first;                                                                       \
        *cosine = (type)second;                                                                    \
    }

WITH_TWO_RESULTS(float, f)
WITH_TWO_RESULTS(long double, l)
