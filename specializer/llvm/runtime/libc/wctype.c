// Classes of wide characters. Only ASCII has any.
#include "internal.h"

#include <ctype.h>
#include <string.h>
#include <wctype.h>

int iswctype(wint_t c, wctype_t class) { return (unsigned)c < 128 && __ctype_is(c, class); }

#define CLASSES(X)                                                                             \
    X(alnum, ALNUM) X(alpha, ALPHA) X(blank, BLANK) X(cntrl, CNTRL) X(digit, DIGIT) X(graph, GRAPH) \
    X(lower, LOWER) X(print, PRINT) X(punct, PUNCT) X(space, SPACE) X(upper, UPPER) X(xdigit, XDIGIT)

#define DEFINE_TEST(name, CLASS) \
    int isw##name(wint_t c) { return iswctype(c, __CTYPE_##CLASS); }
CLASSES(DEFINE_TEST)

wctype_t wctype(const char *wanted) {
#define ENTRY(name, CLASS) {#name, __CTYPE_##CLASS},
    static const struct {
        const char *name;
        wctype_t class;
    } classes[] = {CLASSES(ENTRY)};
    for (size_t i = 0; i < COUNT(classes); i++)
        if (!strcmp(wanted, classes[i].name))
            return classes[i].class;
    return 0;
}

wint_t towlower(wint_t c) { return tolower(c); }
wint_t towupper(wint_t c) { return toupper(c); }

enum { TO_LOWER = 1, TO_UPPER };

wctrans_t wctrans(const char *name) {
    return !strcmp(name, "tolower") ? TO_LOWER : !strcmp(name, "toupper") ? TO_UPPER : 0;
}

wint_t towctrans(wint_t c, wctrans_t mapping) {
    return mapping == TO_LOWER ? towlower(c) : mapping == TO_UPPER ? towupper(c) : c;
}
