// The standard streams, and how a stream's buffer meets the host.
#include "stream.h"

#define STANDARD_STREAM(name, number, initial_flags)                              \
    static unsigned char name##_buffer[PUSHBACK + STREAM_CAPACITY];               \
    static FILE name##_stream = {                                                 \
        .flags = initial_flags, .fd = number, .buffer = name##_buffer + PUSHBACK, \
    };                                                                            \
    FILE *name = &name##_stream

STANDARD_STREAM(stdin, 0, STREAM_READABLE);
STANDARD_STREAM(stdout, 1, STREAM_WRITABLE | STREAM_MAY_BE_TERMINAL);
STANDARD_STREAM(stderr, 2, STREAM_WRITABLE | STREAM_UNBUFFERED);

FILE *__open_streams;

static bool mark_failed(FILE *stream, int error) {
    stream->flags |= STREAM_FAILED;
    errno = error;
    return false;
}

static size_t write_all(FILE *stream, const unsigned char *bytes, size_t size) {
    size_t done = 0;
    while (done < size) {
        long written = __mill_outcall_write(stream->fd, bytes + done, size - done);
        if (written <= 0) {
            mark_failed(stream, written ? -written : EIO);
            break;
        }
        done += written;
    }
    return done;
}

bool __stream_drain(FILE *stream) {
    size_t size = stream->write_next - stream->buffer;
    stream->write_next = stream->searched = stream->buffer;
    return write_all(stream, stream->buffer, size) == size;
}

bool __stream_settle(FILE *stream) {
    bool succeeded = !stream->write_next || __stream_drain(stream);
    stream->write_next = stream->write_end = NULL;
    // What was read ahead from a pipe cannot be given back, so it stays in the buffer.
    long unread = stream->read_end - stream->read_next;
    if (!unread || __mill_outcall_seek(stream->fd, -unread, SEEK_CUR) >= 0)
        stream->read_next = stream->read_end = NULL;
    return succeeded;
}

static int flush_all(void) {
    bool succeeded = true;
    for (FILE *stream = __open_streams; stream; stream = stream->next_open)
        if (stream->write_next)
            succeeded &= __stream_settle(stream);
    if (stdin_stream.write_next)
        succeeded &= __stream_settle(&stdin_stream);
    succeeded &= __stream_settle(&stdout_stream);
    succeeded &= __stream_settle(&stderr_stream);
    return succeeded ? 0 : EOF;
}

int fflush(FILE *stream) {
    if (!stream)
        return flush_all();
    return __stream_settle(stream) ? 0 : EOF;
}

bool __stream_begin_write(FILE *stream) {
    if (!stream->write_next) {
        if (!(stream->flags & STREAM_WRITABLE))
            return mark_failed(stream, EBADF);
        if (stream->flags & STREAM_MAY_BE_TERMINAL) {
            struct host_file file;
            stream->flags &= ~STREAM_MAY_BE_TERMINAL;
            if (__mill_outcall_fstat(stream->fd, &file) >= 0 && file.kind == HOST_TERMINAL)
                stream->flags |= STREAM_LINE_BUFFERED;
        }
        if (stream->read_next)
            __stream_settle(stream);
        stream->read_next = stream->read_end = NULL;
        stream->write_next = stream->searched = stream->buffer;
        __flush_at_exit = flush_all;
    }
    stream->write_end = stream->buffer + STREAM_CAPACITY;
    return true;
}

void __stream_end_write(FILE *stream) {
    if (stream->flags & STREAM_UNBUFFERED ||
        memchr(stream->searched, '\n', stream->write_next - stream->searched))
        __stream_drain(stream);
    stream->searched = stream->write_next;
    stream->write_end = stream->buffer;
}

size_t __stream_spill(FILE *stream, const void *bytes, size_t size) {
    if (stream->flags & STREAM_STRING) {
        memcpy(stream->write_next, bytes, stream->write_end - stream->write_next);
        stream->write_next = stream->write_end;
        return size;
    }
    if (!__stream_drain(stream))
        return 0;
    if (size >= STREAM_CAPACITY)
        return write_all(stream, bytes, size);
    memcpy(stream->buffer, bytes, size);
    stream->write_next += size;
    return size;
}

bool __stream_begin_read(FILE *stream) {
    if (stream->read_next)
        return true;
    if (!(stream->flags & STREAM_READABLE))
        return mark_failed(stream, EBADF);
    if (!__stream_settle(stream))
        return false;
    stream->read_next = stream->read_end = stream->buffer;
    return true;
}

size_t __stream_fetch(FILE *stream, void *bytes, size_t size) {
    if (!__stream_begin_read(stream) || stream->flags & STREAM_AT_END)
        return 0;
    // A prompt has to be seen before its answer is awaited.
    if (stream->fd == 0 && stdout_stream.flags & STREAM_LINE_BUFFERED && stdout_stream.write_next)
        __stream_drain(&stdout_stream);
    long received = __mill_outcall_read(stream->fd, bytes, size);
    if (received < 0)
        return mark_failed(stream, -received);
    if (received == 0)
        stream->flags |= STREAM_AT_END;
    return received;
}

bool __stream_refill(FILE *stream) {
    if (stream->flags & STREAM_STRING) {
        // A piece at a time: measuring all of a long string would make a loop of sscanf quadratic.
        stream->read_end += __strnlen((char *)stream->read_end, 32);
    } else {
        size_t wanted = stream->flags & STREAM_UNBUFFERED ? 1 : STREAM_CAPACITY;
        size_t received = __stream_fetch(stream, stream->buffer, wanted);
        if (!received)
            return false;
        stream->read_next = stream->buffer;
        stream->read_end = stream->buffer + received;
    }
    return stream->read_next < stream->read_end;
}

// The stream keeps its own buffer, as C allows.
int setvbuf(FILE *stream, char *buffer, int mode, size_t size) {
    if (mode != _IOFBF && mode != _IOLBF && mode != _IONBF)
        return fail(EINVAL);
    __stream_settle(stream);
    stream->flags &= ~STREAM_BUFFERING;
    stream->flags |= mode == _IOLBF ? STREAM_LINE_BUFFERED : mode == _IONBF ? STREAM_UNBUFFERED : 0;
    return 0;
}

void setbuf(FILE *stream, char *buffer) { setvbuf(stream, buffer, buffer ? _IOFBF : _IONBF, BUFSIZ); }
void setlinebuf(FILE *stream) { setvbuf(stream, NULL, _IOLBF, 0); }

int feof(FILE *stream) { return (stream->flags & STREAM_AT_END) != 0; }
int ferror(FILE *stream) { return (stream->flags & STREAM_FAILED) != 0; }
void clearerr(FILE *stream) { stream->flags &= ~(STREAM_AT_END | STREAM_FAILED); }
int fileno(FILE *stream) { return stream->fd < 0 ? fail(EBADF) : stream->fd; }

// With one thread, a stream is always the caller's.
void flockfile(FILE *stream) {}
void funlockfile(FILE *stream) {}
