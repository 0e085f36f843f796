/* What clang calls to multiply and divide complex numbers. */
#include "floats.h"

typedef float _Complex complex_w;
typedef double _Complex complex_d;
typedef long double _Complex complex_q;

#define WIDTH w
#include "complex_arithmetic.h"
#undef WIDTH
#define WIDTH d
#include "complex_arithmetic.h"
#undef WIDTH
#define WIDTH q
#include "complex_arithmetic.h"
#undef WIDTH

#define DEFINE_ROUTINE(name, operation, width)                                                     \
    complex_##width name(float_##width a, float_##width b, float_##width c, float_##width d) {     \
        return operation##_##width(a, b, c, d);                                                    \
    }

DEFINE_ROUTINE(__mulsc3, complex_product, w)
DEFINE_ROUTINE(__muldc3, complex_product, d)
DEFINE_ROUTINE(__multc3, complex_product, q)
DEFINE_ROUTINE(__divsc3, complex_quotient, w)
DEFINE_ROUTINE(__divdc3, complex_quotient, d)
DEFINE_ROUTINE(__divtc3, complex_quotient, q)
