#ifndef _SYS_TIME_H
#define _SYS_TIME_H

#include <bits/timespec.h>
#include <sys/types.h>

struct timeval {
    time_t tv_sec;
    suseconds_t tv_usec;
};

struct timezone {
    int tz_minuteswest, tz_dsttime;
};

int gettimeofday(struct timeval *, void *);
int utimes(const char *, const struct timeval[2]);

#define timerisset(t) ((t)->tv_sec || (t)->tv_usec)
#define timerclear(t) ((t)->tv_sec = (t)->tv_usec = 0)
#define timercmp(a, b, op) \
    ((a)->tv_sec == (b)->tv_sec ? (a)->tv_usec op (b)->tv_usec : (a)->tv_sec op (b)->tv_sec)
#define timeradd(a, b, sum) __timercombine(a, +, b, sum)
#define timersub(a, b, difference) __timercombine(a, -, b, difference)
#define __timercombine(a, op, b, result)                       \
    do {                                                       \
        long __micro = (a)->tv_usec op (b)->tv_usec;           \
        long __carry = (__micro >= 1000000) - (__micro < 0);   \
        (result)->tv_sec = (a)->tv_sec op (b)->tv_sec + __carry; \
        (result)->tv_usec = __micro - __carry * 1000000;       \
    } while (0)

#endif
