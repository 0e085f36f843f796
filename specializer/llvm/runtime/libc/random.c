// Pseudo-random numbers. Each generator gives the sequence that it gives with glibc.
#include "internal.h"

#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

// rand and random: r[n] = r[n - 31] + r[n - 3], in a ring of 32 so that a mask can wrap it.
static uint32_t history[32];
static uint64_t position; // zero until seeded

static uint32_t next_sum(void) {
    uint64_t n = position++;
    return history[n % 32] = history[(n - 31) % 32] + history[(n - 3) % 32];
}

void srand(unsigned seed) {
    const int64_t modulus = 2147483647;
    int64_t value = (int32_t)(seed ? seed : 1);
    for (int i = 0; i < 31; i++) {
        // The first three are used last, as r[31] to r[33].
        history[(i < 3 ? i + 31 : i) % 32] = value;
        value = (value + 2 * modulus) * 16807;
        value = (value & modulus) + (value >> 31);
        value -= value >= modulus ? modulus : 0;
    }
    for (position = 34; position < 344;)
        next_sum();
}

int rand(void) {
    if (UNLIKELY(!position))
        srand(1);
    return next_sum() >> 1;
}

long random(void) { return rand(); }
void srandom(unsigned seed) { srand(seed); }

int rand_r(unsigned *state) {
    unsigned result = 0;
    for (int i = 0; i < 3; i++) {
        *state = *state * 1103515245 + 12345;
        result = result << 10 | (*state >> 16 & (i ? 1023 : 2047));
    }
    return result;
}

// The 48-bit generator that POSIX specifies.
static unsigned short shared_state[3];

static uint64_t step48(unsigned short state[3]) {
    uint64_t value = state[0] | (uint64_t)state[1] << 16 | (uint64_t)state[2] << 32;
    value = (value * 0x5deece66d + 11) & 0xffffffffffff;
    state[0] = value;
    state[1] = value >> 16;
    state[2] = value >> 32;
    return value;
}

// value / 2^48, made without a float op.
static double as_fraction(uint64_t value) {
    if (!value)
        return 0;
    int zeros = __builtin_clzl(value);
    return __builtin_bit_cast(double, ((uint64_t)(1037 - zeros) << 52) + (value << (zeros - 11)));
}

void srand48(long seed) {
    shared_state[0] = 0x330e;
    shared_state[1] = seed;
    shared_state[2] = seed >> 16;
}

double erand48(unsigned short state[3]) { return as_fraction(step48(state)); }
long nrand48(unsigned short state[3]) { return step48(state) >> 17; }
long jrand48(unsigned short state[3]) { return (int32_t)(step48(state) >> 16); }
double drand48(void) { return erand48(shared_state); }
long lrand48(void) { return nrand48(shared_state); }
long mrand48(void) { return jrand48(shared_state); }

// The same bytes in every run, because a run has to be repeatable.
ssize_t getrandom(void *buffer, size_t size, unsigned flags) {
    static unsigned short state[3] = {0x4d, 0x69, 0x6c};
    for (size_t i = 0; i < size; i++)
        ((char *)buffer)[i] = step48(state) >> 40;
    return size;
}

int getentropy(void *buffer, size_t size) {
    return size > 256 ? fail(EIO) : getrandom(buffer, size, 0) - size;
}
