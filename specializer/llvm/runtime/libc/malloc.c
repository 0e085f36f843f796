// The allocator.
//
// The heap is a row of chunks followed by `top`, the part not yet handed out. A chunk is an
// 8-byte header and then the caller's bytes, which are 16-aligned. A free chunk repeats its size
// in its last word, so that the chunk after it can merge backwards, and sits in the bin for its
// size. No free chunk touches another, or `top`.
//
// A small chunk that is freed goes first on a quick list, still marked as in use, from where the
// next request of that size takes it in a few ops. The quick lists are emptied into the bins
// before the heap is allowed to grow.
#include "internal.h"

#include <malloc.h>
#include <string.h>

struct chunk {
    size_t header; // the size, with the two flags below
    struct chunk *next;
    struct chunk **link; // the pointer that points here, while the chunk is in a bin
};

enum { IS_FREE = 1, PREVIOUS_IS_FREE = 2 };

enum {
    HEADER = 8,
    GRAIN = 16,
    SMALLEST = 32,
    LARGEST_QUICK = 512,
    EXACT_BINS = 64, // one for each size below 1 KiB; after them, four for each power of two
    BINS = 128,
    TRIES_IN_BIN = 8,
    GROWTH = 64 * 1024,
};

static const size_t LARGEST_REQUEST = (size_t)1 << 60;

static struct chunk *quick[LARGEST_QUICK / GRAIN + 1];
static struct chunk *bins[BINS];
static uint64_t occupied[BINS / 64];
static char *top, *heap_end; // there is room for one header at `heap_end`
static char *highest_top;    // memory above both this and `top` is still zero

static size_t size_of(const struct chunk *chunk) { return chunk->header & -(size_t)GRAIN; }
static struct chunk *offset(void *chunk, ptrdiff_t bytes) { return (void *)((char *)chunk + bytes); }
static struct chunk *chunk_of(void *memory) { return offset(memory, -HEADER); }
static void *memory_of(struct chunk *chunk) { return (char *)chunk + HEADER; }

static size_t chunk_size(size_t request) {
    size_t size = (request + HEADER + GRAIN - 1) & -(size_t)GRAIN;
    return MAX(size, SMALLEST);
}

static unsigned bin_of(size_t size) {
    if (size < EXACT_BINS * GRAIN)
        return size / GRAIN;
    unsigned power = 63 - __builtin_clzl(size);
    unsigned bin = EXACT_BINS + 4 * (power - 10) + (size >> (power - 2) & 3);
    return MIN(bin, BINS - 1);
}

static void add_to_bin(struct chunk *chunk, size_t size) {
    unsigned bin = bin_of(size);
    struct chunk *first = bins[bin];
    *chunk = (struct chunk){size | IS_FREE, first, &bins[bin]};
    ((size_t *)offset(chunk, size))[-1] = size;
    if (first)
        first->link = &chunk->next;
    bins[bin] = chunk;
    occupied[bin / 64] |= 1ul << bin % 64;
}

static void remove_from_bin(struct chunk *chunk) {
    struct chunk *next = chunk->next, **link = chunk->link;
    size_t bin = ((uintptr_t)link - (uintptr_t)bins) / sizeof *bins;
    *link = next;
    if (next)
        next->link = link;
    else if (bin < BINS)
        occupied[bin / 64] &= ~(1ul << bin % 64);
}

// Frees a chunk for good, merging it with its neighbours.
NOINLINE static void release(struct chunk *chunk) {
    size_t size = size_of(chunk);
    struct chunk *after = offset(chunk, size);
    if (chunk->header & PREVIOUS_IS_FREE) {
        size_t before = ((size_t *)chunk)[-1];
        chunk = offset(chunk, -before);
        remove_from_bin(chunk);
        size += before;
    }
    if ((char *)after == top) {
        highest_top = MAX(highest_top, top);
        top = (char *)chunk;
        return;
    }
    if (after->header & IS_FREE) {
        remove_from_bin(after);
        size += size_of(after);
    } else {
        after->header |= PREVIOUS_IS_FREE;
    }
    add_to_bin(chunk, size);
}

// Cuts a chunk that is in use after `size` bytes, and returns the second part, also in use.
static struct chunk *split(struct chunk *chunk, size_t size) {
    struct chunk *rest = offset(chunk, size);
    rest->header = size_of(chunk) - size;
    chunk->header -= rest->header;
    return rest;
}

static void trim(struct chunk *chunk, size_t size) {
    if (size_of(chunk) - size >= SMALLEST)
        release(split(chunk, size));
}

static struct chunk *find_in_bins(size_t size) {
    unsigned bin = bin_of(size);
    if (bin >= EXACT_BINS) {
        // Only here can a chunk be too small. Any chunk of a later bin will do.
        int tries = bin == BINS - 1 ? INT32_MAX : TRIES_IN_BIN;
        for (struct chunk *chunk = bins[bin]; chunk && tries--; chunk = chunk->next)
            if (size_of(chunk) >= size)
                return chunk;
        bin++;
    }
    for (; bin < BINS; bin = (bin | 63) + 1) {
        uint64_t later = occupied[bin / 64] >> bin % 64;
        if (later)
            return bins[bin + __builtin_ctzl(later)];
    }
    return NULL;
}

static void take_from_bin(struct chunk *chunk, size_t size) {
    size_t whole = size_of(chunk);
    remove_from_bin(chunk);
    if (whole - size >= SMALLEST) {
        chunk->header = size;
        add_to_bin(offset(chunk, size), whole - size);
    } else {
        chunk->header = whole;
        offset(chunk, whole)->header &= ~(size_t)PREVIOUS_IS_FREE;
    }
}

// Returns whether there was anything on them.
NOINLINE static bool empty_quick_lists(void) {
    bool any = false;
    for (size_t i = 0; i < COUNT(quick); i++) {
        for (struct chunk *chunk; (chunk = quick[i]); any = true) {
            quick[i] = chunk->next;
            release(chunk);
        }
    }
    return any;
}

// Starts afresh at `start`: the first time, and whenever the program has called `sbrk`.
static void move_top(char *start) {
    struct chunk *rest = (struct chunk *)top;
    size_t size = heap_end - top;
    top = start + (-(uintptr_t)(start + HEADER) & (GRAIN - 1));
    if (!rest)
        return;
    // A chunk that is never freed keeps merges out of the gap.
    rest->header = 0;
    if (size >= SMALLEST) {
        offset(rest, size)->header = PREVIOUS_IS_FREE;
        add_to_bin(rest, size);
    }
}

NOINLINE static bool grow_heap(size_t shortfall) {
    static char *host_end;
    size_t bytes = (shortfall + 2 * GRAIN + GROWTH - 1) & -(size_t)GROWTH;
    long start = __mill_outcall_grow(bytes);
    if (start < 0)
        return false;
    if ((char *)start != host_end)
        move_top((char *)start);
    host_end = (char *)start + bytes;
    heap_end = host_end - ((uintptr_t)host_end & (GRAIN - 1)) - HEADER;
    return true;
}

static size_t room_at_top(void) { return heap_end - top; }

NOINLINE static void *allocate(size_t request) {
    if (request > LARGEST_REQUEST)
        return fail_null(ENOMEM);
    size_t size = chunk_size(request);
    for (;;) {
        struct chunk *chunk = occupied[0] | occupied[1] ? find_in_bins(size) : NULL;
        if (chunk) {
            take_from_bin(chunk, size);
            return memory_of(chunk);
        }
        if (LIKELY(size <= room_at_top())) {
            chunk = (struct chunk *)top;
            top += size;
            chunk->header = size;
            return memory_of(chunk);
        }
        if (!empty_quick_lists() && !grow_heap(size - room_at_top()))
            return fail_null(ENOMEM);
    }
}

void *malloc(size_t request) {
    if (LIKELY(request <= LARGEST_QUICK - HEADER)) {
        struct chunk **list = &quick[chunk_size(request) / GRAIN], *chunk = *list;
        if (chunk) {
            *list = chunk->next;
            return memory_of(chunk);
        }
    }
    return allocate(request);
}

void free(void *memory) {
    if (!memory)
        return;
    struct chunk *chunk = chunk_of(memory);
    size_t size = size_of(chunk);
    if (LIKELY(size <= LARGEST_QUICK)) {
        chunk->next = quick[size / GRAIN];
        quick[size / GRAIN] = chunk;
    } else {
        release(chunk);
    }
}

static bool product_overflows(size_t count, size_t size) {
    size_t product;
    return UNLIKELY((count | size) >> 32) && __builtin_mul_overflow(count, size, &product);
}

void *calloc(size_t count, size_t size) {
    if (product_overflows(count, size))
        return fail_null(ENOMEM);
    size_t bytes = count * size;
    if (bytes <= LARGEST_QUICK) {
        void *memory = malloc(bytes);
        return memory ? memset(memory, 0, bytes) : NULL;
    }
    char *used_end = MAX(highest_top, top);
    char *memory = malloc(bytes);
    // A chunk that is not the last came from a bin, or from a `malloc` of the program's own.
    if (memory && memory - HEADER + chunk_size(bytes) == top)
        bytes = memory < used_end ? MIN(bytes, (size_t)(used_end - memory)) : 0;
    return memory ? memset(memory, 0, bytes) : NULL;
}

static bool extend_in_place(struct chunk *chunk, size_t size) {
    size_t shortfall = size - size_of(chunk);
    struct chunk *after = offset(chunk, size_of(chunk));
    // The heap grows for this only if no free chunk could take the block instead.
    if ((char *)after == top && shortfall > room_at_top() &&
        (find_in_bins(size) || !grow_heap(shortfall - room_at_top())))
        return false;
    if ((char *)after == top) {
        top += shortfall;
        chunk->header += shortfall;
        return true;
    }
    if (!(after->header & IS_FREE) || size_of(after) < shortfall)
        return false;
    take_from_bin(after, MAX(shortfall, SMALLEST));
    chunk->header += size_of(after);
    return true;
}

void *realloc(void *memory, size_t request) {
    if (!memory)
        return malloc(request);
    if (!request) {
        free(memory);
        return NULL;
    }
    if (request > LARGEST_REQUEST)
        return fail_null(ENOMEM);
    struct chunk *chunk = chunk_of(memory);
    size_t size = chunk_size(request);
    if (size <= size_of(chunk)) {
        trim(chunk, size);
        return memory;
    }
    if (extend_in_place(chunk, size))
        return memory;
    void *moved = malloc(request);
    if (moved) {
        memcpy(moved, memory, size_of(chunk) - HEADER);
        free(memory);
    }
    return moved;
}

void *reallocarray(void *memory, size_t count, size_t size) {
    return product_overflows(count, size) ? fail_null(ENOMEM) : realloc(memory, count * size);
}

void *aligned_alloc(size_t alignment, size_t request) {
    if (alignment & (alignment - 1))
        return fail_null(EINVAL);
    if (alignment <= GRAIN)
        return malloc(request);
    if (request > LARGEST_REQUEST || alignment > LARGEST_REQUEST)
        return fail_null(ENOMEM);
    char *memory = allocate(chunk_size(request) + alignment + SMALLEST);
    if (!memory)
        return NULL;
    struct chunk *chunk = chunk_of(memory);
    size_t skipped = -(uintptr_t)memory & (alignment - 1);
    if (skipped) {
        struct chunk *front = chunk;
        chunk = split(front, skipped < SMALLEST ? skipped + alignment : skipped);
        release(front);
    }
    trim(chunk, chunk_size(request));
    return memory_of(chunk);
}

int posix_memalign(void **result, size_t alignment, size_t request) {
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    void *memory = aligned_alloc(alignment, request);
    if (!memory)
        return ENOMEM;
    *result = memory;
    return 0;
}

void *memalign(size_t alignment, size_t request) { return aligned_alloc(alignment, request); }
void *valloc(size_t request) { return aligned_alloc(PAGE_SIZE, request); }
size_t malloc_usable_size(void *memory) { return memory ? size_of(chunk_of(memory)) - HEADER : 0; }
