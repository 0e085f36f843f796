/* Complex numbers.
 *
 * The functions are good to a few ulps for finite arguments and results of moderate size; cpow
 * loses more as its result's logarithm grows. They do not give all of Annex G's results for
 * infinities and NaNs. Those that have to round go through double for every type.
 */
#ifndef _COMPLEX_H
#define _COMPLEX_H

#define complex _Complex
#define _Complex_I (__extension__ 1.0fi)
#define I _Complex_I

#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#define CMPLXF(x, y) __builtin_complex((float)(x), (float)(y))
#define CMPLXL(x, y) __builtin_complex((long double)(x), (long double)(y))

#define __COMPLEX_FUNCTIONS(R, C, F)                                                               \
    R creal##F(C), cimag##F(C), cabs##F(C), carg##F(C);                                            \
    C conj##F(C), cproj##F(C), cexp##F(C), clog##F(C), cpow##F(C, C), csqrt##F(C);                 \
    C csin##F(C), ccos##F(C), ctan##F(C), casin##F(C), cacos##F(C), catan##F(C);                   \
    C csinh##F(C), ccosh##F(C), ctanh##F(C), casinh##F(C), cacosh##F(C), catanh##F(C);

__COMPLEX_FUNCTIONS(double, double _Complex, )
__COMPLEX_FUNCTIONS(float, float _Complex, f)
__COMPLEX_FUNCTIONS(long double, long double _Complex, l)

#endif
