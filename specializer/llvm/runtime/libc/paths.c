// Calls that name files.
//
// The host does not tell where the current directory is, because a run must not depend on that.
// Programs such as SQLite insist on absolute names, so the directory has a made-up one, which
// `__host_path` takes off again.
#include "internal.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char current_directory[] = "/current-directory";

const char *__host_path(const char *path) {
    const size_t length = sizeof current_directory - 1;
    if (*path != '/' || strncmp(path, current_directory, length) || (path[length] && path[length] != '/'))
        return path;
    path += length;
    while (*path == '/')
        path++;
    return *path ? path : ".";
}

char *getcwd(char *buffer, size_t size) {
    if ((buffer || size) && size < sizeof current_directory)
        return fail_null(size ? ERANGE : EINVAL);
    if (!buffer && !(buffer = malloc(MAX(size, sizeof current_directory))))
        return NULL;
    return strcpy(buffer, current_directory);
}

static int look_up(const char *path, struct host_file *file) {
    return checked(__mill_outcall_stat(__host_path(path), file));
}

static int check_exists(const char *path) { return look_up(path, &(struct host_file){0}); }

// Appends the components of `path` to the absolute name of `length` characters in `name`.
static size_t append_components(char *name, size_t length, const char *path) {
    for (size_t size; *(path += strspn(path, "/")); path += size) {
        size = strcspn(path, "/");
        if (size == 2 && !strncmp(path, "..", 2)) {
            while (length && name[--length] != '/') {
            }
        } else if (size != 1 || *path != '.') {
            name[length] = '/';
            memcpy(name + length + 1, path, size);
            length += size + 1;
        }
    }
    return length;
}

char *realpath(const char *path, char *name) {
    size_t most = sizeof current_directory + strlen(path) + 1;
    if (most > PATH_MAX)
        return fail_null(ENAMETOOLONG);
    if (check_exists(path) < 0 || (!name && !(name = malloc(most))))
        return NULL;
    size_t length =
        append_components(name, *path == '/' ? 0 : append_components(name, 0, current_directory), path);
    strcpy(name + length, length ? "" : "/");
    return name;
}

int open(const char *path, int flags, ...) {
    va_list list;
    va_start(list, flags);
    mode_t mode = flags & O_CREAT ? va_arg(list, mode_t) : 0;
    va_end(list);
    return checked(__mill_outcall_open(__host_path(path), flags, mode));
}

int creat(const char *path, mode_t mode) { return open(path, O_WRONLY | O_CREAT | O_TRUNC, mode); }
int unlink(const char *path) { return checked(__mill_outcall_unlink(__host_path(path))); }
int mkdir(const char *path, mode_t mode) { return checked(__mill_outcall_mkdir(__host_path(path))); }
int rmdir(const char *path) { return checked(__mill_outcall_rmdir(__host_path(path))); }

int rename(const char *from, const char *to) {
    return checked(__mill_outcall_rename(__host_path(from), __host_path(to)));
}

int remove(const char *path) {
    struct host_file file;
    path = __host_path(path);
    long result = __mill_outcall_unlink(path);
    if (result < 0 && __mill_outcall_stat(path, &file) >= 0 && file.kind == HOST_DIRECTORY)
        result = __mill_outcall_rmdir(path);
    return checked(result);
}

int truncate(const char *path, off_t size) {
    long fd = __mill_outcall_open(__host_path(path), O_WRONLY, 0);
    if (fd < 0)
        return checked(fd);
    long result = __mill_outcall_truncate(fd, size);
    __mill_outcall_close(fd);
    return checked(result);
}

// The host follows links itself, and keeps permissions, owners and times to itself.
int access(const char *path, int mode) { return check_exists(path); }
ssize_t readlink(const char *path, char *buffer, size_t size) {
    return check_exists(path) < 0 ? -1 : fail(EINVAL);
}

static int describe(const struct host_file *file, struct stat *status) {
    static const mode_t modes[] = {
        [HOST_FILE] = S_IFREG | 0644,
        [HOST_DIRECTORY] = S_IFDIR | 0755,
        [HOST_TERMINAL] = S_IFCHR | 0620,
        [HOST_OTHER] = S_IFIFO | 0600,
    };
    *status = (struct stat){
        .st_dev = 1,
        .st_ino = file->id,
        .st_nlink = 1,
        .st_mode = modes[file->kind],
        .st_uid = USER_ID,
        .st_gid = USER_ID,
        .st_size = file->size,
        .st_blksize = PAGE_SIZE,
        .st_blocks = (file->size + 511) >> 9,
    };
    return 0;
}

int stat(const char *path, struct stat *status) {
    struct host_file file;
    return look_up(path, &file) < 0 ? -1 : describe(&file, status);
}

int lstat(const char *path, struct stat *status) { return stat(path, status); }

int fstat(int fd, struct stat *status) {
    struct host_file file;
    return checked(__mill_outcall_fstat(fd, &file)) < 0 ? -1 : describe(&file, status);
}

// Writes six letters that this run has not used before.
static void next_temporary_suffix(char *suffix) {
    static uint32_t count;
    uint32_t number = count++;
    for (int i = 6; i--; number >>= 4)
        suffix[i] = 'a' + (number & 15);
}

char *tmpnam(char *name) {
    static char shared[L_tmpnam];
    name = strcpy(name ? name : shared, "tmp-XXXXXX");
    do
        next_temporary_suffix(name + 4);
    while (__mill_outcall_stat(name, &(struct host_file){0}) >= 0);
    return name;
}

int mkstemp(char *name) {
    size_t length = strlen(name);
    if (length < 6 || strcmp(name + length - 6, "XXXXXX"))
        return fail(EINVAL);
    long fd;
    do {
        next_temporary_suffix(name + length - 6);
        fd = __mill_outcall_open(__host_path(name), O_RDWR | O_CREAT | O_EXCL, 0600);
    } while (fd == -EEXIST);
    return checked(fd);
}
