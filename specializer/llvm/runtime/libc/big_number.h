// Unsigned integers large enough to convert any binary128 exactly, in either direction.
//
// Both conversions come down to one step: the floor of n * 2^a * 5^b, and whether it was exact.
// A floor of a floor is the floor of the whole, so a negative b can be worked off by dividing
// again and again by one constant. Nothing here divides by a variable or uses a float.
#pragma once

#include "internal.h"

// The worst case is about 5^16600 with 150 bits to spare: the most digits that can matter to the
// smallest binary128.
enum { BIG_LIMBS = 1280 };

struct big_number {
    int length; // without leading zero limbs
    uint32_t limbs[BIG_LIMBS]; // least significant first
};

// The fields of an IEEE 754 binary format.
struct float_format {
    int fraction_bits, exponent_bits;
};

#define BINARY32 ((struct float_format){23, 8})
#define BINARY64 ((struct float_format){52, 11})
#define BINARY128 ((struct float_format){112, 15})

static inline int exponent_bias(struct float_format format) {
    return (1 << (format.exponent_bits - 1)) - 1;
}

void __big_multiply_add(struct big_number *number, uint32_t factor, uint32_t addend);

// Multiplies by 2^twos * 5^fives, rounding down. Returns whether anything was lost.
bool __big_scale(struct big_number *number, int twos, int fives);

// Consumes `number`, writing its digits so that they end just before `end`. Returns the first.
// Zero has none.
char *__big_decimal_digits(struct big_number *number, char *end);

static inline int big_bit_length(const struct big_number *number) {
    int length = number->length;
    return length ? 32 * length - __builtin_clz(number->limbs[length - 1]) : 0;
}

static inline void big_trim(struct big_number *number) {
    while (number->length && !number->limbs[number->length - 1])
        number->length--;
}
