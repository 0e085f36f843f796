// Functions on terminated strings, other than those of vector_strings.gen.
#include "internal.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

size_t __strnlen(const char *string, size_t limit) {
    const char *end = memchr(string, 0, limit);
    return end ? (size_t)(end - string) : limit;
}

size_t strnlen(const char *string, size_t limit) { return __strnlen(string, limit); }

// Copies at most `limit` characters and always terminates. Returns the terminator's address.
static char *copy_terminated(char *target, const char *source, size_t limit) {
    size_t length = __strnlen(source, limit);
    memcpy(target, source, length);
    target[length] = 0;
    return target + length;
}

static char *copy_padded(char *target, const char *source, size_t size) {
    size_t length = __strnlen(source, size);
    memcpy(target, source, length);
    return memset(target + length, 0, size - length);
}

char *stpcpy(char *target, const char *source) {
    size_t length = strlen(source);
    return (char *)memcpy(target, source, length + 1) + length;
}

char *stpncpy(char *target, const char *source, size_t size) {
    return copy_padded(target, source, size);
}

char *strncpy(char *target, const char *source, size_t size) {
    copy_padded(target, source, size);
    return target;
}

char *strcat(char *target, const char *source) {
    strcpy(target + strlen(target), source);
    return target;
}

char *strncat(char *target, const char *source, size_t limit) {
    copy_terminated(target + strlen(target), source, limit);
    return target;
}

size_t strxfrm(char *target, const char *source, size_t size) {
    if (size)
        copy_terminated(target, source, size - 1);
    return strlen(source);
}

size_t strlcpy(char *target, const char *source, size_t size) {
    return strxfrm(target, source, size);
}

size_t strlcat(char *target, const char *source, size_t size) {
    size_t used = __strnlen(target, size);
    return used + strxfrm(target + used, source, size - used);
}

char *strdup(const char *string) {
    size_t size = strlen(string) + 1;
    char *copy = malloc(size);
    return copy ? memcpy(copy, string, size) : NULL;
}

char *strndup(const char *string, size_t limit) {
    size_t length = __strnlen(string, limit);
    char *copy = malloc(length + 1);
    if (copy)
        copy_terminated(copy, string, length);
    return copy;
}

int strncmp(const char *left, const char *right, size_t limit) {
    for (size_t i = 0; i < limit; i++)
        if (!left[i] || left[i] != right[i])
            return (unsigned char)left[i] - (unsigned char)right[i];
    return 0;
}

int strcoll(const char *left, const char *right) { return strcmp(left, right); }

static int compare_folded(const char *left, const char *right, size_t limit) {
    for (size_t i = 0; i < limit; i++) {
        int difference = tolower((unsigned char)left[i]) - tolower((unsigned char)right[i]);
        if (difference || !left[i])
            return difference;
    }
    return 0;
}

int strcasecmp(const char *left, const char *right) { return compare_folded(left, right, SIZE_MAX); }

int strncasecmp(const char *left, const char *right, size_t limit) {
    return compare_folded(left, right, limit);
}

static char *find_or_end(const char *string, char wanted) {
    while (*string && *string != wanted)
        string++;
    return (char *)string;
}

char *strchrnul(const char *string, int wanted) { return find_or_end(string, wanted); }

char *strchr(const char *string, int wanted) {
    char *found = find_or_end(string, wanted);
    return *found == (char)wanted ? found : NULL;
}

char *strrchr(const char *string, int wanted) {
    const char *last = NULL;
    do {
        if (*string == (char)wanted)
            last = string;
    } while (*string++);
    return (char *)last;
}

char *index(const char *string, int wanted) { return strchr(string, wanted); }
char *rindex(const char *string, int wanted) { return strrchr(string, wanted); }

char *strstr(const char *haystack, const char *needle) {
    if (!*needle)
        return (char *)haystack;
    for (; *(haystack = find_or_end(haystack, *needle)); haystack++) {
        size_t i = 1;
        while (needle[i] && needle[i] == haystack[i])
            i++;
        if (!needle[i])
            return (char *)haystack;
        if (!haystack[i])
            break;
    }
    return NULL;
}

char *strcasestr(const char *haystack, const char *needle) {
    size_t length = strlen(needle);
    do {
        if (!compare_folded(haystack, needle, length))
            return (char *)haystack;
    } while (*haystack++);
    return NULL;
}

// The length of the prefix whose bytes are all inside `set`, or all outside it.
static inline size_t span(const char *string, const char *set, bool inside) {
    uint64_t members[4] = {!inside}; // so that the terminator ends either kind of prefix
    for (unsigned char byte; (byte = *set); set++)
        members[byte >> 6] |= 1ul << (byte & 63);
    for (size_t length = 0;; length++) {
        unsigned char byte = string[length];
        if ((members[byte >> 6] >> (byte & 63) & 1) != inside)
            return length;
    }
}

size_t strspn(const char *string, const char *set) { return span(string, set, true); }
size_t strcspn(const char *string, const char *set) { return span(string, set, false); }

char *strpbrk(const char *string, const char *set) {
    string += strcspn(string, set);
    return *string ? (char *)string : NULL;
}

static char *next_token(char *string, const char *separators, char **rest) {
    if (!string && !(string = *rest))
        return NULL;
    string += strspn(string, separators);
    char *end = string + strcspn(string, separators);
    *rest = *end ? end + 1 : end;
    if (*end)
        *end = 0;
    return *string ? string : NULL;
}

char *strtok(char *string, const char *separators) {
    static char *rest;
    return next_token(string, separators, &rest);
}

char *strtok_r(char *string, const char *separators, char **rest) {
    return next_token(string, separators, rest);
}

char *strsep(char **rest, const char *separators) {
    char *token = *rest;
    if (token && (*rest = strpbrk(token, separators)))
        *(*rest)++ = 0;
    return token;
}
