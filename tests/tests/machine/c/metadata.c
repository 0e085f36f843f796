// What docs/mill-h.md promises of None, NaR, the cycle counter and the making of portals.
#include <mill.h>

#include "check.h"

static volatile int cell = 7, largest = INT32_MAX;

static __attribute__((noinline)) int checked_successor(int n) { return mill_add_excepting_i32(n, 1); }

static int can_enter(mill_turf turf) { return mill_portal(turf, checked_successor) != NULL; }

int main(void) {
    CHECK(!mill_is_none(cell) && !mill_is_nar(cell) && !mill_is_nar(-1.5) && !mill_is_nar(&cell));
    CHECK(mill_is_none(MILL_NONE(char)) && mill_is_none(MILL_NONE(double)) && mill_is_none(MILL_NONE(int *)));
    CHECK(mill_is_nar(MILL_NAR(short)) && mill_is_nar(MILL_NAR(float)) && mill_is_nar(MILL_NAR(__int128_t)));
    CHECK(mill_is_nar(MILL_NONE(int)) && !mill_is_none(MILL_NAR(int)));
    CHECK(mill_is_none(MILL_NAR(int) + MILL_NONE(int)));
    CHECK(mill_is_nar(checked_successor(largest) / 3 + cell));
    CHECK(mill_is_nar(*(volatile int *)8));

    cell = MILL_NONE(int);
    CHECK(cell == 7);
    cell = cell > 5 ? MILL_NONE(int) : 1;
    CHECK(cell == 7);

#if defined __OPTIMIZE__ || defined ASSIGN
    int sum = checked_successor(largest);
    CHECK(mill_is_nar(sum));
#endif

    uint64_t before = mill_cycles();
    for (int i = 0; i < 100; i++)
        cell = i;
    CHECK(mill_cycles() - before >= 10);

    mill_turf other = mill_new_turf();
    CHECK(other != mill_current_turf() && can_enter(other) && !can_enter(other + 1));
    CHECK(!mill_portal(other, can_enter)(mill_current_turf()));
    CHECK(mill_is_nar(mill_portal(other, checked_successor)(largest)));
}
