#ifndef _STDIO_H
#define _STDIO_H

#include <bits/base.h>

typedef struct _IO_FILE FILE;

typedef struct {
    long __offset, __state;
} fpos_t;

#define EOF (-1)
#define BUFSIZ 8192
#define FOPEN_MAX 16
#define FILENAME_MAX 4096
#define L_tmpnam 20
#define TMP_MAX 238328

#define _IOFBF 0
#define _IOLBF 1
#define _IONBF 2

#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2

extern FILE *stdin, *stdout, *stderr;
#define stdin stdin
#define stdout stdout
#define stderr stderr

int remove(const char *);
int rename(const char *, const char *);
FILE *tmpfile(void);
char *tmpnam(char *);

FILE *fopen(const char *, const char *);
FILE *freopen(const char *, const char *, FILE *);
int fclose(FILE *);
int fflush(FILE *);
void setbuf(FILE *, char *);
int setvbuf(FILE *, char *, int, size_t);

int printf(const char *, ...) __MILL_PRINTF(1, 2);
int fprintf(FILE *, const char *, ...) __MILL_PRINTF(2, 3);
int sprintf(char *, const char *, ...) __MILL_PRINTF(2, 3);
int vprintf(const char *, __builtin_va_list) __MILL_PRINTF(1, 0);
int vfprintf(FILE *, const char *, __builtin_va_list) __MILL_PRINTF(2, 0);
int vsprintf(char *, const char *, __builtin_va_list) __MILL_PRINTF(2, 0);

int scanf(const char *, ...) __MILL_SCANF(1, 2);
int fscanf(FILE *, const char *, ...) __MILL_SCANF(2, 3);
int sscanf(const char *, const char *, ...) __MILL_SCANF(2, 3);

int fgetc(FILE *);
int getc(FILE *);
int getchar(void);
int ungetc(int, FILE *);
char *fgets(char *, int, FILE *);
size_t fread(void *, size_t, size_t, FILE *);
#if !defined __STDC_VERSION__ || __STDC_VERSION__ < 201112L
char *gets(char *);
#endif

int fputc(int, FILE *);
int putc(int, FILE *);
int putchar(int);
int fputs(const char *, FILE *);
int puts(const char *);
size_t fwrite(const void *, size_t, size_t, FILE *);

int fseek(FILE *, long, int);
long ftell(FILE *);
void rewind(FILE *);
int fgetpos(FILE *, fpos_t *);
int fsetpos(FILE *, const fpos_t *);

void clearerr(FILE *);
int feof(FILE *);
int ferror(FILE *);
void perror(const char *);

#ifdef __MILL_C99
int snprintf(char *, size_t, const char *, ...) __MILL_PRINTF(3, 4);
int vsnprintf(char *, size_t, const char *, __builtin_va_list) __MILL_PRINTF(3, 0);
int vscanf(const char *, __builtin_va_list) __MILL_SCANF(1, 0);
int vfscanf(FILE *, const char *, __builtin_va_list) __MILL_SCANF(2, 0);
int vsscanf(const char *, const char *, __builtin_va_list) __MILL_SCANF(2, 0);
#endif

#ifdef __MILL_POSIX
typedef __builtin_va_list va_list;
typedef long off_t;
typedef long ssize_t;

#define P_tmpdir "."

FILE *fdopen(int, const char *);
int fileno(FILE *);
int fseeko(FILE *, off_t, int);
off_t ftello(FILE *);
void setlinebuf(FILE *);
ssize_t getline(char **, size_t *, FILE *);
ssize_t getdelim(char **, size_t *, int, FILE *);
int dprintf(int, const char *, ...) __MILL_PRINTF(2, 3);
int vdprintf(int, const char *, va_list) __MILL_PRINTF(2, 0);
FILE *popen(const char *, const char *);
int pclose(FILE *);

void flockfile(FILE *);
void funlockfile(FILE *);
int getc_unlocked(FILE *);
int getchar_unlocked(void);
int putc_unlocked(int, FILE *);
int putchar_unlocked(int);
size_t fread_unlocked(void *, size_t, size_t, FILE *);
size_t fwrite_unlocked(const void *, size_t, size_t, FILE *);
#endif

#ifdef __MILL_GNU
int asprintf(char **, const char *, ...) __MILL_PRINTF(2, 3);
int vasprintf(char **, const char *, va_list) __MILL_PRINTF(2, 0);
char *fgets_unlocked(char *, int, FILE *);
int fputs_unlocked(const char *, FILE *);
#endif

#endif
