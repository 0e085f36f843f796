#ifndef _STDLIB_H
#define _STDLIB_H

#include <bits/base.h>

#define __need_wchar_t
#include <stddef.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
#define MB_CUR_MAX ((size_t)1)

typedef struct {
    int quot, rem;
} div_t;

typedef struct {
    long quot, rem;
} ldiv_t;

double atof(const char *);
int atoi(const char *);
long atol(const char *);
double strtod(const char *, char **);
long strtol(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);

int rand(void);
void srand(unsigned);

void *malloc(size_t) __attribute__((__malloc__));
void *calloc(size_t, size_t) __attribute__((__malloc__));
void *realloc(void *, size_t);
void free(void *);

__MILL_NORETURN void abort(void);
__MILL_NORETURN void exit(int);
int atexit(void (*)(void));
char *getenv(const char *);
int system(const char *);

void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));

int abs(int) __MILL_CONST;
long labs(long) __MILL_CONST;
div_t div(int, int) __MILL_CONST;
ldiv_t ldiv(long, long) __MILL_CONST;

int mblen(const char *, size_t);
int mbtowc(wchar_t *, const char *, size_t);
int wctomb(char *, wchar_t);
size_t mbstowcs(wchar_t *, const char *, size_t);
size_t wcstombs(char *, const wchar_t *, size_t);

#ifdef __MILL_C99
typedef struct {
    long long quot, rem;
} lldiv_t;

long long atoll(const char *);
float strtof(const char *, char **);
long double strtold(const char *, char **);
long long strtoll(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
long long llabs(long long) __MILL_CONST;
lldiv_t lldiv(long long, long long) __MILL_CONST;
void *aligned_alloc(size_t, size_t) __attribute__((__malloc__));
__MILL_NORETURN void _Exit(int);
__MILL_NORETURN void quick_exit(int);
int at_quick_exit(void (*)(void));
#endif

#ifdef __MILL_POSIX
#include <alloca.h>
#include <sys/types.h>

int posix_memalign(void **, size_t, size_t);
void *valloc(size_t);
void *reallocarray(void *, size_t, size_t);

int setenv(const char *, const char *, int);
int unsetenv(const char *);
int putenv(char *);
int mkstemp(char *);
char *realpath(const char *, char *);

long random(void);
void srandom(unsigned);
int rand_r(unsigned *);
void srand48(long);
double drand48(void);
long lrand48(void);
long mrand48(void);
double erand48(unsigned short[3]);
long nrand48(unsigned short[3]);
long jrand48(unsigned short[3]);
#endif

#ifdef __MILL_GNU
void qsort_r(void *, size_t, size_t, int (*)(const void *, const void *, void *), void *);
#endif

#endif
