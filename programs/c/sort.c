/* Sorts random integers with quicksort, merge sort and heap sort.
   `sort [COUNT]` sorts the same COUNT keys with each, and checks that all three agree. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SIZE = 5000, MAX_SIZE = 50000000 };

/* Up to this length, insertion sort beats partitioning. */
enum { SHORT_RUN = 12 };

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "sort: %s\n", problem);
    exit(1);
}

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    require(memory != NULL, "out of memory; try a smaller size");
    return memory;
}

/* 32-bit xorshift: the same input on every host, which rand() does not give. */
static uint32_t next_random(void) {
    static uint32_t state = 0x9e3779b9;
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return state;
}

static void swap(uint32_t *a, uint32_t *b) {
    uint32_t saved = *a;
    *a = *b;
    *b = saved;
}

static void insertion_sort(uint32_t *keys, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint32_t key = keys[i];
        size_t hole = i;
        for (; hole > 0 && keys[hole - 1] > key; hole--) keys[hole] = keys[hole - 1];
        keys[hole] = key;
    }
}

/* Returns the length of the lower part. Ordering the first, middle and last keys
   leaves a sentinel at each end, so the scans need no bounds checks. */
static size_t partition(uint32_t *keys, size_t count) {
    size_t low = 0, middle = count / 2, high = count - 1;
    if (keys[middle] < keys[low]) swap(&keys[middle], &keys[low]);
    if (keys[high] < keys[middle]) swap(&keys[high], &keys[middle]);
    if (keys[middle] < keys[low]) swap(&keys[middle], &keys[low]);
    uint32_t pivot = keys[middle];
    for (;;) {
        do low++; while (keys[low] < pivot);
        do high--; while (keys[high] > pivot);
        if (low >= high) return low;
        swap(&keys[low], &keys[high]);
    }
}

static void quicksort(uint32_t *keys, size_t count) {
    while (count > SHORT_RUN) {
        size_t lower = partition(keys, count), upper = count - lower;
        /* Recursing only into the smaller part keeps the depth logarithmic. */
        if (lower < upper) {
            quicksort(keys, lower);
            keys += lower;
            count = upper;
        } else {
            quicksort(keys + lower, upper);
            count = lower;
        }
    }
    insertion_sort(keys, count);
}

static void merge_sort(uint32_t *keys, uint32_t *spare, size_t count) {
    if (count < 2) return;
    size_t half = count / 2;
    merge_sort(keys, spare, half);
    merge_sort(keys + half, spare, count - half);

    memcpy(spare, keys, half * sizeof *keys);
    size_t left = 0, right = half, out = 0;
    while (left < half && right < count)
        keys[out++] = keys[right] < spare[left] ? keys[right++] : spare[left++];
    while (left < half) keys[out++] = spare[left++];
}

static void sift_down(uint32_t *heap, size_t parent, size_t count) {
    uint32_t key = heap[parent];
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        if (child + 1 < count && heap[child + 1] > heap[child]) child++;
        if (heap[child] <= key) break;
        heap[parent] = heap[child];
    }
    heap[parent] = key;
}

static void heap_sort(uint32_t *keys, size_t count) {
    for (size_t parent = count / 2; parent > 0; parent--) sift_down(keys, parent - 1, count);
    while (count > 1) {
        swap(&keys[0], &keys[--count]);
        sift_down(keys, 0, count);
    }
}

static int read_size(int argc, char **argv) {
    if (argc < 2) return DEFAULT_SIZE;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc == 2 && *end == '\0' && size >= 1 && size <= MAX_SIZE) return (int)size;
    fprintf(stderr, "usage: sort [COUNT]\nCOUNT is a whole number from 1 to %d; the default is %d.\n",
            MAX_SIZE, DEFAULT_SIZE);
    exit(2);
}

int main(int argc, char **argv) {
    size_t count = read_size(argc, argv);
    uint32_t *quick = allocate(count, sizeof *quick);
    uint32_t *merged = allocate(count, sizeof *merged);
    uint32_t *heap = allocate(count, sizeof *heap);
    uint32_t *spare = allocate(count / 2 + 1, sizeof *spare);
    for (size_t i = 0; i < count; i++) quick[i] = merged[i] = heap[i] = next_random() >> 12;

    quicksort(quick, count);
    merge_sort(merged, spare, count);
    heap_sort(heap, count);

    uint32_t checksum = 0;
    for (size_t i = 0; i < count; i++) {
        require(i == 0 || quick[i - 1] <= quick[i], "the keys are out of order");
        require(quick[i] == merged[i] && quick[i] == heap[i], "the three sorts disagree");
        checksum = checksum * 31 + quick[i];
    }
    printf("sorted %zu keys three ways\n", count);
    printf("least %" PRIu32 ", median %" PRIu32 ", greatest %" PRIu32 "\n", quick[0], quick[count / 2],
           quick[count - 1]);
    printf("checksum %08" PRIx32 "\n", checksum);
    free(quick);
    free(merged);
    free(heap);
    free(spare);
    return 0;
}
