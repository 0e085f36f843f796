/* The functions whose results are exact or correctly rounded, for all three types. */
#define _GNU_SOURCE
#include "../support/floats.h"
#include <math.h>

#define WIDTH w
#define NAMED(name) name##f
#include "exact.h"
#undef NAMED
#undef WIDTH

#define WIDTH d
#define NAMED(name) name
#include "exact.h"
#undef NAMED
#undef WIDTH

#define WIDTH q
#define NAMED(name) name##l
#include "exact.h"
#include "../emulation/arithmetic.h"
#include "../emulation/ordering.h"
#include "../emulation/quotients.h"

/* For float and double, each of these is one Mill op. */
#define DEFINE_OPS(type, f)                                                                        \
    type fabs##f(type x) { return __builtin_fabs##f(x); }                                          \
    type copysign##f(type x, type y) { return __builtin_copysign##f(x, y); }                       \
    type floor##f(type x) { return __builtin_floor##f(x); }                                        \
    type ceil##f(type x) { return __builtin_ceil##f(x); }                                          \
    type trunc##f(type x) { return __builtin_trunc##f(x); }                                        \
    type rint##f(type x) { return __builtin_rint##f(x); }                                          \
    type sqrt##f(type x) { return __builtin_sqrt##f(x); }                                          \
    type fmin##f(type x, type y) { return __builtin_fmin##f(x, y); }                               \
    type fmax##f(type x, type y) { return __builtin_fmax##f(x, y); }                               \
    type fma##f(type x, type y, type z) { return __builtin_fma##f(x, y, z); }

DEFINE_OPS(float, f)
DEFINE_OPS(double, )

/* For long double, the builtins would become calls of these very functions. */
long double fabsl(long double x) { return value_q(magnitude_q(bits_q(x))); }
long double floorl(long double x) { return value_q(round_to_whole_q(bits_q(x), DOWNWARD)); }
long double ceill(long double x) { return value_q(round_to_whole_q(bits_q(x), UPWARD)); }
long double truncl(long double x) { return value_q(round_to_whole_q(bits_q(x), TOWARD_ZERO)); }
long double rintl(long double x) { return value_q(round_to_whole_q(bits_q(x), TIES_TO_EVEN)); }
long double sqrtl(long double x) { return value_q(square_root_q(bits_q(x))); }
long double fminl(long double x, long double y) { return value_q(minimum_q(bits_q(x), bits_q(y))); }
long double fmaxl(long double x, long double y) { return value_q(maximum_q(bits_q(x), bits_q(y))); }

long double copysignl(long double x, long double y) {
    return value_q(magnitude_q(bits_q(x)) | (bits_q(y) & SIGN));
}

long double fmal(long double x, long double y, long double z) {
    return value_q(multiply_add_q(bits_q(x), bits_q(y), bits_q(z)));
}
