// The second half of a non-local jump. The importer expands `setjmp` where it is called.
#include "internal.h"

#include <setjmp.h>

_Noreturn void __mill_unwind(long frame, long target, int value);

void longjmp(jmp_buf saved, int value) { __mill_unwind(saved[0], saved[1], value ? value : 1); }
void _longjmp(jmp_buf saved, int value) { longjmp(saved, value); }
void siglongjmp(sigjmp_buf saved, int value) { longjmp(saved, value); }
