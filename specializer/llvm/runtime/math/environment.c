/* The floating-point environment, which has one rounding mode and no flags, and so no state. */
#include <fenv.h>

int fegetround(void) { return FE_TONEAREST; }
int fesetround(int mode) { return mode != FE_TONEAREST; }

int feclearexcept(int flags) { return flags != 0; }
int feraiseexcept(int flags) { return flags != 0; }
int fetestexcept(int flags) { return flags & FE_ALL_EXCEPT; }

int fegetexceptflag(fexcept_t *saved, int flags) {
    *saved = 0;
    return flags != 0;
}

int fesetexceptflag(const fexcept_t *saved, int flags) {
    (void)saved;
    return flags != 0;
}

int fegetenv(fenv_t *saved) {
    saved->__rounding = FE_TONEAREST;
    return 0;
}

int fesetenv(const fenv_t *saved) { return saved == FE_DFL_ENV ? 0 : saved->__rounding; }
int feholdexcept(fenv_t *saved) { return fegetenv(saved); }
int feupdateenv(const fenv_t *saved) { return fesetenv(saved); }
