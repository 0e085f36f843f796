#include "big_number.h"

#include <string.h>

enum { FIVES_PER_LIMB = 13, FIVE_TO_THE_13 = 1220703125 };

static const uint32_t powers_of_five[FIVES_PER_LIMB] = {
    1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625,
};

void __big_multiply_add(struct big_number *number, uint32_t factor, uint32_t addend) {
    int length = number->length;
    uint64_t carry = addend;
    for (int i = 0; i < length; i++) {
        carry += (uint64_t)number->limbs[i] * factor;
        number->limbs[i] = carry;
        carry >>= 32;
    }
    number->limbs[length] = carry;
    number->length = length + (carry != 0);
}

// Always inlined, so that the divisor is a constant. Returns the remainder.
__attribute__((always_inline)) static inline uint32_t divide(struct big_number *number,
                                                             uint32_t divisor) {
    uint32_t remainder = 0;
    for (int i = number->length; i--;) {
        uint32_t quotient = ((uint64_t)remainder << 32 | number->limbs[i]) / divisor;
        remainder = number->limbs[i] - quotient * divisor;
        number->limbs[i] = quotient;
    }
    big_trim(number);
    return remainder;
}

static void shift_left(struct big_number *number, unsigned count) {
    unsigned whole = count / 32;
    __big_multiply_add(number, 1u << count % 32, 0);
    if (whole && number->length) {
        for (int i = number->length; i--;)
            number->limbs[i + whole] = number->limbs[i];
        memset(number->limbs, 0, whole * sizeof *number->limbs);
        number->length += whole;
    }
}

static bool shift_right(struct big_number *number, unsigned count) {
    int whole = count / 32, bits = count % 32, length = number->length;
    uint32_t *limbs = number->limbs;
    if (whole >= length) {
        number->length = 0;
        return length;
    }
    uint32_t lost = limbs[whole] & ((1u << bits) - 1);
    for (int i = 0; i < whole; i++)
        lost |= limbs[i];
    limbs[length] = 0;
    for (int i = whole; i < length; i++)
        limbs[i - whole] = ((uint64_t)limbs[i + 1] << 32 | limbs[i]) >> bits;
    number->length = length - whole;
    big_trim(number);
    return lost;
}

bool __big_scale(struct big_number *number, int twos, int fives) {
    int divisions = 0;
    for (; fives < 0; fives += FIVES_PER_LIMB)
        divisions++;
    for (; fives >= FIVES_PER_LIMB; fives -= FIVES_PER_LIMB)
        __big_multiply_add(number, FIVE_TO_THE_13, 0);
    if (fives)
        __big_multiply_add(number, powers_of_five[fives], 0);

    bool inexact = false;
    if (twos > 0)
        shift_left(number, twos);
    else
        inexact = shift_right(number, -twos);
    while (divisions--)
        inexact |= divide(number, FIVE_TO_THE_13) != 0;
    return inexact;
}

char *__big_decimal_digits(struct big_number *number, char *end) {
    while (number->length > 1) {
        char *first = __decimal_digits(end, divide(number, 1000000000));
        for (end -= 9; first > end;)
            *--first = '0';
    }
    return number->length ? __decimal_digits(end, number->limbs[0]) : end;
}
