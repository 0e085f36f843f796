/* What the importer calls for conversions that involve half, long double or a 128-bit integer. */
#include "floats.h"

#define WIDTH w
#define NARROW_WIDTH h
#include "../emulation/float_conversion.h"
#define INTEGER_WIDTH q
#include "../emulation/integer_conversion.h"
#undef WIDTH

#define WIDTH d
#define NARROW_WIDTH h
#include "../emulation/float_conversion.h"
#define INTEGER_WIDTH q
#include "../emulation/integer_conversion.h"
#undef WIDTH

#define WIDTH q
#define NARROW_WIDTH h
#include "../emulation/float_conversion.h"
#define NARROW_WIDTH w
#include "../emulation/float_conversion.h"
#define NARROW_WIDTH d
#include "../emulation/float_conversion.h"
#define INTEGER_WIDTH w
#include "../emulation/integer_conversion.h"
#define INTEGER_WIDTH d
#include "../emulation/integer_conversion.h"
#define INTEGER_WIDTH q
#include "../emulation/integer_conversion.h"
#undef WIDTH

float __extendhfsf2(unsigned_h x) { return value_w(convert_h_w(x)); }
unsigned_h __truncsfhf2(float x) { return convert_w_h(bits_w(x)); }
unsigned_h __truncdfhf2(double x) { return convert_d_h(bits_d(x)); }
unsigned_h __trunctfhf2(long double x) { return convert_q_h(bits_q(x)); }

long double __extendsftf2(float x) { return value_q(convert_w_q(bits_w(x))); }
long double __extenddftf2(double x) { return value_q(convert_d_q(bits_d(x))); }
float __trunctfsf2(long double x) { return value_w(convert_q_w(bits_q(x))); }
double __trunctfdf2(long double x) { return value_d(convert_q_d(bits_q(x))); }

/* Each type comes as its name in the compiler's runtime, then its width letter. */
#define DEFINE_INTEGER_CONVERSIONS(float_name, f, integer_name, i)                                 \
    signed_##i __fix##float_name##integer_name(float_##f x) {                                      \
        return to_signed_##f##_##i(bits_##f(x));                                                   \
    }                                                                                              \
    unsigned_##i __fixuns##float_name##integer_name(float_##f x) {                                 \
        return to_unsigned_##f##_##i(bits_##f(x));                                                 \
    }                                                                                              \
    float_##f __float##integer_name##float_name(signed_##i x) {                                    \
        return value_##f(from_signed_##i##_##f(x));                                                \
    }                                                                                              \
    float_##f __floatun##integer_name##float_name(unsigned_##i x) {                                \
        return value_##f(from_unsigned_##i##_##f(x));                                              \
    }

DEFINE_INTEGER_CONVERSIONS(sf, w, ti, q)
DEFINE_INTEGER_CONVERSIONS(df, d, ti, q)
DEFINE_INTEGER_CONVERSIONS(tf, q, si, w)
DEFINE_INTEGER_CONVERSIONS(tf, q, di, d)
DEFINE_INTEGER_CONVERSIONS(tf, q, ti, q)
