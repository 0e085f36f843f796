// Integer arguments that are wider or narrower than the format says, as in much old C.
#include <stdio.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wformat"

static volatile long wide = 0x700000005;
static volatile int narrow = 12;

int main(void) {
    char text[64];
    printf("%d %u %x %c|\n", wide, strlen("four"), wide + 10, wide + 60);
    printf("%ld %d %zu %s %llx\n", narrow, narrow, narrow, "then", narrow);
    printf("%d%% %.1f %*.*d %hhd %lc\n", wide, 2.5, wide, sizeof(short), 7, wide, 'w');
    fprintf(stdout, "%d %d %p %d\n", (char *)wide, narrow, 0, narrow);
    snprintf(text, sizeof text, &"%s%d %d"[2], wide, narrow);
    puts(text);
    return 0;
}
