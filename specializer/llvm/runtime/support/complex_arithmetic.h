/* Template: (a + bi)(c + di) and (a + bi) / (c + di) at WIDTH.
 *
 * C's Annex G counts a number as infinite if either part is, even when the other is a NaN. Where
 * the plain formulas give two NaNs, such an operand is replaced by its direction and tried again.
 */

#define COMPLEX OWN(complex)

INLINE FLOAT OWN(absolute)(FLOAT x) { return OWN(value)(OWN(magnitude)(OWN(bits)(x))); }
INLINE int OWN(is_infinite)(FLOAT x) { return OWN(magnitude)(OWN(bits)(x)) == INFINITE; }
INLINE int OWN(is_finite)(FLOAT x) { return OWN(magnitude)(OWN(bits)(x)) < INFINITE; }

INLINE FLOAT OWN(with_sign_of)(FLOAT magnitude, FLOAT x) {
    return OWN(value)(OWN(bits)(magnitude) | (OWN(bits)(x) & SIGN));
}

INLINE FLOAT OWN(power_of_two)(int power) {
    return OWN(value)((BITS)(BIAS + power) << FRACTION_BITS);
}

/* If x + yi is infinite, makes it a finite number in the same direction. */
INLINE int OWN(reduce_infinity)(FLOAT *x, FLOAT *y) {
    if (!OWN(is_infinite)(*x) && !OWN(is_infinite)(*y)) return 0;
    *x = OWN(with_sign_of)(OWN(is_infinite)(*x) ? 1 : 0, *x);
    *y = OWN(with_sign_of)(OWN(is_infinite)(*y) ? 1 : 0, *y);
    return 1;
}

INLINE FLOAT OWN(zero_if_nan)(FLOAT x) { return x != x ? OWN(with_sign_of)(0, x) : x; }

INLINE COMPLEX OWN(complex_product)(FLOAT a, FLOAT b, FLOAT c, FLOAT d) {
    FLOAT ac = a * c, bd = b * d, ad = a * d, bc = b * c;
    FLOAT real = ac - bd, imaginary = ad + bc;
    if (real == real || imaginary == imaginary) return __builtin_complex(real, imaginary);

    int infinities = OWN(reduce_infinity)(&a, &b) + OWN(reduce_infinity)(&c, &d);
    infinities += OWN(is_infinite)(ac) + OWN(is_infinite)(bd);
    infinities += OWN(is_infinite)(ad) + OWN(is_infinite)(bc);
    if (!infinities) return __builtin_complex(real, imaginary);
    a = OWN(zero_if_nan)(a), b = OWN(zero_if_nan)(b);
    c = OWN(zero_if_nan)(c), d = OWN(zero_if_nan)(d);
    FLOAT infinity = OWN(value)(INFINITE);
    return __builtin_complex(infinity * (a * c - b * d), infinity * (a * d + b * c));
}

#if SIZE == 32
/* No product of floats overflows or underflows as a double. */
INLINE COMPLEX OWN(finite_quotient)(double a, double b, double c, double d) {
    double norm = c * c + d * d;
    return __builtin_complex((float)((a * c + b * d) / norm), (float)((b * c - a * d) / norm));
}
#else
/* x * small / large, given the ratio of those two, which may have underflowed. */
INLINE FLOAT OWN(times_ratio)(FLOAT x, FLOAT ratio, FLOAT small, FLOAT large) {
    return OWN(exponent_field)(OWN(bits)(ratio)) || small == 0 ? x * ratio : x / large * small;
}

/* Smith's method, which divides through by the divisor's larger part and so never squares it. */
INLINE COMPLEX OWN(finite_quotient)(FLOAT a, FLOAT b, FLOAT c, FLOAT d) {
    int is_steep = OWN(absolute)(c) < OWN(absolute)(d);
    FLOAT large = is_steep ? d : c, small = is_steep ? c : d;
    COUNT top = OWN(exponent_field)(OWN(bits)(OWN(absolute)(a) < OWN(absolute)(b) ? b : a));
    COUNT bottom = OWN(exponent_field)(OWN(bits)(large));
    COUNT highest = top > bottom ? top : bottom;
    if (RARELY(highest >= 2 * BIAS || top < SIZE || bottom < SIZE)) {
        int has_room = highest < 2 * BIAS - SIZE;
        FLOAT scale = OWN(power_of_two)(has_room ? SIZE : highest >= 2 * BIAS ? -1 : 0);
        a *= scale, b *= scale, large *= scale, small *= scale;
    }
    FLOAT ratio = small / large, divisor = small * ratio + large;
    FLOAT a_part = OWN(times_ratio)(a, ratio, small, large);
    FLOAT b_part = OWN(times_ratio)(b, ratio, small, large);
    return __builtin_complex((is_steep ? a_part + b : b_part + a) / divisor,
                             (is_steep ? b_part - a : b - a_part) / divisor);
}
#endif

INLINE COMPLEX OWN(complex_quotient)(FLOAT a, FLOAT b, FLOAT c, FLOAT d) {
    COMPLEX plain = OWN(finite_quotient)(a, b, c, d);
    if (__real__ plain == __real__ plain || __imag__ plain == __imag__ plain) return plain;

    FLOAT size = OWN(value)(INFINITE);
    if (c == 0 && d == 0) {
        size = OWN(with_sign_of)(size, c);
        return __builtin_complex(size * a, size * b);
    }
    if (OWN(is_finite)(a) && OWN(is_finite)(b) && OWN(reduce_infinity)(&c, &d))
        size = 0;
    else if (!OWN(is_finite)(c) || !OWN(is_finite)(d) || !OWN(reduce_infinity)(&a, &b))
        return plain;
    return __builtin_complex(size * (a * c + b * d), size * (b * c - a * d));
}
