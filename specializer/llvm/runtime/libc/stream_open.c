// Opening, closing and positioning streams.
#include "stream.h"

#include <fcntl.h>
#include <stdlib.h>

// The flags of `open` for a mode of `fopen`, or -1.
static int parse_mode(const char *mode) {
    int access = strchr(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    int creation = strchr(mode, 'x') ? O_CREAT | O_EXCL : O_CREAT;
    switch (*mode) {
    case 'r':
        return access;
    case 'w':
        return access | creation | O_TRUNC;
    case 'a':
        return access | creation | O_APPEND;
    default:
        return fail(EINVAL);
    }
}

static void attach(FILE *stream, int fd, int open_flags) {
    int access = open_flags & O_ACCMODE;
    stream->fd = fd;
    stream->flags &= STREAM_ALLOCATED;
    stream->flags |=
        (access != O_WRONLY ? STREAM_READABLE : 0) | (open_flags & O_APPEND ? STREAM_APPENDS : 0);
    stream->flags |= access != O_RDONLY ? STREAM_WRITABLE | STREAM_MAY_BE_TERMINAL : 0;
    if (open_flags & O_APPEND && access == O_WRONLY)
        __mill_outcall_seek(fd, 0, SEEK_END);
}

static FILE *new_stream(int fd, int open_flags) {
    FILE *stream = malloc(sizeof *stream + PUSHBACK + STREAM_CAPACITY);
    if (!stream)
        return NULL;
    *stream = (FILE){
        .flags = STREAM_ALLOCATED,
        .buffer = (unsigned char *)(stream + 1) + PUSHBACK,
        .next_open = __open_streams,
    };
    attach(stream, fd, open_flags);
    return __open_streams = stream;
}

// Like `new_stream`, for a descriptor that nobody else could close; `fd` may be a failure.
static FILE *new_owning_stream(int fd, int open_flags) {
    if (fd < 0)
        return NULL;
    FILE *stream = new_stream(fd, open_flags);
    if (!stream)
        __mill_outcall_close(fd);
    return stream;
}

static int open_file(const char *path, int flags) {
    return flags < 0 ? -1 : checked(__mill_outcall_open(__host_path(path), flags, 0666));
}

FILE *fopen(const char *path, const char *mode) {
    int flags = parse_mode(mode);
    return new_owning_stream(open_file(path, flags), flags);
}

FILE *tmpfile(void) { return new_owning_stream(checked(__mill_outcall_tmpfile()), O_RDWR); }

FILE *fdopen(int fd, const char *mode) {
    struct host_file file;
    int flags = parse_mode(mode);
    return flags < 0 || checked(__mill_outcall_fstat(fd, &file)) < 0 ? NULL : new_stream(fd, flags);
}

static bool detach(FILE *stream) {
    bool succeeded = __stream_settle(stream);
    succeeded &= checked(__mill_outcall_close(stream->fd)) >= 0;
    stream->read_next = stream->read_end = NULL;
    stream->flags &= STREAM_ALLOCATED;
    stream->fd = -1;
    return succeeded;
}

FILE *freopen(const char *path, const char *mode, FILE *stream) {
    int flags = parse_mode(mode);
    if (!path) // a change of mode: text and binary are the same, and access cannot change
        return flags >= 0 && __stream_settle(stream) ? stream : NULL;
    detach(stream);
    int fd = open_file(path, flags);
    if (fd < 0)
        return NULL;
    attach(stream, fd, flags);
    return stream;
}

int fclose(FILE *stream) {
    bool succeeded = detach(stream);
    if (stream->flags & STREAM_ALLOCATED) {
        FILE **link = &__open_streams;
        while (*link != stream)
            link = &(*link)->next_open;
        *link = stream->next_open;
        free(stream);
    }
    return succeeded ? 0 : EOF;
}

int fseek(FILE *stream, long offset, int whence) {
    if (whence == SEEK_CUR)
        offset -= stream->read_end - stream->read_next;
    if (stream->write_next && !__stream_settle(stream))
        return -1;
    if (checked(__mill_outcall_seek(stream->fd, offset, whence)) < 0)
        return -1;
    stream->read_next = stream->read_end = NULL;
    stream->flags &= ~STREAM_AT_END;
    return 0;
}

long ftell(FILE *stream) {
    long unwritten = stream->write_next ? stream->write_next - stream->buffer : 0;
    int whence = unwritten && stream->flags & STREAM_APPENDS ? SEEK_END : SEEK_CUR;
    long position = checked(__mill_outcall_seek(stream->fd, 0, whence));
    return position < 0 ? -1 : position + unwritten - (stream->read_end - stream->read_next);
}

void rewind(FILE *stream) {
    fseek(stream, 0, SEEK_SET);
    clearerr(stream);
}

int fgetpos(FILE *stream, fpos_t *position) { return (position->__offset = ftell(stream)) < 0 ? -1 : 0; }
int fsetpos(FILE *stream, const fpos_t *position) { return fseek(stream, position->__offset, SEEK_SET); }
int fseeko(FILE *stream, off_t offset, int whence) { return fseek(stream, offset, whence); }
off_t ftello(FILE *stream) { return ftell(stream); }
