// The report of a failed assertion. It avoids printf, which an `assert` should not link.
#include "stream.h"

#include <assert.h>
#include <stdlib.h>

void __assert_fail(const char *condition, const char *file, unsigned line, const char *function) {
    char digits[12] = "";
    const char *slash = strrchr(__program_name, '/');
    const char *parts[] = {
        slash ? slash + 1 : __program_name, ": ",
        file, ":", __decimal_digits(digits + 11, line), ": ",
        function, ": Assertion `", condition, "' failed.\n",
    };
    if (begin_write(stderr)) {
        for (size_t i = 0; i < COUNT(parts); i++)
            put_bytes(stderr, parts[i], strlen(parts[i]));
        __stream_settle(stderr);
    }
    abort();
}
