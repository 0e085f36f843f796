#pragma once

#include <stdint.h>

struct triple {
    uint32_t sum, difference, product;
};

struct triple make_triple(uint32_t a, uint32_t b);
uint32_t use_triple(uint32_t a, uint32_t b);
