// What the library's files share. Every file includes this first.
//
// A program's own definition of a name replaces the library's, and ISO C lets a program define
// `read` or `getline` to mean anything. So ISO C functions here call only other ISO C functions,
// outcalls, and names that begin with two underscores.
#pragma once

#define _GNU_SOURCE
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define NOINLINE __attribute__((noinline))

// Eight or four bytes of any object, at any alignment.
typedef uint64_t __attribute__((may_alias, aligned(1))) word;
typedef uint32_t __attribute__((may_alias, aligned(1))) half_word;
typedef unsigned __int128 uint128;

enum { PAGE_SIZE = 4096, TICKS_PER_SECOND = 100, PROCESS_ID = 2, USER_ID = 1000 };

// The host's services. A failure is a negated error number.
long __mill_outcall_exit(long status);
long __mill_outcall_abort(void);
long __mill_outcall_read(long fd, void *buffer, long size);
long __mill_outcall_write(long fd, const void *buffer, long size);
long __mill_outcall_open(const char *path, long flags, long mode);
long __mill_outcall_close(long fd);
long __mill_outcall_seek(long fd, long offset, long whence);
long __mill_outcall_truncate(long fd, long size);
long __mill_outcall_unlink(const char *path);
long __mill_outcall_rename(const char *from, const char *to);
long __mill_outcall_mkdir(const char *path);
long __mill_outcall_rmdir(const char *path);
long __mill_outcall_tmpfile(void);
long __mill_outcall_clock(void);
long __mill_outcall_grow(long bytes);

struct host_file {
    enum : long { HOST_FILE, HOST_DIRECTORY, HOST_TERMINAL, HOST_OTHER } kind;
    long size, id;
};
long __mill_outcall_stat(const char *path, struct host_file *out);
long __mill_outcall_fstat(long fd, struct host_file *out);

static inline int fail(int error) {
    errno = error;
    return -1;
}

static inline void *fail_null(int error) {
    errno = error;
    return NULL;
}

// Turns an outcall's result into C's convention.
static inline long checked(long result) { return UNLIKELY(result < 0) ? fail(-result) : result; }

// The value of a digit in any base up to 36; 36 or more for anything else.
static inline unsigned digit_value(int c) {
    unsigned decimal = c - '0', letter = (c | 0x20) - 'a';
    return decimal < 10 ? decimal : letter < 26 ? letter + 10 : 36;
}

// Appends a digit to a number being read, noting when it no longer fits in 64 bits.
static inline uint64_t append_digit(uint64_t value, unsigned base, unsigned digit, bool *overflow) {
    if (UNLIKELY(value >> 58)) {
        uint64_t low = (value & UINT32_MAX) * base + digit;
        *overflow |= ((value >> 32) * base + (low >> 32)) >> 32 != 0;
    }
    return value * base + digit;
}

// The bits of a number that was read, held to the range of long or of unsigned long.
static inline uint64_t saturated(uint64_t magnitude, bool overflow, bool negative, bool is_signed) {
    uint64_t limit = is_signed ? (uint64_t)INT64_MAX + negative : UINT64_MAX;
    if (UNLIKELY(overflow || magnitude > limit)) {
        errno = ERANGE;
        return limit;
    }
    return negative ? -magnitude : magnitude;
}

static inline bool is_space(int c) { return c == ' ' || (unsigned)c - '\t' < 5; }

// Writes `value` so that it ends just before `end`, and returns its first digit.
char *__decimal_digits(char *end, uint64_t value);

void __sleep_for(uint64_t nanoseconds);

size_t __strnlen(const char *string, size_t limit);

// The name by which the host knows a file; see paths.c.
const char *__host_path(const char *path);

extern const char *__program_name;

// Set by stdio and by `signal`, so that a program that uses neither links neither.
extern int (*__flush_at_exit)(void);
extern int (*__raise_at_abort)(int signal);
