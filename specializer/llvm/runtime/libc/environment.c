// Environment variables.
#include "internal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The entry for the first `length` characters of `name`, or the list's closing null.
static char **find(const char *name, size_t length) {
    static char *empty[1];
    char **entry = environ ? environ : empty;
    while (*entry && (strncmp(*entry, name, length) || (*entry)[length] != '='))
        entry++;
    return entry;
}

char *getenv(const char *name) {
    size_t length = strlen(name);
    char *entry = *find(name, length);
    return entry ? entry + length + 1 : NULL;
}

static bool is_name(const char *name) { return name && *name && !strchr(name, '='); }

static int add_entry(char *entry, size_t name_length) {
    static char **allocated;
    char **slot = find(entry, name_length);
    if (*slot) {
        *slot = entry; // the old one stays allocated: `getenv` may have handed it out
        return 0;
    }
    size_t count = environ ? slot - environ : 0;
    char **longer = malloc((count + 2) * sizeof *longer);
    if (!longer)
        return -1;
    memcpy(longer, environ, count * sizeof *longer);
    longer[count] = entry;
    longer[count + 1] = NULL;
    free(allocated);
    environ = allocated = longer;
    return 0;
}

int setenv(const char *name, const char *value, int overwrite) {
    if (!is_name(name))
        return fail(EINVAL);
    if (!overwrite && getenv(name))
        return 0;
    size_t length = strlen(name);
    char *entry = malloc(length + strlen(value) + 2);
    if (!entry)
        return -1;
    memcpy(entry, name, length);
    entry[length] = '=';
    strcpy(entry + length + 1, value);
    return add_entry(entry, length);
}

int unsetenv(const char *name) {
    if (!is_name(name))
        return fail(EINVAL);
    for (char **entry; *(entry = find(name, strlen(name)));)
        for (; *entry; entry++)
            entry[0] = entry[1];
    return 0;
}

int putenv(char *entry) {
    char *equals = strchr(entry, '=');
    return equals ? add_entry(entry, equals - entry) : unsetenv(entry);
}
