#include <stdio.h>

int total;
double mean;
int squares[12];
const char *label = "sum\t";

__attribute__((noinline)) int add(int amount) {
    total += amount;
    return total;
}

static int square(int x) {
    return x * x;
}

int main(int argc, char **argv) {
    for (int i = 0; i < 12 * argc; i++) {
        squares[i] = square(i);
        add(squares[i]);
    }
    mean = total / 12.0;
    printf("%s%d\n", label, total);
    return 3;
}
