// Memory by the page. A mapping is a block of the heap, so it is always readable and writable.
#include "internal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Sits at the start of the block, before the first page.
struct mapping {
    struct mapping *next;
    char *start;
    size_t size;
    bool anonymous;
};

static struct mapping *mappings;

static uintptr_t whole_pages(uintptr_t bytes) { return (bytes + PAGE_SIZE - 1) & -(uintptr_t)PAGE_SIZE; }

static void *fail_to_map(int error) {
    errno = error;
    return MAP_FAILED;
}

static bool copy_file(int fd, char *target, size_t size, off_t offset) {
    ssize_t received = 1;
    for (size_t done = 0; done < size && received > 0; done += received)
        received = pread(fd, target + done, size - done, offset + done);
    return received >= 0;
}

void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset) {
    if (!size || offset & (PAGE_SIZE - 1) || flags & MAP_FIXED)
        return fail_to_map(EINVAL);
    if (size >> 60)
        return fail_to_map(ENOMEM);
    // A file is mapped by copying it, so nothing written to the copy could reach the file.
    if (!(flags & MAP_ANONYMOUS) && flags & MAP_SHARED && protection & PROT_WRITE)
        return fail_to_map(ENODEV);
    size = whole_pages(size);
    struct mapping *mapping = calloc(1, sizeof *mapping + PAGE_SIZE + size);
    if (!mapping)
        return MAP_FAILED;
    char *start = (char *)whole_pages((uintptr_t)(mapping + 1));
    *mapping = (struct mapping){mappings, start, size, flags & MAP_ANONYMOUS};
    if (!mapping->anonymous && !copy_file(fd, mapping->start, size, offset)) {
        free(mapping);
        return MAP_FAILED;
    }
    mappings = mapping;
    return mapping->start;
}

// A mapping shrinks when either end is unmapped, and is freed when none of it is left.
int munmap(void *address, size_t size) {
    if (!size || (uintptr_t)address & (PAGE_SIZE - 1))
        return fail(EINVAL);
    char *start = address, *end = start + whole_pages(size);
    for (struct mapping **link = &mappings, *mapping; (mapping = *link);) {
        char *first = mapping->start, *last = first + mapping->size;
        if (start <= first && end > first)
            first = MIN(end, last);
        else if (start < last && end >= last)
            last = start;
        mapping->start = first;
        mapping->size = last - first;
        if (mapping->size) {
            link = &mapping->next;
        } else {
            *link = mapping->next;
            free(mapping);
        }
    }
    return 0;
}

int mprotect(void *address, size_t size, int protection) {
    return (uintptr_t)address & (PAGE_SIZE - 1) ? fail(EINVAL) : 0;
}

// Programs rely on reading zeros from anonymous pages that they have given up.
int madvise(void *address, size_t size, int advice) {
    if (advice != MADV_DONTNEED)
        return 0;
    for (struct mapping *mapping = mappings; mapping; mapping = mapping->next) {
        char *first = MAX((char *)address, mapping->start);
        char *last = MIN((char *)address + whole_pages(size), mapping->start + mapping->size);
        if (mapping->anonymous && first < last)
            memset(first, 0, last - first);
    }
    return 0;
}

// The heap never shrinks.
void *sbrk(intptr_t increment) {
    return (void *)(increment < 0 ? fail(EINVAL) : checked(__mill_outcall_grow(increment)));
}
