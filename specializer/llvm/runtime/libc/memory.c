// Functions on blocks of bytes, other than those of vector_strings.gen.
#include "internal.h"

#include <string.h>

void *memmove(void *target, const void *source, size_t size) {
    char *to = target;
    const char *from = source;
    if ((uintptr_t)to - (uintptr_t)from < size) {
        for (; size >= 8; size -= 8)
            *(word *)(to + size - 8) = *(const word *)(from + size - 8);
        while (size--)
            to[size] = from[size];
    } else if ((uintptr_t)from - (uintptr_t)to < size) {
        size_t i = 0;
        for (; i + 8 <= size; i += 8)
            *(word *)(to + i) = *(const word *)(from + i);
        for (; i < size; i++)
            to[i] = from[i];
    } else {
        memcpy(to, from, size);
    }
    return target;
}

int memcmp(const void *first, const void *second, size_t size) {
    const unsigned char *left = first, *right = second;
    size_t i = 0;
    for (; i + 8 <= size; i += 8) {
        uint64_t difference = *(const word *)(left + i) ^ *(const word *)(right + i);
        if (difference) {
            i += __builtin_ctzl(difference) >> 3;
            return left[i] - right[i];
        }
    }
    for (; i < size; i++)
        if (left[i] != right[i])
            return left[i] - right[i];
    return 0;
}

void *mempcpy(void *target, const void *source, size_t size) {
    return (char *)memcpy(target, source, size) + size;
}

void *memccpy(void *target, const void *source, int stop, size_t size) {
    const char *found = memchr(source, stop, size);
    size_t length = found ? (size_t)(found - (const char *)source) + 1 : size;
    memcpy(target, source, length);
    return found ? (char *)target + length : NULL;
}

void *memrchr(const void *memory, int byte, size_t size) {
    const unsigned char *bytes = memory;
    while (size--)
        if (bytes[size] == (unsigned char)byte)
            return (void *)(bytes + size);
    return NULL;
}

void *memmem(const void *haystack, size_t size, const void *needle, size_t needle_size) {
    if (!needle_size)
        return (void *)haystack;
    if (needle_size > size)
        return NULL;
    const char *at = haystack, *end = at + (size - needle_size) + 1;
    for (; (at = memchr(at, *(const char *)needle, end - at)); at++)
        if (!memcmp(at, needle, needle_size))
            return (void *)at;
    return NULL;
}

int bcmp(const void *left, const void *right, size_t size) { return memcmp(left, right, size); }
void bcopy(const void *source, void *target, size_t size) { memmove(target, source, size); }
void bzero(void *target, size_t size) { memset(target, 0, size); }
