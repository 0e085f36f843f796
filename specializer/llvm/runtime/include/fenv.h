/* The floating-point environment. The machine rounds to nearest and keeps no flags, so the macros
 * for other modes and for exceptions are left undefined, as C asks.
 */
#ifndef _FENV_H
#define _FENV_H

typedef unsigned short fexcept_t;
typedef struct {
    int __rounding;
} fenv_t;

#define FE_TONEAREST 0
#define FE_ALL_EXCEPT 0
#define FE_DFL_ENV ((const fenv_t *)-1)

int fegetround(void);
int fesetround(int);
int feclearexcept(int);
int feraiseexcept(int);
int fetestexcept(int);
int fegetexceptflag(fexcept_t *, int);
int fesetexceptflag(const fexcept_t *, int);
int fegetenv(fenv_t *);
int fesetenv(const fenv_t *);
int feholdexcept(fenv_t *);
int feupdateenv(const fenv_t *);

#endif
