// Services that the host does not have. They exist so that a program which only might use one
// still links, and they fail in the way that C and POSIX provide for.
#include "internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utime.h>

// A null command asks whether there is a shell.
int system(const char *command) { return command ? fail(ENOSYS) : 0; }

FILE *popen(const char *command, const char *mode) { return fail_null(ENOSYS); }
int pclose(FILE *stream) { return fail(ECHILD); }
pid_t fork(void) { return fail(ENOSYS); }
pid_t wait(int *status) { return fail(ECHILD); }
pid_t waitpid(pid_t child, int *status, int options) { return fail(ECHILD); }
int execv(const char *path, char *const *arguments) { return fail(ENOSYS); }
int execvp(const char *name, char *const *arguments) { return fail(ENOSYS); }
int pause(void) { return fail(ENOSYS); }
int getrlimit(int resource, struct rlimit *limit) { return fail(ENOSYS); }
int setrlimit(int resource, const struct rlimit *limit) { return fail(ENOSYS); }

int pipe(int ends[2]) { return fail(ENOSYS); }
int dup(int fd) { return fail(ENOSYS); }
int dup2(int fd, int copy) { return fail(ENOSYS); }

int chdir(const char *path) { return fail(ENOSYS); }
int link(const char *from, const char *to) { return fail(ENOSYS); }
int symlink(const char *from, const char *to) { return fail(ENOSYS); }
int chmod(const char *path, mode_t mode) { return fail(ENOSYS); }
int fchmod(int fd, mode_t mode) { return fail(ENOSYS); }
int chown(const char *path, uid_t user, gid_t group) { return fail(ENOSYS); }
int fchown(int fd, uid_t user, gid_t group) { return fail(ENOSYS); }
int utime(const char *path, const struct utimbuf *times) { return fail(ENOSYS); }
int utimes(const char *path, const struct timeval times[2]) { return fail(ENOSYS); }
