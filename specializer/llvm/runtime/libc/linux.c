// What Rust's `std` asks of Linux beyond POSIX's files and clocks, for a program of one thread.
#include "internal.h"

#include <stdarg.h>
#include <sys/random.h>

enum { SYS_GETTID = 186, SYS_FUTEX = 202, SYS_GETRANDOM = 318 };
enum { FUTEX_WAKE = 1, FUTEX_COMMAND = 0x7f };
enum { AT_PAGESZ = 6 };

int __cxa_atexit(void (*function)(void *), void *argument, void *module);

int gettid(void) { return PROCESS_ID; }

unsigned long getauxval(unsigned long kind) {
    if (kind == AT_PAGESZ)
        return PAGE_SIZE;
    errno = ENOENT;
    return 0;
}

// There is nobody to wake, and nobody who could end a wait before its time.
static long futex(va_list list) {
    const uint32_t *address = va_arg(list, const uint32_t *);
    if ((va_arg(list, int) & FUTEX_COMMAND) == FUTEX_WAKE)
        return 0;
    return fail(*address == va_arg(list, uint32_t) ? ETIMEDOUT : EAGAIN);
}

long syscall(long number, ...) {
    va_list list;
    va_start(list, number);
    long result;
    if (number == SYS_GETTID) {
        result = gettid();
    } else if (number == SYS_FUTEX) {
        result = futex(list);
    } else if (number == SYS_GETRANDOM) {
        void *buffer = va_arg(list, void *);
        result = getrandom(buffer, va_arg(list, size_t), 0);
    } else {
        result = fail(ENOSYS); // for statx, `std` then falls back on `stat64`
    }
    va_end(list);
    return result;
}

// The only thread ends when the program does.
int __cxa_thread_atexit_impl(void (*function)(void *), void *argument, void *module) {
    return __cxa_atexit(function, argument, module);
}

void *__dso_handle;

unsigned long pthread_self(void) { return PROCESS_ID; }

// Without the stack's bounds, `std` does without a guard page. The machine checks for overflow.
int pthread_getattr_np(unsigned long thread, void *attributes) { return ENOSYS; }
int pthread_attr_getstack(const void *attributes, void **start, size_t *size) { return ENOSYS; }
int pthread_attr_getguardsize(const void *attributes, size_t *size) { return ENOSYS; }

// Attributes need no state, because no thread can be made from them.
int pthread_attr_init(void *attributes) { return 0; }
int pthread_attr_destroy(void *attributes) { return 0; }
int pthread_attr_setstacksize(void *attributes, size_t size) { return 0; }

int pthread_create(unsigned long *thread, const void *attributes, void *(*run)(void *), void *argument) {
    return ENOSYS;
}

static void *thread_values[128];
static unsigned key_count;

// As on Linux, the main thread's values are not destroyed at exit.
int pthread_key_create(unsigned *key, void (*destroy)(void *)) {
    if (key_count == COUNT(thread_values))
        return EAGAIN;
    *key = key_count++;
    return 0;
}

int pthread_key_delete(unsigned key) { return key < key_count ? 0 : EINVAL; }
void *pthread_getspecific(unsigned key) { return key < key_count ? thread_values[key] : NULL; }

int pthread_setspecific(unsigned key, const void *value) {
    if (key >= key_count)
        return EINVAL;
    thread_values[key] = (void *)value;
    return 0;
}
