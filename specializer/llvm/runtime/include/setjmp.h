#ifndef _SETJMP_H
#define _SETJMP_H

#include <features.h>

/* As large as glibc's. Word 0 is the frame's number and word 1 the address to resume at. */
typedef long jmp_buf[25];

__attribute__((__returns_twice__)) int setjmp(jmp_buf);
__MILL_NORETURN void longjmp(jmp_buf, int);
#define setjmp setjmp

#ifdef __MILL_POSIX
typedef jmp_buf sigjmp_buf;

__attribute__((__returns_twice__)) int _setjmp(jmp_buf);
__attribute__((__returns_twice__)) int sigsetjmp(sigjmp_buf, int);
__MILL_NORETURN void _longjmp(jmp_buf, int);
__MILL_NORETURN void siglongjmp(sigjmp_buf, int);
#endif

#endif
