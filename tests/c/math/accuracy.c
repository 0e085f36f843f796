/* Prints a line for each call of a math function: its name, its arguments and last its result, as
 * the bits of a float (8 hex digits) or a double (16). All NaNs print alike.
 *
 * Run natively, it prints reference results, which come from the long double function wherever the
 * host's own could be more than an ulp off. A simulated run must be within 1 ulp on every line.
 */
#define _GNU_SOURCE
#include "operands.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#ifdef __mill__
#define ROUNDED(name, suffix) name##suffix
#else
#define ROUNDED(name, suffix) name##l
#endif
#define EXACT(name, suffix) name##suffix

enum { CASES = 100, EDGES = 16, PAIRED_EDGES = 8 };

static const double edges[EDGES] = {
    0,  -0.0,      1,       -1,       INFINITY, NAN, 0.5,    -INFINITY,
    -3, 0x1p-1074, DBL_MAX, -DBL_MIN, FLT_MAX,  2,   -2.5,   0x1p-149,
};

static void print_double(double x) {
    unsigned long long bits;
    memcpy(&bits, &x, sizeof x);
    printf(" %016llx", x != x ? 0x7ff8000000000000 : bits);
}

static void print_float(float x) {
    unsigned bits;
    memcpy(&bits, &x, sizeof x);
    printf(" %08x", x != x ? 0x7fc00000 : bits);
}

/* Mostly from [low, high], sometimes from anywhere. */
static double seeded(double low, double high) {
    if (random_below(4)) return low + (high - low) * ((random_bits() >> 11) * 0x1p-53);
    uint64_t bits = random_float(64, 52);
    double x;
    memcpy(&x, &bits, sizeof x);
    /* Hosts differ on signalling NaNs. */
    return x != x ? NAN : x;
}

#define PRINT(type, name, arity, arguments, result)                                                \
    do {                                                                                           \
        printf("%s", name);                                                                        \
        for (int k = 0; k < arity; k++) print_##type(arguments[k]);                                \
        print_##type(result);                                                                      \
        printf("\n");                                                                              \
    } while (0)

/* `result` is an expression of x, y and z. */
#define SWEEP(type, name, arity, low, high, result)                                                \
    for (int i = 0; i < CASES + (arity > 1) * PAIRED_EDGES * PAIRED_EDGES; i++) {                  \
        type arguments[3];                                                                         \
        for (int k = 0; k < 3; k++) arguments[k] = k < arity ? seeded(low, high) : 0;              \
        if (i < EDGES) arguments[0] = edges[i];                                                    \
        if (i >= CASES) {                                                                          \
            arguments[0] = edges[(i - CASES) / PAIRED_EDGES];                                      \
            arguments[1] = edges[(i - CASES) % PAIRED_EDGES];                                      \
        }                                                                                          \
        __attribute__((unused)) type x = arguments[0], y = arguments[1], z = arguments[2];         \
        PRINT(type, name, arity, arguments, result);                                               \
    }

/* Tries the double and the float function. `use` makes the result, given the function. */
#define TRY(kind, name, arity, low, high, use)                                                     \
    SWEEP(double, #name, arity, low, high, use(kind(name, )))                                      \
    SWEEP(float, #name "f", arity, low, high, use(kind(name, f)))

#define OF_X(function) function(x)
#define OF_XY(function) function(x, y)
#define OF_XYZ(function) function(x, y, z)
#define UNARY(kind, name, low, high) TRY(kind, name, 1, low, high, OF_X)
#define BINARY(kind, name, low, high) TRY(kind, name, 2, low, high, OF_XY)

static void exponentials(void) {
    UNARY(ROUNDED, exp, -80, 80)
    UNARY(ROUNDED, exp, -750, -700)
    UNARY(ROUNDED, exp2, -160, 130)
    UNARY(ROUNDED, exp10, -40, 40)
    UNARY(ROUNDED, expm1, -2, 2)
    UNARY(ROUNDED, log, 0, 3)
    UNARY(ROUNDED, log2, 0, 100)
    UNARY(ROUNDED, log10, 0, 1000)
    UNARY(ROUNDED, log1p, -1, 1)
    UNARY(ROUNDED, cbrt, -100, 100)
    BINARY(ROUNDED, pow, -2, 25)
    BINARY(ROUNDED, hypot, -10, 10)
}

static void angles(void) {
    UNARY(ROUNDED, sin, -10, 10)
    UNARY(ROUNDED, cos, -10, 10)
    UNARY(ROUNDED, tan, -1e9, 1e9)
    UNARY(ROUNDED, asin, -1, 1)
    UNARY(ROUNDED, acos, -1, 1)
    UNARY(ROUNDED, atan, -4, 4)
    BINARY(ROUNDED, atan2, -4, 4)
    UNARY(ROUNDED, sinh, -5, 5)
    UNARY(ROUNDED, cosh, -50, 50)
    UNARY(ROUNDED, tanh, -3, 3)
    UNARY(ROUNDED, asinh, -5, 5)
    UNARY(ROUNDED, acosh, 1, 5)
    UNARY(ROUNDED, atanh, -1, 1)
}

static void special_functions(void) {
    UNARY(ROUNDED, erf, -3, 3)
    UNARY(ROUNDED, erfc, -3, 28)
    UNARY(ROUNDED, tgamma, -30, 35)
    UNARY(ROUNDED, lgamma, -25, 30)
    UNARY(ROUNDED, lgamma, -2.48, -2.44)
}

/* C leaves open the integer for a NaN or a huge value, and the sign of fmin and fmax of zeros. */
#define OF_SMALL_X(function) (fabs(x) < 0x1p62 ? function(x) : 0)
#define OF_FINITE_X(function) (isfinite(x) && x != 0 ? function(x) : 0)
#define OF_XY_UNSIGNED_ZERO(function) (function(x, y) + 0)
#define OF_X_AND_POWER(function) function(x, fabs(y) < 1e4 ? (int)y : 0)
#define FRACTION(function) function(x, &power)
#define POWER(function) (function(x, &power), isfinite(x) ? power : 0)
#define FRACTIONAL_PART(function) function(x, &y)
#define WHOLE_PART(function) (function(x, &y), y)
#define QUOTIENT(function) (isnan(function(x, y, &power)) ? 0 : power % 8)

static void exact_functions(void) {
    int power;
    UNARY(EXACT, sqrt, 0, 100)
    UNARY(EXACT, fabs, -1, 1)
    UNARY(EXACT, floor, -5, 5)
    UNARY(EXACT, ceil, -5, 5)
    UNARY(EXACT, trunc, -5, 5)
    UNARY(EXACT, round, -5, 5)
    UNARY(EXACT, rint, -5, 5)
    UNARY(EXACT, nearbyint, -5, 5)
    UNARY(EXACT, roundeven, -5, 5)
    UNARY(EXACT, logb, -100, 100)
    BINARY(EXACT, fmod, -100, 100)
    BINARY(EXACT, remainder, -100, 100)
    BINARY(EXACT, fdim, -5, 5)
    BINARY(EXACT, copysign, -5, 5)
    BINARY(EXACT, nextafter, -5, 5)
    TRY(EXACT, fmin, 2, -5, 5, OF_XY_UNSIGNED_ZERO)
    TRY(EXACT, fmax, 2, -5, 5, OF_XY_UNSIGNED_ZERO)
    TRY(EXACT, fma, 3, -5, 5, OF_XYZ)
    TRY(EXACT, lround, 1, -50, 50, OF_SMALL_X)
    TRY(EXACT, lrint, 1, -50, 50, OF_SMALL_X)
    TRY(EXACT, ilogb, 1, -100, 100, OF_FINITE_X)
    TRY(EXACT, ldexp, 2, -1100, 1100, OF_X_AND_POWER)
    TRY(EXACT, frexp, 1, -100, 100, FRACTION)
    TRY(EXACT, frexp, 1, -100, 100, POWER)
    TRY(EXACT, modf, 1, -100, 100, FRACTIONAL_PART)
    TRY(EXACT, modf, 1, -100, 100, WHOLE_PART)
    TRY(EXACT, remquo, 2, -100, 100, QUOTIENT)
}

int main(void) {
    exponentials();
    angles();
    special_functions();
    exact_functions();
    return 0;
}
