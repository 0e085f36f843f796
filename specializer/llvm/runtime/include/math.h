/* Mathematics.
 *
 * Results of float and double functions are within 1 ulp. Long double is binary128, and has its
 * full precision in the functions marked exact below. The transcendental long double functions go
 * through double, and have its precision and range. No function sets errno or a flag.
 */
#ifndef _MATH_H
#define _MATH_H

#define HUGE_VAL (__builtin_huge_val())

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.707106781186547524401

#define __MATH_C89(T, F)                                                                           \
    /* Exact. */                                                                                   \
    T fabs##F(T), floor##F(T), ceil##F(T), sqrt##F(T), fmod##F(T, T);                              \
    T frexp##F(T, int *), ldexp##F(T, int), modf##F(T, T *);                                       \
    /* Transcendental. */                                                                          \
    T exp##F(T), log##F(T), log10##F(T), pow##F(T, T);                                             \
    T sin##F(T), cos##F(T), tan##F(T), asin##F(T), acos##F(T), atan##F(T), atan2##F(T, T);         \
    T sinh##F(T), cosh##F(T), tanh##F(T);

#define __MATH_C99(T, F)                                                                           \
    /* Exact. */                                                                                   \
    T trunc##F(T), round##F(T), rint##F(T), nearbyint##F(T);                                       \
    long lround##F(T), lrint##F(T);                                                                \
    long long llround##F(T), llrint##F(T);                                                         \
    T remainder##F(T, T), remquo##F(T, T, int *);                                                  \
    T scalbn##F(T, int), scalbln##F(T, long), logb##F(T);                                          \
    int ilogb##F(T);                                                                               \
    T copysign##F(T, T), nan##F(const char *), nextafter##F(T, T), nexttoward##F(T, long double);  \
    T fdim##F(T, T), fmin##F(T, T), fmax##F(T, T), fma##F(T, T, T);                                \
    /* Transcendental, or treated so. */                                                           \
    T exp2##F(T), expm1##F(T), log2##F(T), log1p##F(T), cbrt##F(T), hypot##F(T, T);                \
    T asinh##F(T), acosh##F(T), atanh##F(T), erf##F(T), erfc##F(T), tgamma##F(T), lgamma##F(T);

#define __MATH_EACH_TYPE(group) group(double, ) group(float, f) group(long double, l)

/* Names appear under the same conditions as on Linux, since older programs define their own. */
#if defined __STRICT_ANSI__ && __STDC_VERSION__ + 0 < 199901L && !defined _GNU_SOURCE &&           \
    !defined _DEFAULT_SOURCE && !defined _XOPEN_SOURCE && _POSIX_C_SOURCE + 0 < 200112L
__MATH_C89(double, )
#else
__MATH_EACH_TYPE(__MATH_C89)
__MATH_EACH_TYPE(__MATH_C99)

typedef float float_t;
typedef double double_t;

#define HUGE_VALF (__builtin_huge_valf())
#define HUGE_VALL (__builtin_huge_vall())
#ifndef INFINITY
#define INFINITY (__builtin_inff())
#endif
#ifndef NAN
#define NAN (__builtin_nanf(""))
#endif

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN (-2147483647 - 1)

#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#define math_errhandling 0

#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf_sign(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)
#endif

#if !defined __STRICT_ANSI__ || defined _GNU_SOURCE || defined _DEFAULT_SOURCE ||                  \
    defined _XOPEN_SOURCE
#define __MATH_UNIX(T, F) T lgamma##F##_r(T, int *);
__MATH_EACH_TYPE(__MATH_UNIX)
extern int signgam;
#endif

#if defined _GNU_SOURCE || __STDC_VERSION__ + 0 > 201710L
#define __MATH_C23(T, F) T exp10##F(T), roundeven##F(T);
__MATH_EACH_TYPE(__MATH_C23)
#endif

#ifdef _GNU_SOURCE
#define __MATH_GNU(T, F) void sincos##F(T, T *, T *);
__MATH_EACH_TYPE(__MATH_GNU)
#endif

#endif
