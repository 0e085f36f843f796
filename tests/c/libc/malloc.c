// The allocator keeps contents and alignment under random use, and reuses what is freed.
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef STEPS
#define STEPS 3000
#endif

enum { BLOCKS = 256 };

static struct block {
    unsigned char *bytes, fill;
    size_t size;
} blocks[BLOCKS];

static int faults;

static uint32_t next_random(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state >> 33;
}

// Both ends in full, where a neighbour would do harm, and a sample in between.
static void check(const unsigned char *bytes, size_t size, unsigned char fill) {
    for (size_t i = 0; i < size; i += i < 24 || i + 128 > size ? 1 : 61)
        faults += bytes[i] != fill;
}

static void step(void) {
    struct block *block = &blocks[next_random() % BLOCKS];
    size_t size = 1 + (next_random() & ((16u << (next_random() & 7)) - 1));
    size_t alignment = 16;
    unsigned action = next_random() & 7;
    check(block->bytes, block->size, block->fill);
    if (action < 3) {
        block->bytes = realloc(block->bytes, size);
        check(block->bytes, size < block->size ? size : block->size, block->fill);
    } else {
        free(block->bytes);
        if (action == 3) {
            block->bytes = calloc(size, 1);
            check(block->bytes, size, 0);
        } else if (action == 4) {
            alignment <<= next_random() & 7;
            faults += posix_memalign((void **)&block->bytes, alignment, size) != 0;
        } else {
            block->bytes = malloc(size);
        }
    }
    faults += (uintptr_t)block->bytes & (alignment - 1) ? 1 : 0;
    block->size = size;
    memset(block->bytes, block->fill = next_random() | 1, size);
}

// Each round asks for the same bytes in larger pieces, which fit only if the last round's merged.
static void reuse(void) {
    static void *volatile pieces[2048];
    char *start = sbrk(0);
    for (size_t size = 128, count = 2048; count >= 4; size *= 2, count /= 2) {
        for (size_t i = 0; i < count; i++)
            pieces[i] = malloc(size);
        for (size_t i = 0; i < count; i++)
            free(pieces[i * 5 & (count - 1)]);
    }
    printf("reused: %d\n", (char *)sbrk(0) - start < 600000);
}

int main(void) {
    reuse();
    for (int i = 0; i < STEPS; i++) {
        step();
        if (i % 1024 == 0) // makes a gap in the heap
            memset(sbrk(100), 0xff, 100);
    }
    for (int i = 0; i < BLOCKS; i++) {
        check(blocks[i].bytes, blocks[i].size, blocks[i].fill);
        free(blocks[i].bytes);
    }
    unsigned char *volatile large = calloc(1, 1 << 20);
    check(large, 1 << 20, 0);
    printf("faults: %d\n", faults);

    volatile size_t huge = SIZE_MAX - 8;
    void *volatile refused[] = {malloc(huge), calloc(huge / 2, 4), realloc(large, huge)};
    printf("refused: %d %d %d\n", !refused[0], !refused[1], !refused[2]);
}
