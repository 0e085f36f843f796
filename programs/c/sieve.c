/* Finds primes with a segmented sieve of Eratosthenes, and checks some of them by trial division.
   `sieve [LIMIT]` finds all the primes up to LIMIT. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SIZE = 300000, MAX_SIZE = 2000000000 };

/* A segment has a flag for each odd number in a span. Spans start at even numbers. */
enum { SEGMENT_FLAGS = 8192, SEGMENT_SPAN = 2 * SEGMENT_FLAGS };

/* There are fewer odd primes than this below the square root of MAX_SIZE. */
enum { MAX_SIEVING_PRIMES = 5000 };

enum { CHECK_EVERY = 4096 };

struct sieving_prime {
    uint32_t prime;
    /* The flag of its next odd multiple, counted from the start of the current segment. */
    uint32_t next_flag;
};

struct census {
    uint32_t count, largest, twins, widest_gap, checksum;
};

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "sieve: %s\n", problem);
    exit(1);
}

static bool is_odd_prime(uint32_t odd) {
    for (uint32_t divisor = 3; divisor * divisor <= odd; divisor += 2)
        if (odd % divisor == 0) return false;
    return odd > 1;
}

/* Each starts at its square, since a smaller multiple has a smaller factor too. */
static int find_sieving_primes(struct sieving_prime *primes, uint32_t limit) {
    int count = 0;
    for (uint32_t odd = 3; odd * odd <= limit; odd += 2)
        if (is_odd_prime(odd)) primes[count++] = (struct sieving_prime){odd, odd * odd / 2};
    return count;
}

static void cross_out(uint8_t *composite, struct sieving_prime *primes, int count) {
    memset(composite, 0, SEGMENT_FLAGS);
    for (int i = 0; i < count; i++) {
        uint32_t flag = primes[i].next_flag, step = primes[i].prime;
        for (; flag < SEGMENT_FLAGS; flag += step) composite[flag] = 1;
        primes[i].next_flag = flag - SEGMENT_FLAGS;
    }
}

static void record(struct census *census, uint32_t prime) {
    uint32_t gap = census->count > 0 ? prime - census->largest : 0;
    if (gap == 2) census->twins++;
    if (gap > census->widest_gap) census->widest_gap = gap;
    census->largest = prime;
    census->checksum = census->checksum * 31 + prime;
    if (++census->count % CHECK_EVERY == 0) {
        require(is_odd_prime(prime), "a composite number got through");
        for (uint32_t odd = prime - gap + 2; odd < prime; odd += 2)
            require(!is_odd_prime(odd), "a prime was crossed out");
    }
}

static struct census sieve(uint32_t limit) {
    static struct sieving_prime primes[MAX_SIEVING_PRIMES];
    static uint8_t composite[SEGMENT_FLAGS];
    int count = find_sieving_primes(primes, limit);

    struct census census = {0, 0, 0, 0, 0};
    if (limit >= 2) record(&census, 2);
    for (uint32_t start = 0; start < limit; start += SEGMENT_SPAN) {
        cross_out(composite, primes, count);
        uint32_t flags = limit - start < SEGMENT_SPAN ? (limit - start + 1) / 2 : SEGMENT_FLAGS;
        /* The very first flag stands for 1, which is not prime. */
        for (uint32_t flag = start == 0 ? 1 : 0; flag < flags; flag++)
            if (!composite[flag]) record(&census, start + 2 * flag + 1);
    }
    return census;
}

static int read_size(int argc, char **argv) {
    if (argc < 2) return DEFAULT_SIZE;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc == 2 && *end == '\0' && size >= 1 && size <= MAX_SIZE) return (int)size;
    fprintf(stderr, "usage: sieve [LIMIT]\nLIMIT is a whole number from 1 to %d; the default is %d.\n",
            MAX_SIZE, DEFAULT_SIZE);
    exit(2);
}

int main(int argc, char **argv) {
    int limit = read_size(argc, argv);
    struct census census = sieve(limit);
    printf("%" PRIu32 " primes up to %d\n", census.count, limit);
    if (census.count > 0)
        printf("largest %" PRIu32 ", %" PRIu32 " twin pairs, widest gap %" PRIu32 "\n", census.largest,
               census.twins, census.widest_gap);
    printf("checksum %08" PRIx32 "\n", census.checksum);
    return 0;
}
