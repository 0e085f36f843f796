// The functions that take a `va_list`, for callers made for x86-64.
//
// The importer renames such a caller's NAME to __mill_x86_NAME. Its `va_list` is a struct whose
// register areas are used up, so every argument is in the tail. That differs from the Mill's own
// layout only in that an int takes eight bytes.
#include "format.h"

typedef struct {
    unsigned integer_offset, float_offset;
    va_list tail;
    void *registers;
} x86_va_list[1];

_Noreturn void __chk_fail(void);

int __mill_x86_vfprintf(FILE *stream, const char *format, x86_va_list list) {
    return __print_to_stream(stream, format, list->tail, X86_ARGUMENTS);
}

int __mill_x86_vprintf(const char *format, x86_va_list list) {
    return __mill_x86_vfprintf(stdout, format, list);
}

int __mill_x86_vsnprintf(char *string, size_t size, const char *format, x86_va_list list) {
    return __print_to_string(string, size, format, list->tail, X86_ARGUMENTS);
}

int __mill_x86_vsprintf(char *string, const char *format, x86_va_list list) {
    return __mill_x86_vsnprintf(string, SIZE_MAX, format, list);
}

int __mill_x86_vasprintf(char **result, const char *format, x86_va_list list) {
    return __print_to_heap(result, format, list->tail, X86_ARGUMENTS);
}

int __mill_x86_vdprintf(int fd, const char *format, x86_va_list list) {
    return __print_to_fd(fd, format, list->tail, X86_ARGUMENTS);
}

int __mill_x86___vprintf_chk(int level, const char *format, x86_va_list list) {
    return __mill_x86_vprintf(format, list);
}

int __mill_x86___vfprintf_chk(FILE *stream, int level, const char *format, x86_va_list list) {
    return __mill_x86_vfprintf(stream, format, list);
}

int __mill_x86___vasprintf_chk(char **result, int level, const char *format, x86_va_list list) {
    return __mill_x86_vasprintf(result, format, list);
}

int __mill_x86___vdprintf_chk(int fd, int level, const char *format, x86_va_list list) {
    return __mill_x86_vdprintf(fd, format, list);
}

int __mill_x86___vsprintf_chk(char *string, int level, size_t room, const char *format, x86_va_list list) {
    int length = __mill_x86_vsnprintf(string, room, format, list);
    if ((size_t)(length + 1L) > room)
        __chk_fail();
    return length;
}

int __mill_x86___vsnprintf_chk(char *string, size_t size, int level, size_t room, const char *format,
                               x86_va_list list) {
    if (size > room)
        __chk_fail();
    return __mill_x86_vsnprintf(string, size, format, list);
}

// scanf takes only pointers, which lie the same way in both layouts.
#define VSCANF_FAMILY(edition)                                                                       \
    int __mill_x86_##edition##vscanf(const char *format, x86_va_list list) {                         \
        return vscanf(format, list->tail);                                                           \
    }                                                                                                \
    int __mill_x86_##edition##vfscanf(FILE *stream, const char *format, x86_va_list list) {          \
        return vfscanf(stream, format, list->tail);                                                  \
    }                                                                                                \
    int __mill_x86_##edition##vsscanf(const char *string, const char *format, x86_va_list list) {    \
        return vsscanf(string, format, list->tail);                                                  \
    }
VSCANF_FAMILY()
VSCANF_FAMILY(__isoc99_)
VSCANF_FAMILY(__isoc23_)
