// Character classes of the "C" locale.
#include "internal.h"

#include <ctype.h>

enum {
    VISIBLE = __CTYPE_PRINT | __CTYPE_GRAPH,
    PUNCTUATION = VISIBLE | __CTYPE_PUNCT,
    UPPER = VISIBLE | __CTYPE_ALNUM | __CTYPE_ALPHA | __CTYPE_UPPER,
    LOWER = VISIBLE | __CTYPE_ALNUM | __CTYPE_ALPHA | __CTYPE_LOWER,
};

#define RANGE(first, last) [128 + (first) ... 128 + (last)]

const unsigned short __ctype_classes[384] = {
    RANGE(0, 8) = __CTYPE_CNTRL,
    RANGE('\t', '\t') = __CTYPE_CNTRL | __CTYPE_SPACE | __CTYPE_BLANK,
    RANGE('\n', '\r') = __CTYPE_CNTRL | __CTYPE_SPACE,
    RANGE(14, 31) = __CTYPE_CNTRL,
    RANGE(' ', ' ') = __CTYPE_PRINT | __CTYPE_SPACE | __CTYPE_BLANK,
    RANGE('!', '/') = PUNCTUATION,
    RANGE('0', '9') = VISIBLE | __CTYPE_ALNUM | __CTYPE_DIGIT | __CTYPE_XDIGIT,
    RANGE(':', '@') = PUNCTUATION,
    RANGE('A', 'F') = UPPER | __CTYPE_XDIGIT,
    RANGE('G', 'Z') = UPPER,
    RANGE('[', '`') = PUNCTUATION,
    RANGE('a', 'f') = LOWER | __CTYPE_XDIGIT,
    RANGE('g', 'z') = LOWER,
    RANGE('{', '~') = PUNCTUATION,
    RANGE(127, 127) = __CTYPE_CNTRL,
};

// The parentheses keep the header's macros from expanding.
int (isalnum)(int c) { return isalnum(c); }
int (isalpha)(int c) { return isalpha(c); }
int (isblank)(int c) { return isblank(c); }
int (iscntrl)(int c) { return iscntrl(c); }
int (isdigit)(int c) { return isdigit(c); }
int (isgraph)(int c) { return isgraph(c); }
int (islower)(int c) { return islower(c); }
int (isprint)(int c) { return isprint(c); }
int (ispunct)(int c) { return ispunct(c); }
int (isspace)(int c) { return isspace(c); }
int (isupper)(int c) { return isupper(c); }
int (isxdigit)(int c) { return isxdigit(c); }
int (isascii)(int c) { return isascii(c); }
int (toascii)(int c) { return toascii(c); }

int tolower(int c) { return (unsigned)c - 'A' < 26 ? c + ('a' - 'A') : c; }
int toupper(int c) { return (unsigned)c - 'a' < 26 ? c - ('a' - 'A') : c; }
