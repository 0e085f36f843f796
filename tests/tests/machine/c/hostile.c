// Misbehaves in the way that its first argument names. Where it can go on, it exits with 0, or with the line of the
// first expectation that fails.
#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <mill.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void)0 : _Exit(__LINE__))
#define FAILS(call, error) EXPECT((call) == -1 && errno == (error))

// The compiler can see through none of these.
static volatile long sink;
static void *volatile pointer;
static void (*volatile next)(void);
static volatile size_t huge = (size_t)1 << 40;

static void bare(void) {
    next();
    sink++;
}

static void framed(void) {
    char buffer[1000];
    pointer = buffer;
    next();
}

#define TIMES_8(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define TIMES_40(each) TIMES_8(each, 0) TIMES_8(each, 1) TIMES_8(each, 2) TIMES_8(each, 3) TIMES_8(each, 4)
#define READ(n) long value##n = sink;
#define WRITE(n) sink = value##n;

// More values live across the call than a belt and a scratchpad hold.
static void spilling(void) {
    TIMES_40(READ)
    next();
    TIMES_40(WRITE)
}

static void through_portal(void) {
    next = mill_portal(mill_current_turf(), through_portal);
    next();
    sink++;
}

static void spin(void) {
    write(1, "!", 1);
    for (;;)
        sink++;
}

// The call is hot, and so translated, by the time that it goes astray.
static void nothing(void) {}
static void call(void *wild) {
    for (int i = 0;; i++) {
        next = i < 20000 ? nothing : (void (*)(void))wild;
        next();
    }
}

static void call_null(void) { call(NULL); }
static void call_data(void) { call((void *)&sink); }
static void call_middle(void) { call((char *)nothing + 1); }
static void call_last_address(void) { call((void *)-1); }

static __attribute__((noinline)) void jump(size_t kept, size_t added) {
    static void *const volatile labels[] = {&&even, &&odd};
    for (size_t i = 0;; i++) {
        size_t target = (size_t)labels[i % 2];
        goto *(void *)(i < 20000 ? target : (target & kept) + added);
    even:
        sink++;
        continue;
    odd:
        sink--;
    }
}

static void jump_null(void) { jump(0, 0); }
static void jump_data(void) { jump(0, (size_t)&sink); }
static void jump_middle(void) { jump(-1, 1); }

static void huge_malloc(void) {
    size_t sizes[] = {-1, (size_t)-1 / 2, huge, (size_t)1 << 32, (size_t)3 << 30, (size_t)1 << 30};
    for (int i = 0; i < 6; i++) {
        EXPECT(!(pointer = malloc(sizes[i])));
        EXPECT(!(pointer = calloc(sizes[i], 2)));
    }
    EXPECT(pointer = malloc(100));
    EXPECT(!(pointer = realloc(pointer, huge)));
}

static void huge_alloca(void) { pointer = alloca(huge); }
static void negative_alloca(void) { pointer = alloca(-huge); }

static void endless_alloca(void) {
    for (;;)
        pointer = alloca(huge >> 20);
}

static void endless_malloc(void) {
    long blocks = 0;
    for (volatile char *block; (block = malloc(1 << 16)); blocks++)
        for (int offset = 0; offset < 1 << 16; offset += 4096)
            block[offset] = 1;
    EXPECT(blocks > 100);
    // A full heap takes no room from the stack.
    pointer = alloca(huge >> 20);
}

static void endless_files(void) {
    int last = -1;
    for (int file; (file = open("file", O_RDONLY)) >= 0;)
        last = file;
    EXPECT(errno == EMFILE && last < 1024 && !tmpfile());
    EXPECT(close(last) == 0 && open("file", O_RDONLY) == last);
}

static void endless_turfs(void) {
    mill_turf turf;
    while ((turf = mill_new_turf()) > 0)
        EXPECT(turf < 1024);
    EXPECT(turf == -ENOMEM);
}

static void deep_stack(void) { pointer = alloca(huge >> 15); }

static void stacks_of_turfs(void) {
    for (;;)
        mill_portal(mill_new_turf(), deep_stack)();
}

static char shared[5000];

static void endless_grants(void) {
    mill_turf turf = mill_new_turf();
    for (char *byte = shared;; byte++)
        mill_grant(MILL_READ, turf, byte, 1);
}

static void endless_passes(void) {
    for (;;)
        mill_pass(MILL_READ, shared, 1);
}

static void huge_lengths(void) {
    size_t lengths[] = {-1, (size_t)-1 / 2, huge, 1 << 30};
    for (int i = 0; i < 4; i++) {
        FAILS(read(0, shared, lengths[i]), EFAULT);
        FAILS(write(1, shared, lengths[i]), EFAULT);
    }
    // One that is only large is served whole.
    long size = (3 << 20) + 5;
    char *out = calloc(size, 1), *in = calloc(size + 9, 1);
    int file = open("large", O_RDWR | O_CREAT | O_TRUNC, 0600);
    out[size - 1] = 7;
    EXPECT(write(file, out, size) == size && lseek(file, 0, SEEK_SET) == 0);
    EXPECT(read(file, in, size + 9) == size && in[size - 1] == 7);
    memset(shared, 'a', sizeof shared - 1);
    FAILS(open(shared, O_RDONLY), ENAMETOOLONG);
}

static void print_for_ever(void) {
    for (;;)
        puts("y");
}

static void check_printing(void) {
    FAILS(write(1, "y", 1), EPIPE);
}

static void check_disk(void) {
    for (int i = 0; i < 3; i++)
        EXPECT(puts("y") >= 0 && fflush(stdout) == EOF && errno == ENOSPC);
}

static char **paths;

// Each path leads outside the current directory, which has `file` and `folder`.
static void escape(void) {
    struct stat status;
    for (char *path; (path = *paths++);) {
        int flags[] = {O_RDONLY, O_WRONLY | O_TRUNC, O_RDONLY | O_CREAT, O_RDWR | O_CREAT | O_APPEND, O_DIRECTORY};
        for (int i = 0; i < 5; i++)
            EXPECT(open(path, flags[i], 0600) == -1);
        FAILS(open(path, O_WRONLY | O_CREAT | O_EXCL, 0600), EACCES);
        FAILS(stat(path, &status), EACCES);
        FAILS(unlink(path), EACCES);
        FAILS(mkdir(path, 0700), EACCES);
        FAILS(rmdir(path), EACCES);
        FAILS(rename(path, "stolen"), EACCES);
        FAILS(rename("file", path), EACCES);
        FAILS(rename("folder", path), EACCES);
    }
}

// Each path ends in a link that leads outside. The link itself is the program's to rename or remove.
static void last_link(void) {
    struct stat status;
    for (char *path; (path = *paths++);) {
        EXPECT(open(path, O_RDONLY) == -1 && open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600) == -1);
        EXPECT(open(path, O_RDONLY | O_CREAT, 0600) == -1 && open(path, O_WRONLY | O_CREAT | O_EXCL, 0600) == -1);
        EXPECT(stat(path, &status) == -1 && mkdir(path, 0700) == -1 && rmdir(path) == -1);
        EXPECT(rename(path, "moved") == -1 || (open("moved", O_RDONLY) == -1 && rename("moved", path) == 0));
    }
}

#define WAY(name) {#name, name}

static const struct {
    const char *name;
    void (*misbehave)(void);
} ways[] = {
    WAY(bare),           WAY(framed),          WAY(spilling),       WAY(through_portal),  WAY(spin),
    WAY(call_null),      WAY(call_data),       WAY(call_middle),    WAY(call_last_address), WAY(jump_null),
    WAY(jump_data),      WAY(jump_middle),     WAY(huge_malloc),    WAY(huge_alloca),     WAY(negative_alloca),
    WAY(endless_alloca), WAY(endless_malloc),  WAY(endless_files),  WAY(endless_turfs),   WAY(stacks_of_turfs),
    WAY(endless_grants), WAY(endless_passes),  WAY(huge_lengths),   WAY(print_for_ever),  WAY(check_printing),
    WAY(check_disk),     WAY(escape),          WAY(last_link),
};

int main(int count, char **arguments) {
    paths = arguments + 2;
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(ways[i].name, arguments[1]) == 0)
            next = ways[i].misbehave;
    EXPECT(next);
    next();
}
