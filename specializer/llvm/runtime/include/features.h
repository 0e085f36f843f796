/* Which names the standard headers declare beyond ISO C. The rules are glibc's, so that a program
   with a `getline` of its own builds here whenever it builds on Linux. */
#ifndef _FEATURES_H
#define _FEATURES_H

#if defined _GNU_SOURCE
#define __MILL_GNU 1
#endif

#if !defined __STRICT_ANSI__ || defined _GNU_SOURCE || defined _DEFAULT_SOURCE || \
    defined _BSD_SOURCE || defined _POSIX_SOURCE || defined _POSIX_C_SOURCE || defined _XOPEN_SOURCE
#define __MILL_POSIX 1
#endif

#if defined __MILL_POSIX || (defined __STDC_VERSION__ && __STDC_VERSION__ >= 199901L)
#define __MILL_C99 1
#endif

#define __MILL_NORETURN __attribute__((__noreturn__))
#define __MILL_PURE __attribute__((__pure__))
#define __MILL_CONST __attribute__((__const__))
#define __MILL_PRINTF(format, first) __attribute__((__format__(__printf__, format, first)))
#define __MILL_SCANF(format, first) __attribute__((__format__(__scanf__, format, first)))

/* A body for the compiler to inline. The library holds the function itself. */
#define __MILL_INLINE extern __inline__ __attribute__((__gnu_inline__))

#endif
