/* Integer types and IEEE 754 layouts, named by the Mill's width letters: h, w, d and q.
 *
 * The headers beside this one are templates. Their includer defines WIDTH as a letter, and gets
 * functions whose names end in that letter. The macros here follow whatever WIDTH is when they are
 * used, so one file may make a template several times.
 */
#ifndef MILL_BITS_H
#define MILL_BITS_H

typedef __UINT16_TYPE__ unsigned_h;
typedef __UINT32_TYPE__ unsigned_w;
typedef __UINT64_TYPE__ unsigned_d;
typedef unsigned __int128 unsigned_q;
typedef __INT32_TYPE__ signed_w;
typedef __INT64_TYPE__ signed_d;
typedef __int128 signed_q;

/* Exponents and shift counts are as wide as their operands, since each change of width is an op. */
typedef signed_w count_w;
typedef signed_d count_d;
typedef signed_d count_q;

#define INLINE static inline __attribute__((always_inline, unused))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

#define JOIN_EXPANDED(name, letter) name##_##letter
#define JOIN(name, letter) JOIN_EXPANDED(name, letter)
#define OWN(name) JOIN(name, WIDTH)

#define SIZE_AT_h 16
#define SIZE_AT_w 32
#define SIZE_AT_d 64
#define SIZE_AT_q 128
#define FRACTION_BITS_AT_h 10
#define FRACTION_BITS_AT_w 23
#define FRACTION_BITS_AT_d 52
#define FRACTION_BITS_AT_q 112

#define UNSIGNED_OF(width) JOIN(unsigned, width)
#define SIGNED_OF(width) JOIN(signed, width)
#define SIZE_OF(width) JOIN(SIZE_AT, width)
#define FRACTION_BITS_OF(width) JOIN(FRACTION_BITS_AT, width)
#define EXPONENT_BITS_OF(width) (SIZE_OF(width) - 1 - FRACTION_BITS_OF(width))
#define BIAS_OF(width) ((1 << (EXPONENT_BITS_OF(width) - 1)) - 1)
#define SIGN_OF(width) ((UNSIGNED_OF(width))1 << (SIZE_OF(width) - 1))
#define HIDDEN_BIT_OF(width) ((UNSIGNED_OF(width))1 << FRACTION_BITS_OF(width))
#define INFINITE_OF(width) (SIGN_OF(width) - HIDDEN_BIT_OF(width))
#define CANONICAL_NAN_OF(width) (INFINITE_OF(width) | HIDDEN_BIT_OF(width) >> 1)

#define BITS UNSIGNED_OF(WIDTH)
#define SIGNED_BITS SIGNED_OF(WIDTH)
#define COUNT OWN(count)
#define SIZE SIZE_OF(WIDTH)
#define FRACTION_BITS FRACTION_BITS_OF(WIDTH)
#define EXPONENT_BITS EXPONENT_BITS_OF(WIDTH)
#define BIAS BIAS_OF(WIDTH)
#define SIGN SIGN_OF(WIDTH)
#define HIDDEN_BIT HIDDEN_BIT_OF(WIDTH)
#define INFINITE INFINITE_OF(WIDTH)
#define CANONICAL_NAN CANONICAL_NAN_OF(WIDTH)

/* Whether a count is outside [0, limit), in one comparison. */
#define IS_OUTSIDE(count, limit) ((unsigned_d)(count) >= (limit))

/* The operand is never zero. */
INLINE count_w leading_zeros_w(unsigned_w value) { return __builtin_clz(value); }
INLINE count_d leading_zeros_d(unsigned_d value) { return (unsigned)__builtin_clzll(value); }
INLINE count_q leading_zeros_q(unsigned_q value) {
    unsigned_d high = value >> 64;
    return high ? leading_zeros_d(high) : 64 + leading_zeros_d((unsigned_d)value);
}

#endif
