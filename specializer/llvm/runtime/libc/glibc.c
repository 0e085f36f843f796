// The names that glibc's headers put into IR made for x86-64 Linux.
#include "format.h"

#include <ctype.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

// Defines `name` as `call`, in terms of `parameters`.
#define FORWARD(type, name, parameters, call) \
    type name parameters { return call; }

int *__errno_location(void) { return &errno; }
size_t __ctype_get_mb_cur_max(void) { return MB_CUR_MAX; }

const unsigned short **__ctype_b_loc(void) {
    static const unsigned short *classes = __ctype_classes + 128;
    return &classes;
}

// Tables for -128 to 255. A negative char maps to its unsigned value, except for EOF.
#define FOUR(map, c) map(c), map(c + 1), map(c + 2), map(c + 3)
#define SIXTEEN(map, c) FOUR(map, c), FOUR(map, c + 4), FOUR(map, c + 8), FOUR(map, c + 12)
#define SIXTY_FOUR(map, c) SIXTEEN(map, c), SIXTEEN(map, c + 16), SIXTEEN(map, c + 32), SIXTEEN(map, c + 48)
#define TABLE(map)                                                                           \
    {SIXTY_FOUR(map, -128), SIXTY_FOUR(map, -64), SIXTY_FOUR(map, 0), SIXTY_FOUR(map, 64), \
     SIXTY_FOUR(map, 128),  SIXTY_FOUR(map, 192)}
#define UNCHANGED(c) ((c) < EOF ? (c) + 256 : (c))
#define LOWER(c) ((c) >= 'A' && (c) <= 'Z' ? (c) + ('a' - 'A') : UNCHANGED(c))
#define UPPER(c) ((c) >= 'a' && (c) <= 'z' ? (c) - ('a' - 'A') : UNCHANGED(c))

const int **__ctype_tolower_loc(void) {
    static const int table[384] = TABLE(LOWER), *from_zero = table + 128;
    return &from_zero;
}

const int **__ctype_toupper_loc(void) {
    static const int table[384] = TABLE(UPPER), *from_zero = table + 128;
    return &from_zero;
}

// Names that choose an edition of a standard.

#define SCANF_FAMILY(edition)                                                       \
    int edition##_scanf(const char *format, ...) {                                  \
        RETURN_WITH_LIST(vscanf(format, list));                                     \
    }                                                                               \
    int edition##_fscanf(FILE *stream, const char *format, ...) {                   \
        RETURN_WITH_LIST(vfscanf(stream, format, list));                            \
    }                                                                               \
    int edition##_sscanf(const char *string, const char *format, ...) {             \
        RETURN_WITH_LIST(vsscanf(string, format, list));                            \
    }
SCANF_FAMILY(__isoc99)
SCANF_FAMILY(__isoc23)

#define C23_STRTO(type, name) \
    FORWARD(type, __isoc23_##name, (const char *text, char **end, int base), name(text, end, base))
C23_STRTO(long, strtol)
C23_STRTO(long long, strtoll)
C23_STRTO(intmax_t, strtoimax)
C23_STRTO(unsigned long, strtoul)
C23_STRTO(unsigned long long, strtoull)
C23_STRTO(uintmax_t, strtoumax)

FORWARD(int, __posix_getopt, (int argc, char *const *argv, const char *letters), getopt(argc, argv, letters))

// Large files: every offset has 64 bits already.

int open64(const char *path, int flags, ...) {
    va_list list;
    va_start(list, flags);
    mode_t mode = flags & O_CREAT ? va_arg(list, mode_t) : 0;
    va_end(list);
    return open(path, flags, mode);
}

int fcntl64(int fd, int command, ...) {
    va_list list;
    va_start(list, command);
    void *lock = command == F_GETLK ? va_arg(list, void *) : NULL;
    va_end(list);
    return fcntl(fd, command, lock);
}

FORWARD(FILE *, fopen64, (const char *path, const char *mode), fopen(path, mode))
FORWARD(FILE *, freopen64, (const char *path, const char *mode, FILE *stream), freopen(path, mode, stream))
FORWARD(FILE *, tmpfile64, (void), tmpfile())
FORWARD(int, fseeko64, (FILE *stream, off_t offset, int whence), fseek(stream, offset, whence))
FORWARD(off_t, ftello64, (FILE *stream), ftell(stream))
FORWARD(int, fgetpos64, (FILE *stream, fpos_t *position), fgetpos(stream, position))
FORWARD(int, fsetpos64, (FILE *stream, const fpos_t *position), fsetpos(stream, position))
FORWARD(int, creat64, (const char *path, mode_t mode), creat(path, mode))
FORWARD(int, mkstemp64, (char *name), mkstemp(name))
FORWARD(off_t, lseek64, (int fd, off_t offset, int whence), lseek(fd, offset, whence))
FORWARD(int, truncate64, (const char *path, off_t size), truncate(path, size))
FORWARD(int, ftruncate64, (int fd, off_t size), ftruncate(fd, size))
FORWARD(int, stat64, (const char *path, struct stat *status), stat(path, status))
FORWARD(int, lstat64, (const char *path, struct stat *status), lstat(path, status))
FORWARD(int, fstat64, (int fd, struct stat *status), fstat(fd, status))
FORWARD(ssize_t, pread64, (int fd, void *buffer, size_t size, off_t at), pread(fd, buffer, size, at))
FORWARD(ssize_t, pwrite64, (int fd, const void *buffer, size_t size, off_t at), pwrite(fd, buffer, size, at))
FORWARD(void *, mmap64, (void *hint, size_t size, int protection, int flags, int fd, off_t offset),
        mmap(hint, size, protection, flags, fd, offset))

// -fstack-protector and _FORTIFY_SOURCE. `room` is the size of the target, if the compiler knew it.

_Noreturn static void report_overflow(const char *message) {
    __mill_outcall_write(STDERR_FILENO, message, strlen(message));
    abort();
}

void __stack_chk_fail(void) { report_overflow("*** stack smashing detected ***\n"); }
void __chk_fail(void) { report_overflow("*** buffer overflow detected ***\n"); }
void __longjmp_chk(jmp_buf saved, int value) { longjmp(saved, value); }

static size_t fits(size_t size, size_t room) {
    if (size > room)
        __chk_fail();
    return size;
}

#define CHECKED_COPY(type, name)                                                    \
    FORWARD(type *, __##name##_chk, (type *to, const type *from, size_t size, size_t room), \
            name(to, from, fits(size, room)))
CHECKED_COPY(void, memcpy)
CHECKED_COPY(void, memmove)
CHECKED_COPY(void, mempcpy)
CHECKED_COPY(char, strncpy)
CHECKED_COPY(char, stpncpy)

FORWARD(void *, __memset_chk, (void *to, int byte, size_t size, size_t room),
        memset(to, byte, fits(size, room)))
FORWARD(char *, __strcpy_chk, (char *to, const char *from, size_t room),
        memcpy(to, from, fits(strlen(from) + 1, room)))
FORWARD(ssize_t, __read_chk, (int fd, void *to, size_t size, size_t room), read(fd, to, fits(size, room)))
FORWARD(char *, __fgets_chk, (char *to, size_t room, int size, FILE *stream),
        fgets(to, fits(MAX(size, 0), room), stream))
FORWARD(char *, __getcwd_chk, (char *to, size_t size, size_t room), getcwd(to, fits(size, room)))
FORWARD(int, __open_2, (const char *path, int flags), open(path, flags, 0))
FORWARD(int, __open64_2, (const char *path, int flags), open(path, flags, 0))

char *__stpcpy_chk(char *to, const char *from, size_t room) {
    fits(strlen(from) + 1, room);
    return stpcpy(to, from);
}

char *__strncat_chk(char *to, const char *from, size_t limit, size_t room) {
    fits(strlen(to) + __strnlen(from, limit) + 1, room);
    return strncat(to, from, limit);
}

char *__strcat_chk(char *to, const char *from, size_t room) {
    return __strncat_chk(to, from, SIZE_MAX, room);
}

size_t __fread_chk(void *to, size_t room, size_t size, size_t count, FILE *stream) {
    fits(size * count, room);
    return fread(to, size, count, stream);
}

int __vsprintf_chk(char *to, int level, size_t room, const char *format, va_list list) {
    int length = vsnprintf(to, room, format, list);
    fits(length + 1L, room);
    return length;
}

int __vsnprintf_chk(char *to, size_t size, int level, size_t room, const char *format, va_list list) {
    return vsnprintf(to, fits(size, room), format, list);
}

int __printf_chk(int level, const char *format, ...) { RETURN_WITH_LIST(vprintf(format, list)); }

int __fprintf_chk(FILE *stream, int level, const char *format, ...) {
    RETURN_WITH_LIST(vfprintf(stream, format, list));
}

int __sprintf_chk(char *to, int level, size_t room, const char *format, ...) {
    RETURN_WITH_LIST(__vsprintf_chk(to, level, room, format, list));
}

int __snprintf_chk(char *to, size_t size, int level, size_t room, const char *format, ...) {
    RETURN_WITH_LIST(__vsnprintf_chk(to, size, level, room, format, list));
}

int __asprintf_chk(char **result, int level, const char *format, ...) {
    RETURN_WITH_LIST(vasprintf(result, format, list));
}

int __dprintf_chk(int fd, int level, const char *format, ...) {
    RETURN_WITH_LIST(vdprintf(fd, format, list));
}
