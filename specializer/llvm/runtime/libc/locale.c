// The "C" locale, which is the only one.
#include "internal.h"

#include <limits.h>
#include <locale.h>
#include <string.h>

char *setlocale(int category, const char *name) {
    bool is_c = !name || !*name || !strcmp(name, "C") || !strcmp(name, "POSIX");
    return is_c && (unsigned)category <= LC_ALL ? "C" : NULL;
}

struct lconv *localeconv(void) {
    static struct lconv conventions = {
        ".",      "",       "",       "",       "",       "",       "",       "",
        "",       "",       CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX,
        CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX, CHAR_MAX,
    };
    return &conventions;
}
