/* What the Mill has and C lacks: overflow modes, None and NaR, the cycle counter, turfs and portals.
 * docs/mill-h.md and docs/protection.md describe them.
 *
 * Each function here is an op, which the importer knows by its assembler name, so none has an address. There
 * are no inline wrappers, because without optimization their arguments would go through memory, which holds
 * neither a None nor a NaR. */
#ifndef _MILL_H
#define _MILL_H

#include <stddef.h>
#include <stdint.h>

/* The suffix keeps declarations of one op with different types apart. It starts with an underscore,
 * because a program may well define `u8` as a macro. */
#define __MILL_OP(op, suffix) __asm__("__mill_op_" #op #suffix) __attribute__((__const__))

/* mill_{add,sub,mul,shift}_{modulo,saturating,excepting,widening}_{i,u}{8,16,32,64,128}, and
 * mill_narrow_{modulo,saturating,excepting}_{i,u}{8,16,32,64}. Nothing widens from 128 bits. */

#define __MILL_MODES(name, op, sign, tag, type, second)                                                      \
    type mill_##name##_modulo##tag(type, second) __MILL_OP(op, tag);                                         \
    type mill_##name##_saturating##tag(type, second) __MILL_OP(op##sign##s, tag);                            \
    type mill_##name##_excepting##tag(type, second) __MILL_OP(op##sign##x, tag);

#define __MILL_ARITHMETIC(sign, tag, type)                                                                   \
    __MILL_MODES(add, add, sign, tag, type, type)                                                            \
    __MILL_MODES(sub, sub, sign, tag, type, type)                                                            \
    __MILL_MODES(mul, mul, sign, tag, type, type)                                                            \
    __MILL_MODES(shift, shiftl, sign, tag, type, unsigned)

#define __MILL_INTEGER(sign, tag, type, doubled, wide)                                                       \
    __MILL_ARITHMETIC(sign, tag, type)                                                                       \
    doubled mill_add_widening##tag(type, type) __MILL_OP(add##sign##w, tag);                                 \
    doubled mill_sub_widening##tag(type, type) __MILL_OP(sub##sign##w, tag);                                 \
    doubled mill_mul_widening##tag(type, type) __MILL_OP(mul##sign##w, tag);                                 \
    doubled mill_shift_widening##tag(type, unsigned) __MILL_OP(shiftl##sign##w, tag);                        \
    type mill_narrow_modulo##tag(wide) __MILL_OP(narrow, tag);                                               \
    type mill_narrow_saturating##tag(wide) __MILL_OP(narrow##sign##s, tag);                                  \
    type mill_narrow_excepting##tag(wide) __MILL_OP(narrow##sign##x, tag);

__MILL_INTEGER(s, _i8, int8_t, int16_t, int64_t)
__MILL_INTEGER(s, _i16, int16_t, int32_t, int64_t)
__MILL_INTEGER(s, _i32, int32_t, int64_t, int64_t)
__MILL_INTEGER(s, _i64, int64_t, __int128_t, __int128_t)
__MILL_ARITHMETIC(s, _i128, __int128_t)
__MILL_INTEGER(u, _u8, uint8_t, uint16_t, uint64_t)
__MILL_INTEGER(u, _u16, uint16_t, uint32_t, uint64_t)
__MILL_INTEGER(u, _u32, uint32_t, uint64_t, uint64_t)
__MILL_INTEGER(u, _u64, uint64_t, __uint128_t, __uint128_t)
__MILL_ARITHMETIC(u, _u128, __uint128_t)

/* None and NaR of an integer type, a pointer type, float or double. A conversion passes both on. */

long __mill_none(void) __MILL_OP(none, _long);
long __mill_nar(long __shape, unsigned char __kind) __MILL_OP(nar, _long);

#define MILL_NONE(type) ((type)__mill_none())
#define MILL_NAR(type) ((type)__mill_nar(0, 6)) /* of the kind "user" */

/* mill_is_none(x), and mill_is_nar(x), which is true of a None too. */

#define __MILL_TESTS(tag, type)                                                                              \
    __extension__ int mill_is_none(type) __MILL_OP(isnone, tag) __attribute__((__overloadable__));           \
    __extension__ int mill_is_nar(type) __MILL_OP(isnar, tag) __attribute__((__overloadable__));

__MILL_TESTS(_int, int)
__MILL_TESTS(_uint, unsigned)
__MILL_TESTS(_long, long)
__MILL_TESTS(_ulong, unsigned long)
__MILL_TESTS(_llong, long long)
__MILL_TESTS(_ullong, unsigned long long)
__MILL_TESTS(_i128, __int128_t)
__MILL_TESTS(_u128, __uint128_t)
__MILL_TESTS(_float, float)
__MILL_TESTS(_double, double)
__MILL_TESTS(_pointer, const volatile void *)

/* The cycles since the run began. */
uint64_t mill_cycles(void) __asm__("__mill_op_cycles");

typedef long mill_turf;

mill_turf mill_current_turf(void) __asm__("__mill_op_turf");

/* A turf with its own stack, heap and copy of the initial data; or a negated error number. */
mill_turf mill_new_turf(void) __asm__("__mill_outcall_turf");

long __mill_make_portal(mill_turf, void (*)(void)) __asm__("__mill_outcall_portal");

static __inline__ long __mill_portal(mill_turf __turf, void (*__function)(void)) {
    long __portal = __mill_make_portal(__turf, __function);
    return __portal < 0 ? 0 : __portal;
}

/* A pointer of the function's own type, through which it runs in `turf`. It is null unless that is the current
 * turf or one that the current turf made. */
#define mill_portal(turf, function)                                                                          \
    ((__typeof__(&*(function)))__mill_portal(turf, (void (*)(void))(function)))

/* Rights are part of the op, so they must be a constant. */
enum mill_rights { MILL_READ = 1, MILL_WRITE = 2, MILL_READ_WRITE = 3 };

/* Lends a range to the callee of this function's next portal call, until it returns. */
void mill_pass(enum mill_rights, const volatile void *__start, size_t __bytes) __asm__("__mill_op_pass");

/* Gives a range to a turf, and takes it back. */
void mill_grant(enum mill_rights, mill_turf, const volatile void *__start, size_t __bytes)
    __asm__("__mill_op_grant");
void mill_revoke(mill_turf, const volatile void *__start, size_t __bytes) __asm__("__mill_op_revoke");

#undef __MILL_OP
#undef __MILL_MODES
#undef __MILL_ARITHMETIC
#undef __MILL_INTEGER
#undef __MILL_TESTS

#endif
