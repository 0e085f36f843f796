/* The bits of each float type, and the emulation routines' template for taking them apart. */
#ifndef MILL_FLOATS_H
#define MILL_FLOATS_H

#include "../emulation/bits.h"

#define DEFINE_CASTS(width, type)                                                                  \
    typedef type float_##width;                                                                    \
    union cast_##width {                                                                           \
        type value;                                                                                \
        unsigned_##width bits;                                                                     \
    };                                                                                             \
    INLINE unsigned_##width bits_##width(type value) { return (union cast_##width){value}.bits; }  \
    INLINE type value_##width(unsigned_##width bits) {                                             \
        return (union cast_##width){.bits = bits}.value;                                           \
    }

DEFINE_CASTS(w, float)
DEFINE_CASTS(d, double)
DEFINE_CASTS(q, long double)

#define FLOAT OWN(float)

#define WIDTH w
#include "../emulation/packing.h"
#undef WIDTH
#define WIDTH d
#include "../emulation/packing.h"
#undef WIDTH
#define WIDTH q
#include "../emulation/packing.h"
#undef WIDTH

#endif
