// Calls, loops, vectors, input and output, the heap, a longjmp, and loads that give NaRs.
// The tests name some of its lines by number.
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

long total;
int table[256];
static jmp_buf out;
int *volatile nowhere;

__attribute__((noinline)) static int depth(int n, int jump) {
    volatile int local[4] = {n, n + 1, n + 2, n + 3};
    if (n == 0 && jump)
        longjmp(out, 1);
    return n == 0 ? 1 : depth(n - 1, jump) * 3 + local[n & 3];
}

__attribute__((noinline)) static int stir(int seed) {
    int sum = 0;
    for (int pass = 0; pass < 4; pass++)
        for (int i = 0; i < 256; i++)
            sum += table[i] = table[i] * 5 + (i ^ seed);
    return sum;
}

// The load's result is not used, so its NaR does no harm.
__attribute__((noinline)) static void probe(void) { (void)*(volatile int *)nowhere; }

int main(int argc, char **argv) {
    int rounds = atoi(argv[1]);
    char line[32];
    if (fgets(line, sizeof line, stdin))
        total = line[0];
    for (volatile int round = 0; round < rounds; round++) {
        char *block = malloc(5000 * (round + 1));
        if (!setjmp(out))
            total += depth(round % 7, round % 5 == 4);
        block[4999] = round;
        total += stir(round) & 1023;
        probe();
        printf("%d %ld %p\n", round, total, (void *)block);
        fflush(stdout);
    }
    return 0;
}
