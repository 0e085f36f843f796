// Date arithmetic that calendar.c and strftime.c share.
#pragma once

#include "internal.h"

#include <time.h>

// `divisor` is positive.
static inline long floor_divide(long dividend, long divisor) {
    return dividend / divisor - (dividend % divisor < 0);
}

static inline bool is_leap_year(long year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }
