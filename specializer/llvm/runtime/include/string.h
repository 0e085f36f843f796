#ifndef _STRING_H
#define _STRING_H

#include <bits/base.h>

void *memcpy(void *, const void *, size_t);
void *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t);
int memcmp(const void *, const void *, size_t) __MILL_PURE;
void *memchr(const void *, int, size_t) __MILL_PURE;

size_t strlen(const char *) __MILL_PURE;
char *strcpy(char *, const char *);
char *strncpy(char *, const char *, size_t);
char *strcat(char *, const char *);
char *strncat(char *, const char *, size_t);
int strcmp(const char *, const char *) __MILL_PURE;
int strncmp(const char *, const char *, size_t) __MILL_PURE;
int strcoll(const char *, const char *) __MILL_PURE;
size_t strxfrm(char *, const char *, size_t);
char *strchr(const char *, int) __MILL_PURE;
char *strrchr(const char *, int) __MILL_PURE;
size_t strspn(const char *, const char *) __MILL_PURE;
size_t strcspn(const char *, const char *) __MILL_PURE;
char *strpbrk(const char *, const char *) __MILL_PURE;
char *strstr(const char *, const char *) __MILL_PURE;
char *strtok(char *, const char *);
char *strerror(int);

#if defined __MILL_POSIX || (defined __STDC_VERSION__ && __STDC_VERSION__ > 201710L)
void *memccpy(void *, const void *, int, size_t);
char *strdup(const char *) __attribute__((__malloc__));
char *strndup(const char *, size_t) __attribute__((__malloc__));
#endif

#ifdef __MILL_POSIX
#include <strings.h>

size_t strnlen(const char *, size_t) __MILL_PURE;
char *stpcpy(char *, const char *);
char *stpncpy(char *, const char *, size_t);
char *strtok_r(char *, const char *, char **);
char *strsep(char **, const char *);
#ifdef __MILL_GNU
char *strerror_r(int, char *, size_t);
#else
int strerror_r(int, char *, size_t) __asm__("__xpg_strerror_r");
#endif
#endif

#ifdef __MILL_GNU
void *mempcpy(void *, const void *, size_t);
void *memrchr(const void *, int, size_t) __MILL_PURE;
void *memmem(const void *, size_t, const void *, size_t) __MILL_PURE;
char *strchrnul(const char *, int) __MILL_PURE;
char *strcasestr(const char *, const char *) __MILL_PURE;
size_t strlcpy(char *, const char *, size_t);
size_t strlcat(char *, const char *, size_t);
#endif

#endif
