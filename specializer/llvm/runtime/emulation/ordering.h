/* Template: comparisons, minimum and maximum. Follows packing.h. */

INLINE int OWN(are_ordered)(BITS a, BITS b) {
    BITS x = OWN(magnitude)(a), y = OWN(magnitude)(b);
    return (x > y ? x : y) <= INFINITE;
}

/* An integer that orders as the float does. Both zeros give 0. */
INLINE SIGNED_BITS OWN(rank)(BITS x) { return (SIGNED_BITS)x < 0 ? SIGN - x : x; }

INLINE int OWN(is_equal)(BITS a, BITS b) {
    return (a == b && !OWN(is_nan)(a)) || !OWN(magnitude)(a | b);
}

INLINE int OWN(is_less)(BITS a, BITS b) {
    return OWN(are_ordered)(a, b) & (OWN(rank)(a) < OWN(rank)(b));
}

INLINE int OWN(is_less_or_equal)(BITS a, BITS b) {
    return OWN(are_ordered)(a, b) & (OWN(rank)(a) <= OWN(rank)(b));
}

/* Puts -0 before +0. Says nothing useful of NaNs or of equal operands. */
INLINE int OWN(comes_first)(BITS a, BITS b) {
    return ((SIGNED_BITS)a < (SIGNED_BITS)b) != ((SIGNED_BITS)(a & b) < 0);
}

INLINE BITS OWN(unless_nan)(BITS a, BITS b, BITS choice) {
    if (RARELY(!OWN(are_ordered)(a, b)))
        return !OWN(is_nan)(a) ? a : !OWN(is_nan)(b) ? b : CANONICAL_NAN;
    return choice;
}

INLINE BITS OWN(minimum)(BITS a, BITS b) {
    return OWN(unless_nan)(a, b, OWN(comes_first)(a, b) ? a : b);
}

INLINE BITS OWN(maximum)(BITS a, BITS b) {
    return OWN(unless_nan)(a, b, OWN(comes_first)(a, b) ? b : a);
}
