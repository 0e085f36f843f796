// Descriptors, paths, mappings and the environment.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define SHOW(expression) show(#expression, (long)(expression))

static void show(const char *expression, long value) {
    printf("%s = %ld%s%s\n", expression, value, value == -1 ? ", " : "", value == -1 ? strerror(errno) : "");
}

static const char directory[] = "posix.tmp", path[] = "posix.tmp/file";

static void descriptors(void) {
    char text[16] = "";
    struct stat status, by_name;
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL, 0644);
    SHOW(open(path, O_RDWR | O_CREAT | O_EXCL, 0644));
    SHOW(write(fd, "hello ", 6));
    SHOW(writev(fd, (struct iovec[]){{"mill", 4}, {"", 0}, {" belt", 5}}, 3));
    SHOW(pwrite(fd, "M", 1, 6));
    SHOW(pread(fd, text, 8, 2));
    puts(text);
    SHOW(lseek(fd, 0, SEEK_CUR));
    SHOW(read(fd, text, 8));
    SHOW(ftruncate(fd, 10));
    SHOW(fsync(fd));
    SHOW(fstat(fd, &status) || stat(path, &by_name));
    SHOW(S_ISREG(status.st_mode) && status.st_ino == by_name.st_ino ? status.st_size : 0);
    SHOW(isatty(fd));

    struct flock lock = {.l_type = F_WRLCK};
    SHOW(fcntl(fd, F_SETLK, &lock));
    SHOW(fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type == F_UNLCK);

    char *mapped = mmap(NULL, 10, PROT_READ, MAP_PRIVATE, fd, 0);
    SHOW(madvise(mapped, 10, MADV_DONTNEED));
    puts(mapped);
    SHOW(munmap(mapped, 10));

    FILE *stream = fdopen(fd, "r");
    SHOW(fseek(stream, 1, SEEK_SET) || getc(stream) != 'e' || fileno(stream) != fd);
    fclose(stream);
    SHOW(close(fd));
}

static void names(void) {
    char absolute[4096 + 32];
    struct stat status;
    SHOW(stat(directory, &status) == 0 && S_ISDIR(status.st_mode));
    strcat(strcat(getcwd(absolute, 4096), "/"), path);
    SHOW(access(absolute, R_OK));
    SHOW(strcmp(realpath("./posix.tmp/../posix.tmp//file", NULL), absolute));
    SHOW(rmdir(directory));
    SHOW(unlink(absolute));
    SHOW(access(path, F_OK));

    char first[] = "posix.tmp/XXXXXX", second[] = "posix.tmp/XXXXXX";
    SHOW(close(mkstemp(first)) || close(mkstemp(second)));
    SHOW(unlink(first) || unlink(second));
}

static void mappings(void) {
    for (int round = 0; round < 2; round++) {
        char *pages = mmap(NULL, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        SHOW((size_t)pages % 4096 + pages[0] + pages[3 * 4096 - 1]);
        memset(pages, 1, 3 * 4096);
        SHOW(madvise(pages + 2 * 4096, 4096, MADV_DONTNEED) || pages[2 * 4096]);
        SHOW(munmap(pages, 4096));
        SHOW(pages[4096]);
        SHOW(munmap(pages + 4096, 2 * 4096));
    }
}

static void environment(void) {
    static char entry[] = "MILL_TEST_2=put";
    SHOW(setenv("MILL_TEST", "one", 0) || setenv("MILL_TEST", "two", 0) || putenv(entry));
    printf("%s %s\n", getenv("MILL_TEST"), getenv("MILL_TEST_2"));
    SHOW(unsetenv("MILL_TEST") || getenv("MILL_TEST") || setenv("MILL_TEST_2", "set", 1));
    puts(getenv("MILL_TEST_2"));
    SHOW(setenv("A=B", "", 1));
}

int main(void) {
    SHOW(mkdir(directory, 0755));
    descriptors();
    names();
    SHOW(remove(directory));
    mappings();
    environment();
}
