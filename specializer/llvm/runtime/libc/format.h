// What the files of printf and scanf share.
#pragma once

#include "stream.h"

#include <stdarg.h>

// The body of a variadic function whose last parameter is `format`; `call` uses `list`.
#define RETURN_WITH_LIST(call) \
    va_list list;              \
    va_start(list, format);    \
    int returned = call;       \
    va_end(list);              \
    return returned

// The size of the object that a length modifier names. `L` is the only one of 16 bytes.
static inline int parse_length(const char **format) {
    const char *at = *format;
    switch (*at) {
    case 'h':
        *format += at[1] == 'h' ? 2 : 1;
        return at[1] == 'h' ? 1 : 2;
    case 'l':
        *format += at[1] == 'l' ? 2 : 1;
        return 8;
    case 'j':
    case 'q':
    case 't':
    case 'z':
        *format += 1;
        return 8;
    case 'L':
        *format += 1;
        return 16;
    default:
        return 4;
    }
}

// A width or a precision. It stops growing once it is past any int.
static inline long parse_count(const char **format) {
    long count = 0;
    for (unsigned digit; (digit = **format - '0') < 10; ++*format)
        count = count > INT32_MAX ? count : count * 10 + digit;
    return count;
}

static inline void store_integer(void *target, int size, uint64_t value) {
    switch (size) {
    case 1:
        *(uint8_t *)target = value;
        break;
    case 2:
        *(uint16_t *)target = value;
        break;
    case 4:
        *(half_word *)target = value;
        break;
    default:
        *(word *)target = value;
    }
}

// The flags of a conversion, each at the bit that its character has when counted from the space.
#define FLAG(character) (1u << ((character) - ' '))

struct conversion {
    unsigned flags;
    char letter;
    long width;
    long precision; // negative if there is none
};

// An int takes four bytes of a Mill's variable arguments, and eight of those laid out for x86-64.
enum argument_layout { MILL_ARGUMENTS, X86_ARGUMENTS };

int __print_to_stream(FILE *, const char *format, va_list, enum argument_layout);
int __print_to_string(char *, size_t size, const char *format, va_list, enum argument_layout);
int __print_to_heap(char **, const char *format, va_list, enum argument_layout);
int __print_to_fd(int fd, const char *format, va_list, enum argument_layout);

// These return the number of characters that they produced. The stream is between `begin_write`
// and `end_write`.
long __format(FILE *, const char *format, va_list, enum argument_layout);
long __format_double(FILE *, const struct conversion *, uint64_t bits);
long __format_long_double(FILE *, const struct conversion *, uint128 bits);

void __put_repeated(FILE *, char c, long count);

static inline void put_repeated(FILE *stream, char c, long count) {
    if (count > 0)
        __put_repeated(stream, c, count);
}

// Writes what goes before a field's `length` characters: padding, and a sign or base prefix.
// Returns the length with the prefix, for `close_field`, which returns that of the whole field.
long __open_field(FILE *, const struct conversion *, const char *prefix, int prefix_length, long length);

static inline long close_field(FILE *stream, const struct conversion *conversion, long length) {
    if (conversion->flags & FLAG('-'))
        put_repeated(stream, ' ', conversion->width - length);
    return MAX(length, conversion->width);
}

// Puts the sign, if one is wanted, at `prefix`. Returns its length.
static inline int sign_prefix(char *prefix, unsigned flags, bool negative) {
    *prefix = negative ? '-' : flags & FLAG('+') ? '+' : ' ';
    return negative || flags & (FLAG('+') | FLAG(' '));
}
