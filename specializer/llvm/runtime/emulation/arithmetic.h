/* Template: correctly rounded add, multiply and fused multiply-add. Follows packing.h. */

INLINE BITS OWN(add)(BITS a, BITS b) {
    int swap = OWN(magnitude)(a) < OWN(magnitude)(b);
    BITS larger = swap ? b : a, smaller = swap ? a : b;
    int subtracts = (SIGNED_BITS)(a ^ b) < 0;
    UNPACKED x = OWN(unpack_normal)(larger), y = OWN(unpack_normal)(smaller);
    if (RARELY(x.exponent > 2 * BIAS))
        return OWN(is_nan)(larger) || (a ^ b) == SIGN ? CANONICAL_NAN : larger;
    if (RARELY(y.exponent == 0)) {
        if (!OWN(magnitude)(smaller)) return OWN(magnitude)(larger) ? larger : a & b;
        x = OWN(unpack)(larger);
        y = OWN(unpack)(smaller);
    }
    BITS aligned = OWN(shift_sticky)(y.significand, x.exponent - y.exponent + 2);
    BITS sum = (x.significand >> 2) + (subtracts ? -aligned : aligned);
    if (RARELY(!sum)) return 0;
    return OWN(normalize_and_pack)(larger & SIGN, x.exponent + 1, sum);
}

struct OWN(pair) {
    BITS high, low;
};
#define PAIR struct OWN(pair)

/* Neither factor has its top bit set, so the middle terms add up without a carry. */
INLINE PAIR OWN(full_product)(BITS a, BITS b) {
#if SIZE == 32
    unsigned_d product = (unsigned_d)a * b;
    return (PAIR){product >> 32, product};
#else
    enum { half = SIZE / 2 };
    BITS mask = ((BITS)1 << half) - 1;
    BITS bottom = (a & mask) * (b & mask);
    BITS middle = (a & mask) * (b >> half) + (a >> half) * (b & mask) + (bottom >> half);
    return (PAIR){(a >> half) * (b >> half) + (middle >> half), middle << half | (bottom & mask)};
#endif
}

INLINE int OWN(is_zero_or_special)(BITS x) { return OWN(magnitude)(x) - 1 >= INFINITE - 1; }

/* The product when a factor is zero, infinite or NaN. */
INLINE BITS OWN(special_product)(BITS a, BITS b) {
    BITS x = OWN(magnitude)(a), y = OWN(magnitude)(b), sign = (a ^ b) & SIGN;
    BITS larger = x > y ? x : y;
    if (larger < INFINITE) return sign;
    return larger > INFINITE || !x || !y ? CANONICAL_NAN : sign | INFINITE;
}

INLINE BITS OWN(multiply)(BITS a, BITS b) {
    UNPACKED x = OWN(unpack_normal)(a), y = OWN(unpack_normal)(b);
    if (RARELY(!OWN(is_normal)(a) || !OWN(is_normal)(b))) {
        if (OWN(is_zero_or_special)(a) || OWN(is_zero_or_special)(b))
            return OWN(special_product)(a, b);
        x = OWN(unpack)(a);
        y = OWN(unpack)(b);
    }
    PAIR product = OWN(full_product)(x.significand >> 1, y.significand >> 1);
    return OWN(normalize_and_pack)((a ^ b) & SIGN, x.exponent + y.exponent - BIAS + 2,
                                   product.high | (product.low != 0));
}

INLINE PAIR OWN(shift_pair_sticky)(PAIR value, COUNT count) {
    if (count >= SIZE)
        return (PAIR){0, OWN(shift_sticky)(value.high, count - SIZE) | (value.low != 0)};
    BITS crossing = value.high << 1 << (SIZE - 1 - count);
    return (PAIR){value.high >> count, crossing | OWN(shift_sticky)(value.low, count)};
}

INLINE PAIR OWN(negate_pair)(PAIR value) {
    return (PAIR){-value.high - (value.low != 0), -value.low};
}

/* a * b + c. Both terms end in many zeros, so whenever they are close enough to cancel, aligning
 * them loses nothing.
 */
INLINE BITS OWN(multiply_add)(BITS a, BITS b, BITS c) {
    UNPACKED x = OWN(unpack_normal)(a), y = OWN(unpack_normal)(b), z = OWN(unpack_normal)(c);
    if (RARELY(!OWN(is_normal)(a) || !OWN(is_normal)(b) || !OWN(is_normal)(c))) {
        if (OWN(is_zero_or_special)(a) || OWN(is_zero_or_special)(b))
            return OWN(add)(OWN(special_product)(a, b), c);
        if (OWN(magnitude)(c) >= INFINITE) return OWN(is_nan)(c) ? CANONICAL_NAN : c;
        x = OWN(unpack)(a);
        y = OWN(unpack)(b);
        z = OWN(magnitude)(c) ? OWN(unpack)(c) : (UNPACKED){x.exponent + y.exponent - BIAS, 0};
    }
    PAIR product = OWN(full_product)(x.significand >> 1, y.significand >> 1);
    PAIR addend = {z.significand >> 3, 0};
    COUNT lead = x.exponent + y.exponent - BIAS - z.exponent;
    COUNT exponent = z.exponent + (lead > 0 ? lead : 0) + 2;
    BITS sign = (lead > 0 ? a ^ b : c) & SIGN;
    PAIR fixed = lead > 0 ? product : addend;
    PAIR moved = OWN(shift_pair_sticky)(lead > 0 ? addend : product, lead > 0 ? lead : -lead);
    if ((a ^ b ^ c) & SIGN) moved = OWN(negate_pair)(moved);

    PAIR sum = {fixed.high + moved.high, fixed.low + moved.low};
    sum.high += sum.low < fixed.low;
    if (RARELY(sum.high & SIGN)) {
        sum = OWN(negate_pair)(sum);
        sign ^= SIGN;
    }
    if (RARELY(!sum.high)) {
        if (!sum.low) return 0;
        sum = (PAIR){sum.low >> 1, sum.low << (SIZE - 1)};
        exponent -= SIZE - 1;
    }
    COUNT shift = OWN(leading_zeros)(sum.high) - 1;
    BITS significand = sum.high << shift | sum.low >> 1 >> (SIZE - 1 - shift);
    return OWN(round_and_pack)(sign, exponent - shift, significand | (sum.low << shift != 0));
}
