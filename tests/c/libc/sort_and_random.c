// qsort on awkward inputs, bsearch, and the sequences of the random generators.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 1000 };

static int comparisons;

static int compare_ints(const void *left, const void *right) {
    int a = *(const int *)left, b = *(const int *)right;
    comparisons++;
    return (a > b) - (a < b);
}

static int compare_texts(const void *left, const void *right) { return strcmp(left, right); }

static int compare_pointed(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

int main(void) {
    printf("%d\n", rand());
    static const unsigned seeds[] = {0, 42, 2147483647, 4000000000};
    for (int i = 0; i < 4; i++) {
        unsigned state = seeds[i];
        srand(state);
        srand48(state);
        printf("%d ", rand());
        printf("%ld ", random());
        printf("%d ", rand_r(&state));
        printf("%a ", drand48());
        printf("%ld ", lrand48());
        printf("%ld\n", mrand48());
    }

    static int values[COUNT];
    for (int shape = 0; shape < 5; shape++) {
        for (int i = 0; i < COUNT; i++) {
            int shapes[] = {rand() & 4095, i, -i, 7, i < COUNT / 2 ? i : COUNT - i};
            values[i] = shapes[shape];
        }
        comparisons = 0;
        qsort(values, COUNT, sizeof *values, compare_ints);
        unsigned hash = 0, found = 0;
        printf("few comparisons %d", comparisons < 20 * COUNT);
        for (int i = 0; i < COUNT; i++)
            hash = hash * 31 + values[i];
        for (int key = -50; key < 50; key++)
            found += bsearch(&key, values, COUNT, sizeof *values, compare_ints) != NULL;
        printf(", hash %08x, found %u\n", hash, found);
    }

    char names[][7] = {"silver", "tin", "gold", "copper", "belt"};
    char *pointers[] = {names[0], names[1], names[2], names[3], names[4]};
    qsort(pointers, 5, sizeof *pointers, compare_pointed);
    for (int i = 0; i < 5; i++)
        puts(pointers[i]);
    qsort(names, 0, sizeof *names, compare_texts);
    qsort(names, 5, sizeof *names, compare_texts);
    for (int i = 0; i < 5; i++)
        puts(names[i]);
}
