// Vector code that clang makes of a loop, and that a programmer writes with `vector_size`.
#include "check.h"

#define NOINLINE __attribute__((noinline))

typedef int block __attribute__((vector_size(64)));

NOINLINE void add_arrays(int *restrict sums, const int *a, const int *b, int count) {
    for (int i = 0; i < count; i++)
        sums[i] = a[i] + b[i];
}

NOINLINE void add_blocks(block *sum, const block *addend) { *sum += *addend; }

NOINLINE void keep_greater(block *kept, const block *other) {
    block is_greater = *other > *kept;
    *kept = (*other & is_greater) | (*kept & ~is_greater);
}

int main(void) {
    int a[23], b[23], sums[23];
    for (int i = 0; i < 23; i++)
        a[i] = i * i, b[i] = 100 - i;
    add_arrays(sums, a, b, 23);
    for (int i = 0; i < 23; i++)
        CHECK(sums[i] == i * i + 100 - i);

    block x, y;
    for (int i = 0; i < 16; i++)
        x[i] = i, y[i] = 3 * i - 20;
    add_blocks(&y, &x);
    keep_greater(&x, &y);
    for (int i = 0; i < 16; i++)
        CHECK(y[i] == 4 * i - 20 && x[i] == (i < 7 ? i : y[i]));
}
