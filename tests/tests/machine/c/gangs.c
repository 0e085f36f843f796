// Arithmetic whose carry or overflow should come from a ganged condition.
#include <stdint.h>

#include "check.h"

#define NOINLINE __attribute__((noinline))

typedef unsigned _BitInt(128) u128;

NOINLINE int checked_add(int a, int b, int *sum) { return __builtin_add_overflow(a, b, sum); }
NOINLINE int checked_sub(uint64_t a, uint64_t b, uint64_t *rest) { return __builtin_sub_overflow(a, b, rest); }
NOINLINE void add_128(u128 *sum, const u128 *addend) { *sum += *addend; }

NOINLINE void add_256(unsigned long sum[4], const unsigned long addend[4]) {
    unsigned long carry = 0;
    for (int i = 0; i < 4; i++)
        sum[i] = __builtin_addcl(sum[i], addend[i], carry, &carry);
}

int main(void) {
    int sum;
    uint64_t rest;
    CHECK(checked_add(INT32_MAX, 1, &sum) && sum == INT32_MIN);
    CHECK(!checked_add(-1, 1, &sum) && sum == 0);
    CHECK(checked_sub(1, 2, &rest) && rest == UINT64_MAX);
    CHECK(!checked_sub(2, 2, &rest) && rest == 0);

    u128 wide = UINT64_MAX, one = 1;
    add_128(&wide, &one);
    CHECK(wide == (u128)1 << 64);

    unsigned long limbs[4] = {-1, -1, -1, 5}, unit[4] = {1};
    add_256(limbs, unit);
    CHECK(!limbs[0] && !limbs[1] && !limbs[2] && limbs[3] == 6);
}
