/* The best case for implicit zero: deep calls, each with a 4 KiB array of which it writes one line. */
#include <stdio.h>

enum { DEPTH = 500, ROUNDS = 20, WORDS = 1024 };

static int descend(int depth) {
    volatile int scratch[WORDS];
    scratch[depth % WORDS] = depth;
    int below = depth == 0 ? 0 : descend(depth - 1);
    return below + scratch[depth % WORDS];
}

int main(void) {
    int sum = 0;
    for (int round = 0; round < ROUNDS; round++) sum += descend(DEPTH - round);
    printf("%d\n", sum);
    return 0;
}
