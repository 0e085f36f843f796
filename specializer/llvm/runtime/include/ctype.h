#ifndef _CTYPE_H
#define _CTYPE_H

#include <features.h>

int isalnum(int), isalpha(int), isblank(int), iscntrl(int), isdigit(int), isgraph(int);
int islower(int), isprint(int), ispunct(int), isspace(int), isupper(int), isxdigit(int);
int tolower(int), toupper(int);

/* The bits are glibc's, so that one table also serves IR made with its headers. */
enum {
    __CTYPE_BLANK = 0x1,
    __CTYPE_CNTRL = 0x2,
    __CTYPE_PUNCT = 0x4,
    __CTYPE_ALNUM = 0x8,
    __CTYPE_UPPER = 0x100,
    __CTYPE_LOWER = 0x200,
    __CTYPE_ALPHA = 0x400,
    __CTYPE_DIGIT = 0x800,
    __CTYPE_XDIGIT = 0x1000,
    __CTYPE_SPACE = 0x2000,
    __CTYPE_PRINT = 0x4000,
    __CTYPE_GRAPH = 0x8000
};

/* Covers -128 to 255, because programs pass plain chars. */
extern const unsigned short __ctype_classes[384];
#define __ctype_is(c, class) ((__ctype_classes + 128)[(int)(c)] & (class))

#define isalnum(c) __ctype_is(c, __CTYPE_ALNUM)
#define isalpha(c) __ctype_is(c, __CTYPE_ALPHA)
#define isblank(c) __ctype_is(c, __CTYPE_BLANK)
#define iscntrl(c) __ctype_is(c, __CTYPE_CNTRL)
#define isdigit(c) ((unsigned)(c) - '0' < 10u)
#define isgraph(c) __ctype_is(c, __CTYPE_GRAPH)
#define islower(c) __ctype_is(c, __CTYPE_LOWER)
#define isprint(c) __ctype_is(c, __CTYPE_PRINT)
#define ispunct(c) __ctype_is(c, __CTYPE_PUNCT)
#define isspace(c) __ctype_is(c, __CTYPE_SPACE)
#define isupper(c) __ctype_is(c, __CTYPE_UPPER)
#define isxdigit(c) __ctype_is(c, __CTYPE_XDIGIT)

__MILL_INLINE int tolower(int __c) { return (unsigned)__c - 'A' < 26 ? __c + ('a' - 'A') : __c; }
__MILL_INLINE int toupper(int __c) { return (unsigned)__c - 'a' < 26 ? __c - ('a' - 'A') : __c; }

#ifdef __MILL_POSIX
int isascii(int), toascii(int);
#define isascii(c) ((unsigned)(c) < 128u)
#define toascii(c) ((c) & 127)
#define _tolower(c) tolower(c)
#define _toupper(c) toupper(c)
#endif

#endif
