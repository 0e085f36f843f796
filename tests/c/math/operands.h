/* Seeded operands that favour the hard cases: runs of ones and zeros, and extreme exponents. */
#ifndef OPERANDS_H
#define OPERANDS_H

#include <stdint.h>

typedef unsigned __int128 uint128;

static uint64_t random_state = 0x9e3779b97f4a7c15;

static inline uint64_t random_bits(void) {
    random_state ^= random_state << 13;
    random_state ^= random_state >> 7;
    random_state ^= random_state << 17;
    return random_state;
}

static inline unsigned random_below(unsigned limit) { return (random_bits() >> 32) * limit >> 32; }

static inline uint128 low_bits(unsigned count) { return count ? ~(uint128)0 >> (128 - count) : 0; }

static inline uint128 random_pattern(unsigned size) {
    uint128 noise = (uint128)random_bits() << 64;
    noise |= random_bits();
    uint128 run = low_bits(random_below(size + 1));
    switch (random_below(6)) {
    case 0: return run;
    case 1: return run ^ low_bits(random_below(size + 1));
    case 2: return (~run + random_below(3)) & low_bits(size);
    case 3: return noise & ~run & low_bits(size);
    case 4: return noise & run;
    default: return noise & low_bits(size);
    }
}

static inline uint128 random_float(unsigned size, unsigned fraction_bits) {
    unsigned top = (1u << (size - 1 - fraction_bits)) - 1, exponent;
    switch (random_below(8)) {
    case 0: exponent = random_below(3); break;
    case 1: exponent = top - random_below(3); break;
    case 2: exponent = random_below(top + 1); break;
    case 3: exponent = top / 2 - 160 + random_below(320); break;
    case 4: exponent = top / 2 + random_below(size + 2); break;
    default: exponent = top / 2 - 3 + random_below(6); break;
    }
    uint128 fraction = random_below(8) ? random_pattern(fraction_bits) : 0;
    uint128 sign = (uint128)random_below(2) << (size - 1);
    return sign | (uint128)(exponent & top) << fraction_bits | fraction;
}

#endif
