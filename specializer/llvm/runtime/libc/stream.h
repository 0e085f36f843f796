// The inside of a FILE.
//
// A stream is idle, reading or writing, and the pointers of the direction that it is not in are
// null. So `getc` and `putc` need one comparison to know that they can use the buffer.
//
// Every stream has a buffer. One that is line-buffered or unbuffered keeps `write_end` at the
// buffer's start between calls, which sends each call through `begin_write` and `end_write`.
#pragma once

#include "internal.h"

#include <stdio.h>
#include <string.h>

// The flags, the four cursors and the two indicators are where glibc has them, because its headers
// inline `getc_unlocked` and its kin.
struct _IO_FILE {
    int flags;
    int fd;
    unsigned char *read_next, *read_end;
    unsigned char *buffer; // with PUSHBACK spare bytes before it
    unsigned char *searched; // buffered output before this holds no newline
    unsigned char *write_next, *write_end;
    FILE *next_open;
};

enum {
    STREAM_READABLE = 0x1,
    STREAM_WRITABLE = 0x2,
    STREAM_APPENDS = 0x4,
    STREAM_ALLOCATED = 0x8,
    STREAM_AT_END = 0x10,
    STREAM_FAILED = 0x20,
    STREAM_LINE_BUFFERED = 0x40,
    STREAM_UNBUFFERED = 0x80,
    STREAM_MAY_BE_TERMINAL = 0x100, // asked at the first write
    STREAM_STRING = 0x200,          // of sprintf or sscanf: the cursors point into the caller's string
    STREAM_BUFFERING = STREAM_LINE_BUFFERED | STREAM_UNBUFFERED | STREAM_MAY_BE_TERMINAL,
};

enum { STREAM_CAPACITY = 4096, PUSHBACK = 8 };

// Every open stream but the standard three.
extern FILE *__open_streams;

bool __stream_begin_write(FILE *stream);
void __stream_end_write(FILE *stream);
// Takes bytes that do not fit in the buffer. Returns how many it took.
size_t __stream_spill(FILE *stream, const void *bytes, size_t size);
// Hands the buffered output to the host.
bool __stream_drain(FILE *stream);
// Makes the stream idle, with the host's position at the stream's.
bool __stream_settle(FILE *stream);

bool __stream_begin_read(FILE *stream);
// Reads past the buffer, which must be empty. Returns 0 at the end or on an error.
size_t __stream_fetch(FILE *stream, void *bytes, size_t size);
// Makes at least one byte ready at `read_next`, unless the input has ended.
bool __stream_refill(FILE *stream);

// Brackets `put_bytes`. Everything between the two leaves an unbuffered stream in one write.
static inline bool begin_write(FILE *stream) {
    return LIKELY(stream->write_next < stream->write_end) || __stream_begin_write(stream);
}

static inline void end_write(FILE *stream) {
    if (UNLIKELY(stream->flags & STREAM_BUFFERING))
        __stream_end_write(stream);
}

static inline size_t put_bytes(FILE *stream, const void *bytes, size_t size) {
    unsigned char *next = stream->write_next;
    if (UNLIKELY(size > (size_t)(stream->write_end - next)))
        return __stream_spill(stream, bytes, size);
    stream->write_next = next + size;
    memcpy(next, bytes, size);
    return size;
}

// The next byte, left unread, or EOF.
static inline int peek_byte(FILE *stream) {
    bool ready = LIKELY(stream->read_next < stream->read_end) || __stream_refill(stream);
    return ready ? *stream->read_next : EOF;
}

// Clears the error indicator for the length of one call, to learn whether that call fails.
static inline int suspend_failure(FILE *stream) {
    int earlier = stream->flags & STREAM_FAILED;
    stream->flags &= ~STREAM_FAILED;
    return earlier;
}

static inline bool resume_failure(FILE *stream, int earlier) {
    bool failed = stream->flags & STREAM_FAILED;
    stream->flags |= earlier;
    return failed;
}
