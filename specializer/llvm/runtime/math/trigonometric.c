/* Sine, cosine and tangent. */
#include "kernels.h"

/* 1 / (2 pi) in base 2^64, starting with its whole part, from mpmath at 1,500 bits. */
static const unsigned_d turns_per_radian[] = {
    0x0000000000000000, 0x28be60db9391054a, 0x7f09d5f47d4d3770, 0x36d8a5664f10e410,
    0x7f9458eaf7aef158, 0x6dc91b8e909374b8, 0x01924bba82746487, 0x3f877ac72c4a69cf,
    0xba208d7d4baed121, 0x3a671c09ad17df90, 0x4e64758e60d4ce7d, 0x272117e2ef7e4a0e,
    0xc7fe25fff7816603, 0xfbcbc462d6829b47, 0xdb4d9fb3c9f2c26d, 0xd3d18fd9a797fa8b,
    0x5d49eeb1faf97c5e, 0xcf41ce7de294a4ba, 0x9afed7ec47e35742, 0x1580cc11bf1edaea,
};

/* The 64 bits that start `position` bits into the table. */
INLINE unsigned_d turn_bits(int position) {
    const unsigned_d *word = &turns_per_radian[position >> 6];
    return word[0] << (position & 63) | word[1] >> 1 >> (63 - (position & 63));
}

/* x is a 53-bit integer times 2^power. The bits of 1 / (2 pi) down to 2^-power give whole turns,
 * so only the next 192 matter. No double comes closer than 2^-62 to a multiple of pi/2, which
 * leaves more than 70 good bits.
 */
static __attribute__((noinline)) struct angle reduce_large(double x) {
    struct unpacked_d parts = unpack_normal_d(bits_d(x));
    unsigned_q integer = parts.significand >> 11;
    int position = 64 + parts.exponent - 1075;
    unsigned_q bottom = integer * turn_bits(position + 128);
    unsigned_q turns = integer * turn_bits(position + 64) + (bottom >> 64);
    turns += integer * turn_bits(position) << 64;

    unsigned_d steps = ((unsigned_d)(turns >> 120) + 1) >> 1;
    signed_q fraction = turns << 7 | (unsigned_d)bottom >> 57;
    signed_d mask = ((signed_d)1 << 43) - 1;
    wide rest = exact_sum((signed_d)(fraction >> 86) * 0x1p86,
                          ((signed_d)(fraction >> 43) & mask) * 0x1p43);
    rest = wide_multiply(wide_plus(rest, (signed_d)fraction & mask), wide_scale(PI, 0x1p-134));
    return x < 0 ? (struct angle){-steps, wide_negate(rest)} : (struct angle){steps, rest};
}

INLINE struct angle reduce(double x) {
    /* What is left of pi/64 after the two parts of PI. */
    const double step_tail = -0x1.f1976b7ed8fbcp-115;
    if (RARELY(ABS(x) >= 0x1p26)) return reduce_large(x);
    double steps = NEAREST(x * (64 * M_1_PI));
    wide middle = exact_product(steps, -PI.low / 64);
    wide rest = exact_sum(FMA(steps, -PI.high / 64, x), middle.high);
    rest.low += FMA(steps, -step_tail, middle.low);
    return (struct angle){(long)steps, rest};
}

INLINE wide wide_cosine(struct angle angle) {
    return wide_sine((struct angle){angle.steps + 32, angle.rest});
}

INLINE int is_tiny_or_special(double x) {
    return bits_d(ABS(x)) - bits_d(TINY) >= INFINITE_OF(d) - bits_d(TINY);
}

double sin(double x) {
    if (RARELY(is_tiny_or_special(x))) return isfinite(x) ? x : NAN;
    return narrow(wide_sine(reduce(x)));
}

double cos(double x) {
    if (RARELY(is_tiny_or_special(x))) return isfinite(x) ? 1 : NAN;
    return narrow(wide_cosine(reduce(x)));
}

void sincos(double x, double *sine, double *cosine) {
    if (RARELY(is_tiny_or_special(x))) {
        *sine = isfinite(x) ? x : NAN;
        *cosine = isfinite(x) ? 1 : NAN;
        return;
    }
    struct angle angle = reduce(x);
    *sine = narrow(wide_sine(angle));
    *cosine = narrow(wide_cosine(angle));
}

double tan(double x) {
    if (RARELY(is_tiny_or_special(x))) return isfinite(x) ? x : NAN;
    struct angle angle = reduce(x);
    return narrow(wide_divide(normalize(wide_sine(angle)), normalize(wide_cosine(angle))));
}
