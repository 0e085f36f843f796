/* Loops whose best schedule can be worked out by hand. `kernels NAME N` runs one for N iterations and prints a
   checksum. All else costs the same for every N, so two runs give the cost of an iteration. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST 2048
#define KERNEL __attribute__((noinline)) static uint64_t

struct link {
    uint64_t weight;
    struct link *next;
};

uint64_t left[MOST], right[MOST], tallies[64];
uint16_t samples[MOST];
struct link links[MOST];
char text[32 * MOST], copy[32 * MOST];

KERNEL parity(const uint64_t *words, size_t n) {
    uint64_t all = 0;
    for (size_t i = 0; i < n; i++) all ^= words[i];
    return all;
}

KERNEL blend(uint64_t *restrict to, const uint64_t *restrict from, size_t n) {
    for (size_t i = 0; i < n; i++) to[i] = (to[i] & 7) | from[i];
    return to[n - 1];
}

KERNEL seek(const uint64_t *word, uint64_t wanted) {
    const uint64_t *start = word;
    while (*word != wanted) word++;
    return (uint64_t)(word - start);
}

KERNEL least(const uint64_t *words, size_t n) {
    uint64_t best = UINT64_MAX;
    for (size_t i = 0; i < n; i++)
        if (words[i] < best) best = words[i];
    return best;
}

KERNEL odd_ones(uint64_t *restrict to, const uint64_t *restrict from, size_t n) {
    size_t kept = 0;
    for (size_t i = 0; i < n; i++)
        if (from[i] & 16) to[kept++] = from[i];
    return kept + to[0];
}

KERNEL tally(uint64_t *restrict counts, const uint16_t *restrict keys, size_t n) {
    for (size_t i = 0; i < n; i++) counts[keys[i]] += 3;
    return counts[keys[0]];
}

KERNEL walk(const struct link *link) {
    uint64_t total = 0;
    for (; link; link = link->next) total ^= link->weight;
    return total;
}

KERNEL horner(const uint64_t *terms, uint64_t x, size_t n) {
    uint64_t value = 0;
    for (size_t i = 0; i < n; i++) value = value * x + terms[i];
    return value;
}

int main(int argc, char **argv) {
    size_t n = argc == 3 ? (size_t)atoi(argv[2]) : 0;
    if (n < 1 || n >= MOST) return 2;
    uint64_t state = 1;
    for (size_t i = 0; i < MOST; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        left[i] = state >> 9;
        right[i] = state >> 21;
        samples[i] = (uint16_t)(state >> 58);
        links[i] = (struct link){state, &links[(i + 1) % MOST]};
    }
    links[n - 1].next = NULL;
    memset(text, 'x', sizeof text);
    text[32 * n] = '\0';

    const char *name = argv[1];
    uint64_t result;
    if (!strcmp(name, "parity")) result = parity(left, n);
    else if (!strcmp(name, "blend")) result = blend(right, left, n);
    else if (!strcmp(name, "seek")) result = seek(left, left[n - 1]);
    else if (!strcmp(name, "least")) result = least(left, n);
    else if (!strcmp(name, "odd_ones")) result = odd_ones(right, left, n);
    else if (!strcmp(name, "tally")) result = tally(tallies, samples, n);
    else if (!strcmp(name, "walk")) result = walk(links);
    else if (!strcmp(name, "horner")) result = horner(left, state, n);
    else if (!strcmp(name, "strlen")) result = strlen(text);
    else if (!strcmp(name, "strcpy")) result = (uint64_t)strcpy(copy, text)[32 * n - 1];
    else return 2;
    for (int shift = 60; shift >= 0; shift -= 4) putchar("0123456789abcdef"[result >> shift & 15]);
    putchar('\n');
    return 0;
}
