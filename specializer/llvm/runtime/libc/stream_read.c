// Unformatted input.
#include "stream.h"

#include <stdlib.h>

// The slow half of `getc`, under the name that glibc's inline functions call.
NOINLINE int __uflow(FILE *stream) { return __stream_refill(stream) ? *stream->read_next++ : EOF; }

static inline int get_byte(FILE *stream) {
    return LIKELY(stream->read_next < stream->read_end) ? *stream->read_next++ : __uflow(stream);
}

int fgetc(FILE *stream) { return get_byte(stream); }
int getc(FILE *stream) { return get_byte(stream); }
int getchar(void) { return get_byte(stdin); }

int ungetc(int c, FILE *stream) {
    if (c == EOF || !__stream_begin_read(stream) || stream->read_next == stream->buffer - PUSHBACK)
        return EOF;
    stream->flags &= ~STREAM_AT_END;
    return *--stream->read_next = c;
}

static size_t buffered(const FILE *stream) { return stream->read_end - stream->read_next; }

static size_t take(FILE *stream, char *target, size_t size) {
    const unsigned char *next = stream->read_next;
    stream->read_next += size;
    memcpy(target, next, size);
    return size;
}

size_t fread(void *items, size_t size, size_t count, FILE *stream) {
    char *target = items;
    size_t bytes = size * count, done = 0;
    if (!bytes)
        return 0;
    while (done < bytes) {
        size_t left = bytes - done;
        if (buffered(stream)) {
            done += take(stream, target + done, MIN(left, buffered(stream)));
        } else if (left >= STREAM_CAPACITY || stream->flags & STREAM_UNBUFFERED) {
            size_t received = __stream_fetch(stream, target + done, left);
            if (!received)
                break;
            done += received;
        } else if (!__stream_refill(stream)) {
            break;
        }
    }
    return done == bytes ? count : size == 1 || !done ? done : done / size;
}

// How many buffered bytes, at most `limit`, go up to and include the next `delimiter`.
static size_t buffered_through(const FILE *stream, int delimiter, size_t limit) {
    size_t size = MIN(buffered(stream), limit);
    const unsigned char *found = memchr(stream->read_next, delimiter, size);
    return found ? (size_t)(found - stream->read_next) + 1 : size;
}

char *fgets(char *line, int size, FILE *stream) {
    if (size <= 0)
        return NULL;
    size_t length = 0, limit = size - 1;
    while (length < limit) {
        if (peek_byte(stream) == EOF) {
            if (!length || !feof(stream))
                return NULL;
            break;
        }
        length += take(stream, line + length, buffered_through(stream, '\n', limit - length));
        if (line[length - 1] == '\n')
            break;
    }
    line[length] = 0;
    return line;
}

char *gets(char *line) {
    if (!fgets(line, INT32_MAX, stdin))
        return NULL;
    line[strcspn(line, "\n")] = 0;
    return line;
}

// glibc's inline `getline` calls it by this name.
ssize_t __getdelim(char **line, size_t *capacity, int delimiter, FILE *stream) {
    if (!line || !capacity)
        return fail(EINVAL);
    size_t length = 0;
    while (peek_byte(stream) != EOF) {
        size_t size = buffered_through(stream, delimiter, SIZE_MAX);
        if (!*line || length + size >= *capacity) {
            size_t larger = MAX(2 * (length + size), 120);
            char *moved = realloc(*line, larger);
            if (!moved)
                return -1;
            *line = moved;
            *capacity = larger;
        }
        length += take(stream, *line + length, size);
        (*line)[length] = 0;
        if ((*line)[length - 1] == (char)delimiter)
            break;
    }
    return length ? (ssize_t)length : -1;
}

ssize_t getdelim(char **line, size_t *capacity, int delimiter, FILE *stream) {
    return __getdelim(line, capacity, delimiter, stream);
}

ssize_t getline(char **line, size_t *capacity, FILE *stream) {
    return __getdelim(line, capacity, '\n', stream);
}

int getc_unlocked(FILE *stream) { return get_byte(stream); }
int getchar_unlocked(void) { return get_byte(stdin); }
char *fgets_unlocked(char *line, int size, FILE *stream) { return fgets(line, size, stream); }

size_t fread_unlocked(void *items, size_t size, size_t count, FILE *stream) {
    return fread(items, size, count, stream);
}
