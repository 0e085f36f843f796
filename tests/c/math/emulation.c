/* Runs natively. Compares each emulation routine with the host's own arithmetic, prints the first
 * differences, and exits with 0 if there are none. An argument sets the number of rounds.
 */
#include "../../../specializer/llvm/runtime/emulation/division.c"
#include "../../../specializer/llvm/runtime/emulation/floats.c"
#include "operands.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static long failures;

static void check(const char *call, uint128 actual, uint128 expected, uint128 a, uint128 b,
                  uint128 c) {
    if (actual == expected || ++failures > 20) return;
    const char *labels[] = {"gives", "not", "for a", "b", "c"};
    uint128 values[] = {actual, expected, a, b, c};
    printf("%s", call);
    for (int i = 0; i < 5; i++)
        printf(" %s %llx:%016llx", labels[i], (unsigned long long)(values[i] >> 64),
               (unsigned long long)values[i]);
    printf("\n");
}

#define CHECK(call, expected) check(#call, call, expected, a, b, c)

#define DEFINE_DIVISION_TEST(width)                                                                \
    static void test_division_##width(void) {                                                      \
        unsigned_##width a = random_pattern(SIZE_OF(width));                                       \
        unsigned_##width b = random_pattern(SIZE_OF(width)), c = 0;                                \
        if (!b) return;                                                                            \
        if (!random_below(3)) a = a / b * b - random_below(2);                                     \
        signed_##width x = a, y = b;                                                               \
        CHECK(__mill_divu_##width(a, b), a / b);                                                   \
        CHECK(__mill_remu_##width(a, b), a % b);                                                   \
        CHECK(__mill_divs_##width(a, b), y == -1 ? -a : (unsigned_##width)(x / y));                \
        CHECK(__mill_rems_##width(a, b), y == -1 ? 0 : (unsigned_##width)(x % y));                 \
    }

DEFINE_DIVISION_TEST(w)
DEFINE_DIVISION_TEST(d)
DEFINE_DIVISION_TEST(q)

#define DEFINE_CASTS(width, type)                                                                  \
    union cast_##width {                                                                           \
        type value;                                                                                \
        unsigned_##width bits;                                                                     \
    };                                                                                             \
    static type value_##width(unsigned_##width bits) {                                             \
        return (union cast_##width){.bits = bits}.value;                                           \
    }                                                                                              \
    static unsigned_##width bits_##width(type value) {                                             \
        return isnan(value) ? CANONICAL_NAN_OF(width) : (union cast_##width){value}.bits;          \
    }

DEFINE_CASTS(w, float)
DEFINE_CASTS(d, double)

static double least(double x, double y) {
    return isnan(x) ? y : isnan(y) || x < y || (x == y && signbit(x)) ? x : y;
}

static uint64_t saturated_signed(double x, int size) {
    uint64_t largest = low_bits(size - 1);
    double limit = ldexp(1, size - 1);
    uint64_t whole = isnan(x) ? 0 : x >= limit ? largest : x <= -limit ? ~largest : (int64_t)x;
    return whole & low_bits(size);
}

static uint64_t saturated_unsigned(double x, int size) {
    return !(x > 0) ? 0 : x >= ldexp(1, size) ? (uint64_t)low_bits(size) : (uint64_t)x;
}

#define DEFINE_FLOAT_TEST(width, type, suffix)                                                     \
    static void test_floats_##width(void) {                                                        \
        unsigned_##width a = random_float(SIZE_OF(width), FRACTION_BITS_OF(width));                \
        unsigned_##width b = random_float(SIZE_OF(width), FRACTION_BITS_OF(width));                \
        unsigned_##width c = random_float(SIZE_OF(width), FRACTION_BITS_OF(width));                \
        unsigned_##width nudge = random_below(5) - 2;                                              \
        switch (random_below(8)) {                                                                 \
        case 0: b = (a + nudge) ^ (b & SIGN_OF(width)); break;                                     \
        case 1: c = bits_##width(-value_##width(a) * value_##width(b)) + nudge; break;             \
        case 2: a = bits_##width(value_##width(b) * value_##width(c)) + nudge; break;              \
        case 3: a = bits_##width(value_##width(b) * value_##width(b)) + nudge; break;              \
        }                                                                                          \
        type x = value_##width(a), y = value_##width(b), z = value_##width(c);                     \
        CHECK(__mill_addf_##width(a, b), bits_##width(x + y));                                     \
        CHECK(__mill_subf_##width(a, b), bits_##width(x - y));                                     \
        CHECK(__mill_mulf_##width(a, b), bits_##width(x * y));                                     \
        CHECK(__mill_divf_##width(a, b), bits_##width(x / y));                                     \
        CHECK(__mill_sqrtf_##width(a), bits_##width(sqrt##suffix(x)));                             \
        CHECK(__mill_fmaf_##width(a, b, c), bits_##width(fma##suffix(x, y, z)));                   \
        CHECK(__mill_minf_##width(a, b), bits_##width(least(x, y)));                               \
        CHECK(__mill_maxf_##width(a, b), bits_##width(-least(-x, -y)));                            \
        CHECK(__mill_floorf_##width(a), bits_##width(floor##suffix(x)));                           \
        CHECK(__mill_ceilf_##width(a), bits_##width(ceil##suffix(x)));                             \
        CHECK(__mill_truncf_##width(a), bits_##width(trunc##suffix(x)));                           \
        CHECK(__mill_roundf_##width(a), bits_##width(rint##suffix(x)));                            \
        CHECK(__mill_eqlf_##width(a, b), x == y);                                                  \
        CHECK(__mill_neqf_##width(a, b), x != y);                                                  \
        CHECK(__mill_lssf_##width(a, b), x < y);                                                   \
        CHECK(__mill_leqf_##width(a, b), x <= y);                                                  \
        CHECK(__mill_nlssf_##width(a, b), !(x < y));                                               \
        CHECK(__mill_nleqf_##width(a, b), !(x <= y));                                              \
        CHECK(__mill_ordf_##width(a, b), !isunordered(x, y));                                      \
        CHECK(__mill_unordf_##width(a, b), !!isunordered(x, y));                                   \
        CHECK(__mill_fixs_##width##_w(a), saturated_signed(x, 32));                                \
        CHECK(__mill_fixs_##width##_d(a), saturated_signed(x, 64));                                \
        CHECK(__mill_fixu_##width##_w(a), saturated_unsigned(x, 32));                              \
        CHECK(__mill_fixu_##width##_d(a), saturated_unsigned(x, 64));                              \
    }

DEFINE_FLOAT_TEST(w, float, f)
DEFINE_FLOAT_TEST(d, double, )

static void test_conversions(void) {
    uint32_t a = random_pattern(32);
    uint64_t b = random_pattern(64), c = random_float(64, 52);
    CHECK(__mill_floats_w_w(a), bits_w((int32_t)a));
    CHECK(__mill_floats_w_d(a), bits_d((int32_t)a));
    CHECK(__mill_floats_d_w(b), bits_w((int64_t)b));
    CHECK(__mill_floats_d_d(b), bits_d((int64_t)b));
    CHECK(__mill_floatu_w_w(a), bits_w(a));
    CHECK(__mill_floatu_w_d(a), bits_d(a));
    CHECK(__mill_floatu_d_w(b), bits_w(b));
    CHECK(__mill_floatu_d_d(b), bits_d(b));
    CHECK(__mill_convertf_w_d(a), bits_d(value_w(a)));
    CHECK(__mill_convertf_d_w(c), bits_w(value_d(c)));
}

/* Division and square root are right only while the estimates keep to their stated bounds. */
static void test_estimates(void) {
    uint32_t a = random_pattern(32) | 1u << 31, b = a >> random_below(2), c = 0;
    uint64_t shortfall = ((uint64_t)1 << 63) - (uint64_t)reciprocal(a) * a;
    CHECK(shortfall <= (uint64_t)a * 21 / 10, 1);
    uint128 root = reciprocal_root(b), one = (uint128)1 << 94;
    CHECK(root * root * ((uint64_t)b + 1) <= one, 1);
    CHECK((root + 8) * (root + 8) * b >= one, 1);
}

int main(int argc, char **argv) {
    long rounds = argc > 1 ? atol(argv[1]) : 200000;
    for (long i = 0; i < rounds; i++) {
        test_division_w();
        test_division_d();
        test_division_q();
        test_floats_w();
        test_floats_d();
        test_conversions();
        test_estimates();
    }
    printf("%ld differences\n", failures);
    return failures != 0;
}
