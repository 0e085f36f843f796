#include "triple.h"

__attribute__((noinline)) struct triple make_triple(uint32_t a, uint32_t b) {
    return (struct triple){a + b, a - b, a * b};
}
