/* Functions to measure and to profile. The argument says how the run ends. */
#include <setjmp.h>
#include <stdlib.h>

static jmp_buf back;
static volatile int sink;
static int cold[1 << 16];

static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

static int mix(int x) { return (x * 31) ^ (x >> 3); }

static void begin(void) {}
static void end(void) {}

__attribute__((noinline)) static void dive(int depth) {
    if (depth == 0)
        longjmp(back, 1);
    dive(depth - 1);
    sink++;
}

__attribute__((noinline)) static int walk(void) {
    int at = 0;
    for (int i = 0; i < 200; i++) {
        int step = ((volatile int *)cold)[at];
        at = (at + step * 3 + 272) & 0xffff;
    }
    return at;
}

__attribute__((noinline)) static void finish(int how) {
    if (how == 'f')
        *(volatile int *)16 = 1;
    if (how == 'e')
        exit(3);
}

int main(int argc, char **argv) {
    for (volatile int round = 0; round < 3; round++) {
        begin();
        sink = fib(12 + round);
        begin();
        for (int i = 0; i < 400; i++)
            sink = mix(sink + i) + mix(i);
        end();
        end();
        if (!setjmp(back))
            dive(5);
    }
    sink = walk();
    if (argc > 1)
        finish(argv[1][0]);
    return 0;
}
