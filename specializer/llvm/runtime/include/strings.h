#ifndef _STRINGS_H
#define _STRINGS_H

#include <bits/base.h>

int bcmp(const void *, const void *, size_t) __MILL_PURE;
void bcopy(const void *, void *, size_t);
void bzero(void *, size_t);
char *index(const char *, int) __MILL_PURE;
char *rindex(const char *, int) __MILL_PURE;
int ffs(int) __MILL_CONST;
int ffsl(long) __MILL_CONST;
int ffsll(long long) __MILL_CONST;
int strcasecmp(const char *, const char *) __MILL_PURE;
int strncasecmp(const char *, const char *, size_t) __MILL_PURE;

#endif
