/* Prints a hash of the results of each binary128 operation on seeded operands. Every one has a
 * single right answer, so a native run and a simulated one must print the same.
 */
#define _GNU_SOURCE
#include "operands.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#if __LDBL_MANT_DIG__ == 113
typedef long double quad;
#define QUAD(name) name##l
#else
/* glibc has these functions, but does not declare them for every compiler. */
typedef __float128 quad;
#define QUAD(name) name##f128
quad sqrtf128(quad), floorf128(quad), ceilf128(quad), truncf128(quad), roundf128(quad);
quad rintf128(quad), fmodf128(quad, quad), remainderf128(quad, quad), fmaf128(quad, quad, quad);
quad ldexpf128(quad, int), frexpf128(quad, int *), modff128(quad, quad *);
quad nextafterf128(quad, quad);
#endif

#ifndef CASES
#define CASES 150
#endif

static uint64_t hash;

static void mix_integer(uint128 value) {
    hash = (hash ^ hash >> 29 ^ (uint64_t)value) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 29 ^ (uint64_t)(value >> 64)) * 0x9e3779b97f4a7c15;
}

/* Hosts differ in the bits of a NaN. */
#define DEFINE_MIX(type)                                                                           \
    static void mix_##type(type value) {                                                           \
        uint128 bits = 0;                                                                          \
        memcpy(&bits, &value, sizeof value);                                                       \
        mix_integer(value == value ? bits : ~(uint128)0);                                          \
    }

DEFINE_MIX(float)
DEFINE_MIX(double)
DEFINE_MIX(quad)

static quad x, y, z;
static double binary64;
static float binary32;
static uint128 integer;
static int power;

static __attribute__((noinline)) void choose_operands(void) {
    uint128 bits[3] = {random_float(128, 112)};
    bits[1] = random_float(128, 112);
    bits[2] = random_float(128, 112);
    if (!random_below(8)) bits[1] = bits[0] + random_below(3);
    memcpy(&x, &bits[0], sizeof x);
    memcpy(&y, &bits[1], sizeof y);
    memcpy(&z, &bits[2], sizeof z);
    uint64_t wide = random_float(64, 52);
    uint32_t narrow = random_float(32, 23);
    memcpy(&binary64, &wide, sizeof wide);
    memcpy(&binary32, &narrow, sizeof narrow);
    integer = random_pattern(128);
    power = (int)random_below(600) - 300;
}

#define TRY(type, result)                                                                          \
    do {                                                                                           \
        hash = 0;                                                                                  \
        for (int i = 0; i < CASES; i++) {                                                          \
            choose_operands();                                                                     \
            mix_##type(result);                                                                    \
        }                                                                                          \
        printf("%016llx %s\n", (unsigned long long)hash, #result);                                 \
    } while (0)

/* C defines a conversion to an integer only for values that fit. */
#define FIXED(type, value, low, high) (value > low && value < high ? (type)value : 0)

static void arithmetic(void) {
    TRY(quad, x + y);
    TRY(quad, x - y);
    TRY(quad, x * y);
    TRY(quad, x / y);
    TRY(quad, x * y / y);
    TRY(integer, (x == y) + 2 * (x != z) + 4 * (x < y) + 8 * (x <= z));
    TRY(integer, (x > y) + 2 * (x >= z) + 4 * __builtin_isunordered(y, z));
}

static void conversions(void) {
    TRY(quad, (quad)binary32);
    TRY(quad, (quad)binary64);
    TRY(float, (float)x);
    TRY(double, (double)x);
    TRY(quad, (quad)(int32_t)integer);
    TRY(quad, (quad)(uint32_t)integer);
    TRY(quad, (quad)(int64_t)integer);
    TRY(quad, (quad)(uint64_t)integer);
    TRY(quad, (quad)(__int128)integer);
    TRY(quad, (quad)integer);
    TRY(double, (double)(__int128)integer);
    TRY(double, (double)integer);
    TRY(float, (float)(__int128)integer);
    TRY(float, (float)integer);
    TRY(integer, FIXED(int32_t, x, -0x1p31, 0x1p31));
    TRY(integer, FIXED(uint32_t, x, -1, 0x1p32));
    TRY(integer, FIXED(int64_t, x, -0x1p63, 0x1p63));
    TRY(integer, FIXED(uint64_t, x, -1, 0x1p64));
    TRY(integer, FIXED(__int128, x, -0x1p127, 0x1p127));
    TRY(integer, FIXED(uint128, x, -1, 0x1p128));
    TRY(integer, FIXED(__int128, binary64, -0x1p127, 0x1p127));
    TRY(integer, FIXED(uint128, binary64, -1, 0x1p128));
    TRY(integer, FIXED(__int128, binary32, -0x1p127, 0x1p127));
    TRY(integer, FIXED(uint128, binary32, -1, 0x1p128));
}

/* A remainder takes time in proportion to the length of the quotient. */
static int has_short_quotient(void) { return !isinf((double)(x / y)); }

static void functions(void) {
    TRY(quad, QUAD(sqrt)(x));
    TRY(quad, QUAD(sqrt)(x * x));
    TRY(quad, QUAD(fma)(x, y, z));
    TRY(quad, QUAD(fma)(x, y, -(x * y)));
    TRY(quad, QUAD(floor)(x));
    TRY(quad, QUAD(ceil)(x));
    TRY(quad, QUAD(trunc)(x));
    TRY(quad, QUAD(round)(x));
    TRY(quad, QUAD(rint)(x));
    TRY(quad, has_short_quotient() ? QUAD(fmod)(x, y) : 0);
    TRY(quad, has_short_quotient() ? QUAD(remainder)(x, y) : 0);
    TRY(quad, QUAD(ldexp)(x, power));
    TRY(quad, QUAD(frexp)(x, &power));
    TRY(quad, QUAD(modf)(x, &y));
    TRY(quad, QUAD(nextafter)(x, y));
}

int main(void) {
    arithmetic();
    conversions();
    functions();
    return 0;
}
