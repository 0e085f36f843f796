// Every overflow mode of <mill.h>, at the edges of every type.
#include <mill.h>

#include "check.h"

#define UINT128_MAX (~(__uint128_t)0)
#define INT128_MAX ((__int128_t)(UINT128_MAX >> 1))

#define MODES(tag, least, most)                                                                              \
    CHECK(mill_add_modulo_##tag(most, 1) == (least));                                                        \
    CHECK(mill_add_saturating_##tag(most, 1) == (most));                                                     \
    CHECK(mill_add_excepting_##tag((most) - 1, 1) == (most));                                                \
    CHECK(mill_is_nar(mill_add_excepting_##tag(most, 1)));                                                   \
    CHECK(mill_sub_modulo_##tag(least, 1) == (most));                                                        \
    CHECK(mill_sub_saturating_##tag(least, 1) == (least));                                                   \
    CHECK(mill_is_nar(mill_sub_excepting_##tag(least, 1)));                                                  \
    CHECK(mill_mul_modulo_##tag(most, most) == 1);                                                           \
    CHECK(mill_mul_saturating_##tag(most, 2) == (most));                                                     \
    CHECK(mill_mul_excepting_##tag(5, 7) == 35);                                                             \
    CHECK(mill_is_nar(mill_mul_excepting_##tag(most, 2)));                                                   \
    CHECK(mill_shift_modulo_##tag(1, 256) == 0);                                                             \
    CHECK(mill_shift_saturating_##tag(most, 1) == (most));                                                   \
    CHECK(mill_shift_excepting_##tag(3, 4) == 48);                                                           \
    CHECK(mill_is_nar(mill_shift_excepting_##tag(most, 1)))

#define WIDENING(tag, doubled, least, most)                                                                  \
    CHECK(mill_add_widening_##tag(most, 1) == (doubled)(most) + 1);                                          \
    CHECK(mill_sub_widening_##tag(least, 1) == (doubled)((doubled)(least) - 1));                             \
    CHECK(mill_mul_widening_##tag(most, most) == (doubled)(most) * (most));                                  \
    CHECK(mill_shift_widening_##tag(least + 1, 3) == (doubled)(least + 1) * 8);                              \
    CHECK(mill_narrow_modulo_##tag((doubled)(most) + 1) == (least));                                         \
    CHECK(mill_narrow_saturating_##tag((doubled)(most) + 1) == (most));                                      \
    CHECK(mill_narrow_excepting_##tag(least) == (least));                                                    \
    CHECK(mill_is_nar(mill_narrow_excepting_##tag((doubled)(most) + 1)))

// The volatile edges keep the specializer from folding the ops.
#define TEST(tag, type, low, high, rest)                                                                     \
    static __attribute__((noinline)) void test_##tag(void) {                                                 \
        volatile type least = low, most = high;                                                              \
        MODES(tag, least, most);                                                                             \
        rest;                                                                                                \
    }
#define TEST_ALL(tag, type, doubled, low, high) TEST(tag, type, low, high, WIDENING(tag, doubled, least, most))

TEST_ALL(i8, int8_t, int16_t, INT8_MIN, INT8_MAX)
TEST_ALL(i16, int16_t, int32_t, INT16_MIN, INT16_MAX)
TEST_ALL(i32, int32_t, int64_t, INT32_MIN, INT32_MAX)
TEST_ALL(i64, int64_t, __int128_t, INT64_MIN, INT64_MAX)
TEST(i128, __int128_t, -INT128_MAX - 1, INT128_MAX, )
TEST_ALL(u8, uint8_t, uint16_t, 0, UINT8_MAX)
TEST_ALL(u16, uint16_t, uint32_t, 0, UINT16_MAX)
TEST_ALL(u32, uint32_t, uint64_t, 0, UINT32_MAX)
TEST_ALL(u64, uint64_t, __uint128_t, 0, UINT64_MAX)
TEST(u128, __uint128_t, 0, UINT128_MAX, )

int main(void) {
    test_i8(), test_i16(), test_i32(), test_i64(), test_i128();
    test_u8(), test_u16(), test_u32(), test_u64(), test_u128();
}
