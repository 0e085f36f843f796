/* What the importer calls for arithmetic on long double, which no member has. */
#include "floats.h"

#define WIDTH q
#include "../emulation/arithmetic.h"
#include "../emulation/ordering.h"
#include "../emulation/quotients.h"

static __attribute__((noinline)) unsigned_q sum(unsigned_q a, unsigned_q b) { return add_q(a, b); }

long double __addtf3(long double a, long double b) { return value_q(sum(bits_q(a), bits_q(b))); }

long double __subtf3(long double a, long double b) {
    return value_q(sum(bits_q(a), bits_q(b) ^ SIGN));
}

long double __multf3(long double a, long double b) {
    return value_q(multiply_q(bits_q(a), bits_q(b)));
}

long double __divtf3(long double a, long double b) {
    return value_q(divide_q(bits_q(a), bits_q(b)));
}

/* The caller compares the result with zero. A NaN has to make that comparison false. */
static __attribute__((noinline)) int compare(unsigned_q a, unsigned_q b, int if_unordered) {
    if (!are_ordered_q(a, b)) return if_unordered;
    return (rank_q(a) > rank_q(b)) - (rank_q(a) < rank_q(b));
}

int __eqtf2(long double a, long double b) { return compare(bits_q(a), bits_q(b), 1); }
int __netf2(long double a, long double b) { return compare(bits_q(a), bits_q(b), 1); }
int __lttf2(long double a, long double b) { return compare(bits_q(a), bits_q(b), 1); }
int __letf2(long double a, long double b) { return compare(bits_q(a), bits_q(b), 1); }
int __gttf2(long double a, long double b) { return compare(bits_q(a), bits_q(b), -1); }
int __getf2(long double a, long double b) { return compare(bits_q(a), bits_q(b), -1); }
int __unordtf2(long double a, long double b) { return compare(bits_q(a), bits_q(b), 2) == 2; }
