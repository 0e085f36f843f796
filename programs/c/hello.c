/* Prints a greeting. `hello [NAME]` greets NAME, or the Mill. */
#include <stdio.h>

int main(int argc, char **argv) {
    printf("Hello, %s!\n", argc > 1 ? argv[1] : "Mill");
    return 0;
}
