// Strings and arrays of wide characters.
#include "internal.h"

#include <string.h>
#include <wchar.h>

static size_t length_up_to(const wchar_t *string, size_t limit) {
    size_t length = 0;
    while (length < limit && string[length])
        length++;
    return length;
}

static int order(wchar_t left, wchar_t right) { return (left > right) - (left < right); }

wchar_t *wmemcpy(wchar_t *target, const wchar_t *source, size_t count) {
    return memcpy(target, source, count * sizeof *target);
}

wchar_t *wmemmove(wchar_t *target, const wchar_t *source, size_t count) {
    return memmove(target, source, count * sizeof *target);
}

wchar_t *wmemset(wchar_t *target, wchar_t value, size_t count) {
    for (size_t i = 0; i < count; i++)
        target[i] = value;
    return target;
}

wchar_t *wmemchr(const wchar_t *array, wchar_t wanted, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (array[i] == wanted)
            return (wchar_t *)array + i;
    return NULL;
}

int wmemcmp(const wchar_t *left, const wchar_t *right, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (left[i] != right[i])
            return order(left[i], right[i]);
    return 0;
}

size_t wcslen(const wchar_t *string) { return length_up_to(string, SIZE_MAX); }
wchar_t *wcscpy(wchar_t *target, const wchar_t *source) {
    return wmemcpy(target, source, wcslen(source) + 1);
}
wchar_t *wcscat(wchar_t *target, const wchar_t *source) { return wcsncat(target, source, SIZE_MAX); }

wchar_t *wcsncpy(wchar_t *target, const wchar_t *source, size_t size) {
    size_t length = length_up_to(source, size);
    wmemset(target + length, 0, size - length);
    return wmemcpy(target, source, length);
}

wchar_t *wcsncat(wchar_t *target, const wchar_t *source, size_t limit) {
    size_t length = length_up_to(source, limit);
    wmemcpy(target + wcslen(target), source, length)[length] = 0;
    return target;
}

int wcsncmp(const wchar_t *left, const wchar_t *right, size_t limit) {
    for (size_t i = 0; i < limit; i++)
        if (!left[i] || left[i] != right[i])
            return order(left[i], right[i]);
    return 0;
}

int wcscmp(const wchar_t *left, const wchar_t *right) { return wcsncmp(left, right, SIZE_MAX); }
int wcscoll(const wchar_t *left, const wchar_t *right) { return wcscmp(left, right); }

wchar_t *wcschr(const wchar_t *string, wchar_t wanted) {
    while (*string && *string != wanted)
        string++;
    return *string == wanted ? (wchar_t *)string : NULL;
}

wchar_t *wcsrchr(const wchar_t *string, wchar_t wanted) {
    for (size_t i = wcslen(string) + 1; i--;)
        if (string[i] == wanted)
            return (wchar_t *)string + i;
    return NULL;
}

wchar_t *wcsstr(const wchar_t *haystack, const wchar_t *needle) {
    size_t length = wcslen(needle);
    do {
        if (!wcsncmp(haystack, needle, length))
            return (wchar_t *)haystack;
    } while (*haystack++);
    return NULL;
}

static size_t span(const wchar_t *string, const wchar_t *set, bool inside) {
    size_t length = 0;
    while (string[length] && (wcschr(set, string[length]) != NULL) == inside)
        length++;
    return length;
}

size_t wcsspn(const wchar_t *string, const wchar_t *set) { return span(string, set, true); }
size_t wcscspn(const wchar_t *string, const wchar_t *set) { return span(string, set, false); }

wchar_t *wcspbrk(const wchar_t *string, const wchar_t *set) {
    string += wcscspn(string, set);
    return *string ? (wchar_t *)string : NULL;
}

wchar_t *wcstok(wchar_t *string, const wchar_t *separators, wchar_t **rest) {
    if (!string && !(string = *rest))
        return NULL;
    string += wcsspn(string, separators);
    if ((*rest = wcspbrk(string, separators)))
        *(*rest)++ = 0;
    return *string ? string : NULL;
}
