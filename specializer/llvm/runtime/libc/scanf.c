// The scanf family.
#include "format.h"

#include <stdlib.h>

// The input, seen through the width of the field being read.
struct scanner {
    FILE *stream;
    long consumed;
    long field_end; // the value of `consumed` at which the field is full
};

// Characters gathered for `strtod`, or for a `%m` conversion.
struct text {
    char *bytes;
    size_t length, capacity;
    bool lost_some;
    char short_text[64];
};

enum outcome { MATCHED, MISMATCHED, INPUT_ENDED };

static inline int peek(const struct scanner *in) {
    return in->consumed == in->field_end ? EOF : peek_byte(in->stream);
}

static inline int advance(struct scanner *in) {
    in->consumed++;
    return *in->stream->read_next++;
}

static void skip_spaces(struct scanner *in) {
    while (is_space(peek_byte(in->stream)))
        advance(in);
}

static void begin_text(struct text *text) {
    text->bytes = text->short_text;
    text->length = 0;
    text->capacity = sizeof text->short_text;
    text->lost_some = false;
}

static void end_text(struct text *text) {
    if (text->bytes != text->short_text)
        free(text->bytes);
}

NOINLINE static bool enlarge(struct text *text) {
    char *larger = malloc(2 * text->capacity);
    if (!larger) {
        text->lost_some = true;
        return false;
    }
    memcpy(larger, text->bytes, text->length);
    end_text(text);
    text->bytes = larger;
    text->capacity *= 2;
    return true;
}

static void append(struct text *text, char c) {
    if (text->length < text->capacity || enlarge(text))
        text->bytes[text->length++] = c;
}

static bool scan_integer(struct scanner *in, unsigned base, bool is_signed, uint64_t *result) {
    int c = peek(in);
    bool negative = c == '-', any = false, overflow = false;
    if (negative || c == '+')
        advance(in);
    if ((base == 0 || base == 16) && peek(in) == '0') {
        advance(in);
        any = true;
        if ((peek(in) | 0x20) == 'x') {
            advance(in);
            base = 16;
        }
    }
    base = base ? base : any ? 8 : 10;
    uint64_t value = 0;
    for (unsigned digit; (digit = digit_value(peek(in))) < base; any = true) {
        value = append_digit(value, base, digit, &overflow);
        advance(in);
    }
    *result = saturated(value, overflow, negative, is_signed);
    return any;
}

// Moves the next character to `text` if it is `wanted`, which is a lower-case letter or a symbol.
static bool accept(struct scanner *in, struct text *text, char wanted) {
    int c = peek(in);
    if ((wanted >= 'a' ? c | 0x20 : c) != wanted)
        return false;
    append(text, advance(in));
    return true;
}

static bool accept_word(struct scanner *in, struct text *text, const char *letters) {
    while (*letters && accept(in, text, *letters))
        letters++;
    return !*letters;
}

static void accept_sign(struct scanner *in, struct text *text) {
    if (!accept(in, text, '-'))
        accept(in, text, '+');
}

static bool accept_digits(struct scanner *in, struct text *text, unsigned base) {
    long start = in->consumed;
    while (digit_value(peek(in)) < base)
        append(text, advance(in));
    return in->consumed != start;
}

static bool gather_float(struct scanner *in, struct text *text) {
    accept_sign(in, text);
    if (accept(in, text, 'i'))
        return accept_word(in, text, "nf") && (!accept(in, text, 'i') || accept_word(in, text, "nity"));
    if (accept(in, text, 'n'))
        return accept_word(in, text, "an");
    bool any = accept(in, text, '0');
    bool hexadecimal = any && accept(in, text, 'x');
    unsigned base = hexadecimal ? 16 : 10;
    any = accept_digits(in, text, base) || (any && !hexadecimal);
    if (accept(in, text, '.'))
        any |= accept_digits(in, text, base);
    if (any && accept(in, text, hexadecimal ? 'p' : 'e')) {
        accept_sign(in, text);
        accept_digits(in, text, 10);
    }
    return any;
}

static bool scan_float(struct scanner *in, void *target, int size) {
    struct text text;
    begin_text(&text);
    bool matched = gather_float(in, &text);
    append(&text, 0);
    matched &= !text.lost_some;
    if (matched && target) {
        if (size == 16)
            *(long double *)target = strtold(text.bytes, NULL);
        else if (size == 8)
            *(double *)target = strtod(text.bytes, NULL);
        else
            *(float *)target = strtof(text.bytes, NULL);
    }
    end_text(&text);
    return matched;
}

// Reads what follows `%[` into a bit for each byte. Returns false if the `]` is missing.
static bool parse_set(const char **format, uint64_t set[4]) {
    const unsigned char *at = (const unsigned char *)*format;
    bool inverted = *at == '^';
    at += inverted;
    do {
        unsigned first = *at, last = first;
        if (!first)
            return false;
        if (at[1] == '-' && at[2] != ']' && at[2] >= first)
            last = *(at += 2);
        for (; first <= last; first++)
            set[first >> 6] |= 1ul << (first & 63);
    } while (*++at != ']');
    for (int i = 0; i < 4; i++)
        set[i] ^= -(uint64_t)inverted;
    *format = (const char *)at + 1;
    return true;
}

struct characters {
    uint64_t set[4];
    bool terminated, wide;
};

static inline bool next_is_in(const struct scanner *in, const struct characters *wanted) {
    int c = peek(in);
    return c != EOF && wanted->set[c >> 6] >> (c & 63) & 1;
}

static void store_character(void *target, long index, bool wide, int c) {
    if (target && wide)
        ((wchar_t *)target)[index] = c;
    else if (target)
        ((char *)target)[index] = c;
}

static bool scan_characters(struct scanner *in, const struct characters *wanted, void *target) {
    long count = 0;
    while (next_is_in(in, wanted))
        store_character(target, count++, wanted->wide, advance(in));
    if (count && wanted->terminated)
        store_character(target, count, wanted->wide, 0);
    return count;
}

static bool scan_allocated(struct scanner *in, const struct characters *wanted, void **result) {
    struct text text;
    begin_text(&text);
    while (next_is_in(in, wanted))
        append(&text, advance(in));
    void *copy = NULL;
    if (text.length && !text.lost_some)
        copy = calloc(text.length + 1, wanted->wide ? sizeof(wchar_t) : 1);
    for (size_t i = 0; i < text.length; i++)
        store_character(copy, i, wanted->wide, (unsigned char)text.bytes[i]);
    end_text(&text);
    return (*result = copy);
}

// Carries out the conversion after a `%` and its `*`. A null `target` discards the value.
static enum outcome convert(struct scanner *in, const char **format, void *target) {
    long width = parse_count(format);
    bool allocates = **format == 'm';
    *format += allocates;
    int size = parse_length(format);
    char letter = *(*format)++;
    if (letter == 'n') {
        if (target)
            store_integer(target, size, in->consumed);
        return MATCHED;
    }
    if (letter != 'c' && letter != '[')
        skip_spaces(in);
    if (peek_byte(in->stream) == EOF)
        return letter ? INPUT_ENDED : MISMATCHED;
    in->field_end = width ? in->consumed + width : letter == 'c' ? in->consumed + 1 : -1;

    if (letter == 's' || letter == 'c' || letter == '[') {
        struct characters wanted = {.terminated = letter != 'c', .wide = size == 8};
        if (letter != '[') {
            const uint64_t spaces = 1ul << ' ' | 0x1ful << '\t';
            wanted.set[0] = letter == 's' ? ~spaces : ~0ul;
            wanted.set[1] = wanted.set[2] = wanted.set[3] = ~0ul;
        } else if (!parse_set(format, wanted.set)) {
            return MISMATCHED;
        }
        bool matched = allocates && target ? scan_allocated(in, &wanted, target)
                                           : scan_characters(in, &wanted, target);
        return matched ? MATCHED : MISMATCHED;
    }

    unsigned base;
    switch (letter | 0x20) {
    case 'a':
    case 'e':
    case 'f':
    case 'g':
        return scan_float(in, target, size) ? MATCHED : MISMATCHED;
    case 'i':
        base = 0;
        break;
    case 'o':
        base = 8;
        break;
    case 'd':
    case 'u':
        base = 10;
        break;
    case 'p':
        size = sizeof(void *);
        __attribute__((fallthrough));
    case 'x':
        base = 16;
        break;
    default:
        return MISMATCHED;
    }
    uint64_t value;
    if (!scan_integer(in, base, letter == 'd' || letter == 'i', &value))
        return MISMATCHED;
    if (target)
        store_integer(target, size, value);
    return MATCHED;
}

static enum outcome match_literal(struct scanner *in, unsigned char wanted) {
    int c = peek_byte(in->stream);
    if (c != wanted)
        return c == EOF ? INPUT_ENDED : MISMATCHED;
    advance(in);
    return MATCHED;
}

int vfscanf(FILE *stream, const char *format, va_list list) {
    struct scanner in = {.stream = stream};
    enum outcome outcome = MATCHED;
    int assigned = 0;
    while (outcome == MATCHED && *format) {
        char c = *format++;
        if (is_space(c)) {
            skip_spaces(&in);
        } else if (c != '%') {
            outcome = match_literal(&in, c);
        } else if (*format == '%') {
            skip_spaces(&in);
            outcome = match_literal(&in, *format++);
        } else {
            bool discards = *format == '*';
            format += discards;
            outcome = convert(&in, &format, discards ? NULL : va_arg(list, void *));
            assigned += outcome == MATCHED && !discards && format[-1] != 'n';
        }
    }
    return outcome == INPUT_ENDED && !assigned ? EOF : assigned;
}

int vsscanf(const char *string, const char *format, va_list list) {
    FILE stream;
    stream.flags = STREAM_STRING;
    stream.read_next = stream.read_end = (unsigned char *)string;
    return vfscanf(&stream, format, list);
}

int vscanf(const char *format, va_list list) { return vfscanf(stdin, format, list); }
int scanf(const char *format, ...) { RETURN_WITH_LIST(vfscanf(stdin, format, list)); }
int fscanf(FILE *stream, const char *format, ...) { RETURN_WITH_LIST(vfscanf(stream, format, list)); }
int sscanf(const char *string, const char *format, ...) { RETURN_WITH_LIST(vsscanf(string, format, list)); }
