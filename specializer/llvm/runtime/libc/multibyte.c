// Conversion between bytes and wide characters. In the "C" locale they are the same numbers.
#include "internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

wint_t btowc(int c) { return c == EOF ? WEOF : (unsigned char)c; }
int wctob(wint_t wide) { return (unsigned)wide < 256 ? (int)wide : EOF; }
int mbsinit(const mbstate_t *state) { return 1; }

size_t mbrtowc(wchar_t *wide, const char *bytes, size_t size, mbstate_t *state) {
    if (!bytes)
        return 0;
    if (!size)
        return -2; // incomplete
    if (wide)
        *wide = btowc((unsigned char)*bytes);
    return *bytes != 0;
}

size_t wcrtomb(char *bytes, wchar_t wide, mbstate_t *state) {
    if (!bytes)
        return 1;
    if (wctob(wide) == EOF)
        return fail(EILSEQ);
    *bytes = wide;
    return 1;
}

size_t mbsrtowcs(wchar_t *target, const char **source, size_t limit, mbstate_t *state) {
    const unsigned char *bytes = (const unsigned char *)*source;
    size_t count = 0;
    for (; !target || count < limit; count++) {
        if (target) {
            target[count] = bytes[count];
            *source = bytes[count] ? *source + 1 : NULL;
        }
        if (!bytes[count])
            break;
    }
    return count;
}

size_t wcsrtombs(char *target, const wchar_t **source, size_t limit, mbstate_t *state) {
    const wchar_t *wide = *source;
    size_t count = 0;
    for (; !target || count < limit; count++) {
        if (wctob(wide[count]) == EOF)
            return fail(EILSEQ);
        if (target) {
            target[count] = wide[count];
            *source = wide[count] ? *source + 1 : NULL;
        }
        if (!wide[count])
            break;
    }
    return count;
}

size_t mbrlen(const char *bytes, size_t size, mbstate_t *state) {
    return mbrtowc(NULL, bytes, size, state);
}

int mbtowc(wchar_t *wide, const char *bytes, size_t size) {
    return bytes && !size ? -1 : (int)mbrtowc(wide, bytes, size, NULL);
}

int mblen(const char *bytes, size_t size) { return mbtowc(NULL, bytes, size); }
int wctomb(char *bytes, wchar_t wide) { return bytes ? (int)wcrtomb(bytes, wide, NULL) : 0; }

size_t mbstowcs(wchar_t *target, const char *source, size_t limit) {
    return mbsrtowcs(target, &source, limit, NULL);
}

size_t wcstombs(char *target, const wchar_t *source, size_t limit) {
    return wcsrtombs(target, &source, limit, NULL);
}
