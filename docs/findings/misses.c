/* Reads 4 MiB, four times Gold's L2, in one of three ways. findings.md measures `walk`.
   Build it with -DCHASE, -DGATHER or -DSTREAM. */
#include <stdint.h>
#include <stdio.h>

enum { WORDS = 1 << 19, STEPS = 1 << 16 };

uint64_t table[WORDS];

/* A generator of full period, so the links make one cycle through the table. */
static uint64_t successor(uint64_t index) { return (index * 1664525 + 1013904223) % WORDS; }

uint64_t walk(void) {
    uint64_t sum = 0;
#if defined CHASE /* each address is the last load's result */
    for (uint64_t step = 0, at = 0; step < STEPS; step++) {
        at = table[at];
        sum += at;
    }
#elif defined GATHER /* scattered addresses that depend on no load */
    for (uint64_t step = 0; step < STEPS; step++) sum += table[step * 40503 % WORDS];
#elif defined STREAM
    for (uint64_t step = 0; step < STEPS; step++) sum += table[step];
#else
#error "define CHASE, GATHER or STREAM"
#endif
    return sum;
}

int main(void) {
    for (uint64_t index = 0; index < WORDS; index++) table[index] = successor(index);
    printf("%llu\n", (unsigned long long)walk());
    return 0;
}
