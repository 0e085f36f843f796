// The interpreter of printf's formats. Floats are in format_float.c.
#include "format.h"

#include <wchar.h>

void __put_repeated(FILE *stream, char c, long count) {
    long room = stream->write_end - stream->write_next;
    if (count <= room || stream->flags & STREAM_STRING) {
        count = MIN(count, room);
        memset(stream->write_next, c, count);
        stream->write_next += count;
        return;
    }
    char run[64];
    memset(run, c, sizeof run);
    for (; count > 0; count -= sizeof run)
        put_bytes(stream, run, MIN((size_t)count, sizeof run));
}

long __open_field(FILE *stream, const struct conversion *conversion, const char *prefix,
                  int prefix_length, long length) {
    unsigned padding_flags = conversion->flags & (FLAG('-') | FLAG('0'));
    length += prefix_length;
    if (!padding_flags)
        put_repeated(stream, ' ', conversion->width - length);
    if (prefix_length)
        put_bytes(stream, prefix, prefix_length);
    if (padding_flags == FLAG('0'))
        put_repeated(stream, '0', conversion->width - length);
    return length;
}

static long format_text(FILE *stream, struct conversion *conversion, const char *text, long length) {
    conversion->flags &= ~FLAG('0');
    if (conversion->width > length)
        __open_field(stream, conversion, "", 0, length);
    put_bytes(stream, text, length);
    return close_field(stream, conversion, length);
}

static long format_string(FILE *stream, struct conversion *conversion, const char *string) {
    long limit = conversion->precision;
    if (!string)
        string = limit < 0 || limit >= 6 ? "(null)" : "";
    long length = limit < 0 ? strlen(string) : __strnlen(string, limit);
    return format_text(stream, conversion, string, length);
}

// Returns -1 if a character has no narrow form.
NOINLINE static long format_wide(FILE *stream, struct conversion *conversion, const wchar_t *string) {
    if (!string)
        return format_string(stream, conversion, NULL);
    long length = 0;
    for (; length != conversion->precision && string[length]; length++)
        if (wctob(string[length]) == EOF)
            return fail(EILSEQ);
    conversion->flags &= ~FLAG('0');
    __open_field(stream, conversion, "", 0, length);
    for (long i = 0; i < length; i++)
        put_repeated(stream, string[i], 1);
    return close_field(stream, conversion, length);
}

static long format_integer(FILE *stream, struct conversion *conversion, uint64_t value) {
    char digits[64], *end = digits + sizeof digits, *first = end;
    char prefix[2] = {'0', conversion->letter};
    int prefix_length = 0;
    bool alternate = conversion->flags & FLAG('#');
    long least_digits = conversion->precision;
    if (least_digits < 0)
        least_digits = 1;
    else
        conversion->flags &= ~FLAG('0');

    if (conversion->letter == 'd' || conversion->letter == 'u') {
        if (conversion->letter == 'd') {
            bool negative = (int64_t)value < 0;
            prefix_length = sign_prefix(prefix, conversion->flags, negative);
            value = negative ? -value : value;
        }
        if (value || least_digits)
            first = __decimal_digits(end, value);
    } else {
        char base = conversion->letter | 0x20;
        int shift = base == 'x' ? 4 : base == 'o' ? 3 : 1;
        int ten = conversion->letter == 'X' ? 'A' : 'a';
        if (alternate && value && base != 'o')
            prefix_length = 2;
        for (; value; value >>= shift) {
            int digit = value & ((1 << shift) - 1);
            *--first = digit < 10 ? '0' + digit : ten + digit - 10;
        }
        if (alternate && base == 'o')
            *--first = '0';
    }

    long length = MAX(end - first, least_digits);
    long field = length;
    if (prefix_length || conversion->width > length)
        field = __open_field(stream, conversion, prefix, prefix_length, length);
    put_repeated(stream, '0', length - (end - first));
    put_bytes(stream, first, end - first);
    return close_field(stream, conversion, field);
}

static unsigned parse_flags(const char **format) {
    const unsigned all = FLAG(' ') | FLAG('#') | FLAG('\'') | FLAG('+') | FLAG('-') | FLAG('0');
    unsigned flags = 0;
    for (unsigned bit; (bit = **format - ' ') < 32 && all >> bit & 1; ++*format)
        flags |= 1u << bit;
    return flags;
}

#define NEXT(type) va_arg(arguments, type)
#define NEXT_INT() (layout == X86_ARGUMENTS ? (int)NEXT(long) : NEXT(int))
#define BITS(type, value) __builtin_bit_cast(type, value)

long __format(FILE *stream, const char *format, va_list arguments, enum argument_layout layout) {
    long total = 0;
    for (;;) {
        const char *start = format;
        while (*format && *format != '%')
            format++;
        if (format != start) {
            put_bytes(stream, start, format - start);
            total += format - start;
        }
        if (!*format)
            return total;
        start = format++;

        struct conversion conversion = {.precision = -1};
        // Flags, widths and precisions all come before the letters in ASCII.
        if (*format < 'A') {
            conversion.flags = parse_flags(&format);
            if (*format == '*') {
                long width = NEXT_INT();
                conversion.flags |= width < 0 ? FLAG('-') : 0;
                conversion.width = width < 0 ? -width : width;
                format++;
            } else {
                conversion.width = parse_count(&format);
            }
            if (format[0] == '.' && format[1] == '*') {
                conversion.precision = NEXT_INT();
                format += 2;
            } else if (*format == '.') {
                format++;
                conversion.precision = parse_count(&format);
            }
            if (conversion.width > INT32_MAX || conversion.precision > INT32_MAX)
                return fail(EOVERFLOW);
        }
        int size = parse_length(&format);
        int unused_bits = size < 8 ? 64 - 8 * size : 0;

        long length;
        switch (conversion.letter = *format++) {
        case 'd':
        case 'i': {
            uint64_t value = size < 8 ? NEXT_INT() : NEXT(long);
            conversion.letter = 'd';
            value = (int64_t)(value << unused_bits) >> unused_bits;
            length = format_integer(stream, &conversion, value);
            break;
        }
        case 'u':
        case 'x':
        case 'X':
        case 'o':
        case 'b':
        case 'B': {
            uint64_t value = size < 8 ? NEXT_INT() : NEXT(long);
            length = format_integer(stream, &conversion, value << unused_bits >> unused_bits);
            break;
        }
        case 'p': {
            uintptr_t address = (uintptr_t)NEXT(void *);
            conversion.letter = 'x';
            conversion.flags |= FLAG('#');
            length = address ? format_integer(stream, &conversion, address)
                             : format_text(stream, &conversion, "(nil)", 5);
            break;
        }
        case 's':
            length = size == 8 ? format_wide(stream, &conversion, NEXT(wchar_t *))
                               : format_string(stream, &conversion, NEXT(char *));
            break;
        case 'c': {
            int code = NEXT_INT();
            char c = code;
            length = size == 8 && wctob(code) == EOF ? fail(EILSEQ)
                                                     : format_text(stream, &conversion, &c, 1);
            break;
        }
        case 'a':
        case 'A':
        case 'e':
        case 'E':
        case 'f':
        case 'F':
        case 'g':
        case 'G':
            if (size == 16)
                length = __format_long_double(stream, &conversion, BITS(uint128, NEXT(long double)));
            else
                length = __format_double(stream, &conversion, BITS(uint64_t, NEXT(double)));
            break;
        case 'n':
            store_integer(NEXT(void *), size, total);
            length = 0;
            break;
        case '%':
            put_repeated(stream, '%', length = 1);
            break;
        case 0:
            return fail(EINVAL);
        default: // shown as it was written, which makes the mistake easy to find
            put_bytes(stream, start, length = format - start);
        }
        if (length < 0)
            return -1;
        total += length;
    }
}
