// Calls a function that returns a small struct, and uses each field.
#include "triple.h"

#include <stdio.h>

#ifdef ONE_FILE
#include "make.c"
#endif

__attribute__((noinline)) uint32_t use_triple(uint32_t a, uint32_t b) {
    struct triple triple = make_triple(a, b);
    return (triple.sum ^ triple.product) + 3 * triple.difference;
}

// Here to show that the test notices a load and a store.
__attribute__((noinline)) void accumulate(uint32_t *total, uint32_t value) { *total += value; }

int main(int argc, char **argv) {
    (void)argv;
    static uint32_t total;
    for (uint32_t i = 0; i < 100; i++) accumulate(&total, use_triple(total + argc, i));
    printf("%u\n", (unsigned)total);
    return 0;
}
