// Unformatted output.
#include "stream.h"

// Returns how many bytes were taken.
static size_t write_bytes(FILE *stream, const void *bytes, size_t size) {
    if (!begin_write(stream))
        return 0;
    size_t taken = put_bytes(stream, bytes, size);
    if (LIKELY(!(stream->flags & STREAM_BUFFERING)))
        return taken;
    int earlier = suspend_failure(stream);
    __stream_end_write(stream);
    return resume_failure(stream, earlier) ? 0 : taken;
}

// The slow half of `putc`, under the name that glibc's inline functions call.
NOINLINE int __overflow(FILE *stream, int c) {
    unsigned char byte = c;
    return write_bytes(stream, &byte, 1) ? byte : EOF;
}

static inline int put_byte(int c, FILE *stream) {
    unsigned char *next = stream->write_next;
    if (UNLIKELY(next >= stream->write_end))
        return __overflow(stream, c);
    stream->write_next = next + 1;
    return *next = c;
}

int fputc(int c, FILE *stream) { return put_byte(c, stream); }
int putc(int c, FILE *stream) { return put_byte(c, stream); }
int putchar(int c) { return put_byte(c, stdout); }

size_t fwrite(const void *items, size_t size, size_t count, FILE *stream) {
    size_t bytes = size * count;
    if (!bytes)
        return 0;
    size_t taken = write_bytes(stream, items, bytes);
    return LIKELY(taken == bytes) ? count : taken / size;
}

int fputs(const char *string, FILE *stream) {
    size_t length = strlen(string);
    return write_bytes(stream, string, length) == length ? 1 : EOF;
}

int puts(const char *string) {
    FILE *stream = stdout;
    size_t length = strlen(string);
    if (!begin_write(stream))
        return EOF;
    bool complete = put_bytes(stream, string, length) == length;
    if (LIKELY(!(stream->flags & STREAM_BUFFERING)))
        complete &= put_byte('\n', stream) != EOF;
    else
        complete &= write_bytes(stream, "\n", 1) == 1;
    return complete ? (int)MIN(length + 1, INT32_MAX) : EOF;
}

int putc_unlocked(int c, FILE *stream) { return put_byte(c, stream); }
int putchar_unlocked(int c) { return put_byte(c, stdout); }
int fputs_unlocked(const char *string, FILE *stream) { return fputs(string, stream); }

size_t fwrite_unlocked(const void *items, size_t size, size_t count, FILE *stream) {
    return fwrite(items, size, count, stream);
}
