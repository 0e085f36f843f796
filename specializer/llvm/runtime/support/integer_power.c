/* What the importer calls for llvm.powi: a float to an integer power, by repeated squaring. */

#define DEFINE_POWER(name, type)                                                                   \
    type name(type base, int power) {                                                              \
        unsigned left = power < 0 ? -(unsigned)power : (unsigned)power;                            \
        type result = left & 1 ? base : 1;                                                         \
        while (left >>= 1) {                                                                       \
            base *= base;                                                                          \
            if (left & 1) result *= base;                                                          \
        }                                                                                          \
        return power < 0 ? 1 / result : result;                                                    \
    }

DEFINE_POWER(__powisf2, float)
DEFINE_POWER(__powidf2, double)
DEFINE_POWER(__powitf2, long double)
