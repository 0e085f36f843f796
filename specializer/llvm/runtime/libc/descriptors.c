// POSIX calls on open files.
#include "internal.h"

#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

ssize_t read(int fd, void *buffer, size_t size) { return checked(__mill_outcall_read(fd, buffer, size)); }

ssize_t write(int fd, const void *buffer, size_t size) {
    return checked(__mill_outcall_write(fd, buffer, size));
}

off_t lseek(int fd, off_t offset, int whence) { return checked(__mill_outcall_seek(fd, offset, whence)); }
int close(int fd) { return checked(__mill_outcall_close(fd)); }
int ftruncate(int fd, off_t size) { return checked(__mill_outcall_truncate(fd, size)); }

enum direction { READING, WRITING };

static long transfer(enum direction direction, int fd, void *buffer, size_t size) {
    return direction == READING ? __mill_outcall_read(fd, buffer, size)
                                : __mill_outcall_write(fd, buffer, size);
}

static ssize_t transfer_at(enum direction direction, int fd, void *buffer, size_t size, off_t offset) {
    long position = __mill_outcall_seek(fd, 0, SEEK_CUR);
    long result = position < 0 ? position : __mill_outcall_seek(fd, offset, SEEK_SET);
    if (result >= 0) {
        result = transfer(direction, fd, buffer, size);
        __mill_outcall_seek(fd, position, SEEK_SET);
    }
    return checked(result);
}

static ssize_t transfer_pieces(enum direction direction, int fd, const struct iovec *pieces, int count) {
    ssize_t total = 0;
    for (int i = 0; i < count; i++) {
        long done = pieces[i].iov_len ? transfer(direction, fd, pieces[i].iov_base, pieces[i].iov_len) : 0;
        if (done < 0)
            return total ? total : checked(done);
        total += done;
        if ((size_t)done < pieces[i].iov_len)
            break;
    }
    return total;
}

ssize_t pread(int fd, void *buffer, size_t size, off_t offset) {
    return transfer_at(READING, fd, buffer, size, offset);
}

ssize_t pwrite(int fd, const void *buffer, size_t size, off_t offset) {
    return transfer_at(WRITING, fd, (void *)buffer, size, offset);
}

ssize_t readv(int fd, const struct iovec *pieces, int count) {
    return transfer_pieces(READING, fd, pieces, count);
}

ssize_t writev(int fd, const struct iovec *pieces, int count) {
    return transfer_pieces(WRITING, fd, pieces, count);
}

int isatty(int fd) {
    struct host_file file;
    if (checked(__mill_outcall_fstat(fd, &file)) < 0)
        return 0;
    if (file.kind != HOST_TERMINAL)
        errno = ENOTTY;
    return file.kind == HOST_TERMINAL;
}

// All that is left of a call that one process on one machine cannot tell from doing nothing.
static int check_open(int fd) { return checked(__mill_outcall_fstat(fd, &(struct host_file){0})); }

int fsync(int fd) { return check_open(fd); }
int fdatasync(int fd) { return check_open(fd); }
int flock(int fd, int operation) { return check_open(fd); }
int ioctl(int fd, unsigned long request, ...) { return check_open(fd) < 0 ? -1 : fail(ENOTTY); }

int fcntl(int fd, int command, ...) {
    if (check_open(fd) < 0)
        return -1;
    switch (command) {
    case F_GETLK: {
        va_list list;
        va_start(list, command);
        va_arg(list, struct flock *)->l_type = F_UNLCK;
        va_end(list);
        return 0;
    }
    case F_SETLK:
    case F_SETLKW:
    case F_GETFD:
    case F_SETFD:
        return 0;
    default:
        return fail(ENOSYS);
    }
}

// Every open file counts as ready, since a read that waits takes no simulated time.
int poll(struct pollfd *files, nfds_t count, int milliseconds) {
    int ready = 0;
    for (struct pollfd *file = files; file < files + count; file++) {
        file->revents = file->fd < 0               ? 0
                        : check_open(file->fd) < 0 ? POLLNVAL
                                                   : file->events & (POLLIN | POLLOUT);
        ready += file->revents != 0;
    }
    if (!ready && milliseconds > 0)
        __sleep_for(milliseconds * 1000000ul);
    return ready;
}
