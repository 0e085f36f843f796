#ifndef _UNISTD_H
#define _UNISTD_H

#include <bits/getopt.h>
#include <sys/types.h>

typedef long intptr_t;

#define _POSIX_VERSION 200809L
#define _POSIX_TIMERS 200809L
#define _POSIX_MONOTONIC_CLOCK 200809L
#define _POSIX_CPUTIME 200809L

#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2

#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2

#define F_OK 0
#define X_OK 1
#define W_OK 2
#define R_OK 4

#define _SC_CLK_TCK 2
#define _SC_PAGESIZE 30
#define _SC_PAGE_SIZE _SC_PAGESIZE
#define _SC_NPROCESSORS_CONF 83
#define _SC_NPROCESSORS_ONLN 84

extern char **environ;

ssize_t read(int, void *, size_t);
ssize_t write(int, const void *, size_t);
ssize_t pread(int, void *, size_t, off_t);
ssize_t pwrite(int, const void *, size_t, off_t);
off_t lseek(int, off_t, int);
int close(int);
int isatty(int);
int ftruncate(int, off_t);
int truncate(const char *, off_t);
int fsync(int);
int fdatasync(int);
int access(const char *, int);
int unlink(const char *);
int rmdir(const char *);
ssize_t readlink(const char *, char *, size_t);
char *getcwd(char *, size_t);

__MILL_NORETURN void _exit(int);
pid_t getpid(void);
pid_t getppid(void);
uid_t getuid(void);
uid_t geteuid(void);
gid_t getgid(void);
gid_t getegid(void);
int gethostname(char *, size_t);
long sysconf(int);
int getpagesize(void);
int getentropy(void *, size_t);
void *sbrk(intptr_t);
unsigned sleep(unsigned);
int usleep(useconds_t);

/* These fail with ENOSYS. */
int chdir(const char *);
int dup(int);
int dup2(int, int);
int pipe(int[2]);
pid_t fork(void);
int execv(const char *, char *const *);
int execvp(const char *, char *const *);
int link(const char *, const char *);
int symlink(const char *, const char *);
int chown(const char *, uid_t, gid_t);
int fchown(int, uid_t, gid_t);
int pause(void);

#endif
