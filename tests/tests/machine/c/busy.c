// A little of all that the timing models care about, in a loop: calls, jumps, misses, aliases and vectors.
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

enum { CELLS = 1 << 17, TEXT = 96 };

static jmp_buf way_back;
static uint64_t state = 1;

static uint32_t draw(void) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 33;
}

APART static uint64_t dive(uint32_t depth, int jumps) {
    volatile uint64_t own = state + depth;
    if (depth == 0 && jumps) longjmp(way_back, 1);
    return depth == 0 ? 1 : dive(depth - 1, jumps) * 3 ^ own;
}

APART static uint64_t there_and_back(uint32_t depth, int jumps) {
    if (setjmp(way_back)) return depth;
    return dive(depth, jumps);
}

APART static uint64_t total(int count, ...) {
    va_list list;
    va_start(list, count);
    uint64_t sum = 0;
    while (count-- > 0) sum += va_arg(list, uint32_t);
    va_end(list);
    return sum;
}

APART static uint64_t measure(uint32_t length) {
    char text[length % TEXT + 1];
    memset(text, 'm', sizeof text);
    text[draw() % sizeof text] = 0;
    return strlen(text);
}

APART static uint64_t divide(uint32_t divisor) { return state / (divisor | 1); }

static uint64_t (*const volatile choices[])(uint32_t) = {measure, divide};

// The word may lie across two lines.
static uint64_t exchange(unsigned char *at, uint64_t word) {
    uint64_t old;
    memcpy(&old, at, sizeof old);
    memcpy(at + 3, &word, sizeof word);
    return old;
}

uint64_t busy(uint64_t rounds) {
    uint64_t *cells = calloc(CELLS + 2, sizeof *cells), sum = 0;
    while (rounds-- > 0) {
        uint32_t choice = draw(), other = draw();
        switch (choice % 8) {
        case 0: sum += there_and_back(other % 512 ? other % 12 : 2500, choice & 8); break;
        case 1: sum += total(1 + other % 3, choice, other, (uint32_t)sum); break;
        case 2: sum += choices[other & 1](other >> 1); break;
        case 3: sum += exchange((unsigned char *)cells + other % (8 * CELLS), sum); break;
        case 4: sum += exchange((unsigned char *)cells + other % 256, sum); break;
        case 5:
            for (uint32_t at = 0; at < other % 24; at++) cells[at + 1] += cells[at] ^ choice;
            break;
        case 6: cells[other % CELLS] = sum; break;
        default: sum += cells[cells[other % 32] % CELLS];
        }
    }
    free(cells);
    return sum;
}

int main(int argc, char **argv) { return (int)busy(argc + (uintptr_t)argv % 2); }
