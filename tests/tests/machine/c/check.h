// A test prints nothing unless a check fails.
#include <stdio.h>

static __attribute__((noinline)) void check(int holds, int line, const char *text) {
    if (!holds)
        printf("line %d: %s\n", line, text);
}

#define CHECK(condition) check(condition, __LINE__, #condition)
