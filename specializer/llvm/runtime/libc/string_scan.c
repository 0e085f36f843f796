// The six routines that vector code can replace. Nothing else may depend on how they work.
#include "internal.h"

#include <string.h>

void *memcpy(void *target, const void *source, size_t size) {
    char *to = target;
    const char *from = source;
    // The last piece overlaps the one before it, which saves a loop over the odd bytes.
    if (size >= 8) {
        for (size_t i = 0; i < size - 8; i += 8)
            *(word *)(to + i) = *(const word *)(from + i);
        *(word *)(to + size - 8) = *(const word *)(from + size - 8);
    } else if (size >= 4) {
        *(half_word *)to = *(const half_word *)from;
        *(half_word *)(to + size - 4) = *(const half_word *)(from + size - 4);
    } else if (size) {
        char first = from[0], middle = from[size >> 1], last = from[size - 1];
        to[0] = first;
        to[size >> 1] = middle;
        to[size - 1] = last;
    }
    return target;
}

void *memset(void *target, int byte, size_t size) {
    char *to = target;
    uint64_t pattern = (unsigned char)byte * 0x0101010101010101u;
    if (size >= 8) {
        for (size_t i = 0; i < size - 8; i += 8)
            *(word *)(to + i) = pattern;
        *(word *)(to + size - 8) = pattern;
    } else if (size >= 4) {
        *(half_word *)to = *(half_word *)(to + size - 4) = pattern;
    } else if (size) {
        to[0] = to[size >> 1] = to[size - 1] = byte;
    }
    return target;
}

// Byte by byte, because the object may end at the match, before `size`.
void *memchr(const void *memory, int byte, size_t size) {
    const unsigned char *bytes = memory;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == (unsigned char)byte)
            return (void *)(bytes + i);
    return NULL;
}

size_t strlen(const char *string) {
    size_t length = 0;
    while (string[length])
        length++;
    return length;
}

char *strcpy(char *target, const char *source) {
    for (size_t i = 0; (target[i] = source[i]); i++) {
    }
    return target;
}

int strcmp(const char *left, const char *right) {
    size_t i = 0;
    while (left[i] && left[i] == right[i])
        i++;
    return (unsigned char)left[i] - (unsigned char)right[i];
}
