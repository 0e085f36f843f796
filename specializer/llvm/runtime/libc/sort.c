// qsort and bsearch.
//
// qsort is a merge sort: it makes few calls of the comparison, which is where the time goes, and
// it leaves equal elements in order, as glibc's does, so that programs print the same on both.
// If there is no memory for merging, it is a heap sort.
#include "internal.h"

#include <stdlib.h>
#include <string.h>

struct sorter {
    int (*compare)(const void *, const void *);
    int (*compare_with_context)(const void *, const void *, void *);
    void *context;
    size_t size;
    char *spare;
};

static inline bool in_order(const struct sorter *sorter, const void *left, const void *right) {
    if (LIKELY(sorter->compare))
        return sorter->compare(left, right) <= 0;
    return sorter->compare_with_context(left, right, sorter->context) <= 0;
}

static inline void copy_element(char *target, const char *source, size_t size) {
    if (size == 4)
        *(half_word *)target = *(const half_word *)source;
    else if (size == 8)
        *(word *)target = *(const word *)source;
    else
        memcpy(target, source, size);
}

// `count` is at least 2.
static void merge_sort(const struct sorter *sorter, char *base, size_t count) {
    size_t size = sorter->size, half = count / 2;
    char *middle = base + half * size, *end = base + count * size;
    if (half > 1)
        merge_sort(sorter, base, half);
    if (count - half > 1)
        merge_sort(sorter, middle, count - half);

    char *left = base, *right = middle, *out = sorter->spare;
    do {
        bool takes_left = in_order(sorter, left, right);
        copy_element(out, takes_left ? left : right, size);
        out += size;
        left += takes_left ? size : 0;
        right += takes_left ? 0 : size;
    } while (left != middle && right != end);
    // What remains of the right half is in place already.
    size_t merged = out - sorter->spare;
    if (right == middle)
        return;
    if (left != middle)
        memcpy(base + merged, left, middle - left);
    memcpy(base, sorter->spare, merged);
}

static void swap(char *left, char *right, size_t size) {
    for (size_t i = 0; i < size; i++) {
        char byte = left[i];
        left[i] = right[i];
        right[i] = byte;
    }
}

static void sift_down(const struct sorter *sorter, char *base, size_t parent, size_t count) {
    size_t size = sorter->size;
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && in_order(sorter, base + child * size, base + (child + 1) * size);
        if (in_order(sorter, base + child * size, base + parent * size))
            return;
        swap(base + child * size, base + parent * size, size);
    }
}

static void heap_sort(const struct sorter *sorter, char *base, size_t count) {
    for (size_t parent = count / 2; parent--;)
        sift_down(sorter, base, parent, count);
    while (--count) {
        swap(base, base + count * sorter->size, sorter->size);
        sift_down(sorter, base, 0, count);
    }
}

static void sort(struct sorter *sorter, void *base, size_t count) {
    char small[1024];
    size_t bytes = count * sorter->size;
    if (count < 2 || !bytes)
        return;
    sorter->spare = bytes <= sizeof small ? small : malloc(bytes);
    if (sorter->spare)
        merge_sort(sorter, base, count);
    else
        heap_sort(sorter, base, count);
    if (sorter->spare != small)
        free(sorter->spare);
}

void qsort(void *base, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    sort(&(struct sorter){.compare = compare, .size = size}, base, count);
}

void qsort_r(void *base, size_t count, size_t size, int (*compare)(const void *, const void *, void *),
             void *context) {
    sort(&(struct sorter){.compare_with_context = compare, .context = context, .size = size}, base, count);
}

void *bsearch(const void *key, const void *base, size_t count, size_t size,
              int (*compare)(const void *, const void *)) {
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const char *element = (const char *)base + middle * size;
        int order = compare(key, element);
        if (!order)
            return (void *)element;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NULL;
}
