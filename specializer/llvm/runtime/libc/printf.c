// The printf family: where the output of format.c goes.
#include "format.h"

#include <stdlib.h>

static int as_int(long length) { return length > INT32_MAX ? fail(EOVERFLOW) : length; }

int __print_to_stream(FILE *stream, const char *format, va_list list, enum argument_layout layout) {
    if (!begin_write(stream))
        return -1;
    int earlier = suspend_failure(stream);
    long length = __format(stream, format, list, layout);
    end_write(stream);
    return resume_failure(stream, earlier) ? -1 : as_int(length);
}

int __print_to_string(char *string, size_t size, const char *format, va_list list,
                      enum argument_layout layout) {
    char nowhere;
    FILE stream;
    stream.flags = STREAM_STRING;
    stream.write_next = (unsigned char *)(size ? string : &nowhere);
    stream.write_end = stream.write_next + (size ? MIN(size - 1, INT32_MAX) : 0);
    long length = __format(&stream, format, list, layout);
    *stream.write_next = 0;
    return as_int(length);
}

int __print_to_heap(char **result, const char *format, va_list list, enum argument_layout layout) {
    va_list copy;
    va_copy(copy, list);
    long length = __print_to_string(NULL, 0, format, copy, layout);
    va_end(copy);
    if (length < 0 || !(*result = malloc(length + 1)))
        return -1;
    return __print_to_string(*result, length + 1, format, list, layout);
}

int __print_to_fd(int fd, const char *format, va_list list, enum argument_layout layout) {
    unsigned char buffer[STREAM_CAPACITY];
    FILE stream = {.flags = STREAM_WRITABLE | STREAM_UNBUFFERED, .fd = fd, .buffer = buffer};
    return __print_to_stream(&stream, format, list, layout);
}

int vprintf(const char *format, va_list list) {
    return __print_to_stream(stdout, format, list, MILL_ARGUMENTS);
}

int vfprintf(FILE *stream, const char *format, va_list list) {
    return __print_to_stream(stream, format, list, MILL_ARGUMENTS);
}

int vsprintf(char *string, const char *format, va_list list) {
    return __print_to_string(string, SIZE_MAX, format, list, MILL_ARGUMENTS);
}

int vsnprintf(char *string, size_t size, const char *format, va_list list) {
    return __print_to_string(string, size, format, list, MILL_ARGUMENTS);
}

int vasprintf(char **result, const char *format, va_list list) {
    return __print_to_heap(result, format, list, MILL_ARGUMENTS);
}

int vdprintf(int fd, const char *format, va_list list) {
    return __print_to_fd(fd, format, list, MILL_ARGUMENTS);
}

int printf(const char *format, ...) {
    RETURN_WITH_LIST(__print_to_stream(stdout, format, list, MILL_ARGUMENTS));
}

int fprintf(FILE *stream, const char *format, ...) {
    RETURN_WITH_LIST(__print_to_stream(stream, format, list, MILL_ARGUMENTS));
}

int sprintf(char *string, const char *format, ...) {
    RETURN_WITH_LIST(__print_to_string(string, SIZE_MAX, format, list, MILL_ARGUMENTS));
}

int snprintf(char *string, size_t size, const char *format, ...) {
    RETURN_WITH_LIST(__print_to_string(string, size, format, list, MILL_ARGUMENTS));
}

int asprintf(char **result, const char *format, ...) {
    RETURN_WITH_LIST(__print_to_heap(result, format, list, MILL_ARGUMENTS));
}

int dprintf(int fd, const char *format, ...) {
    RETURN_WITH_LIST(__print_to_fd(fd, format, list, MILL_ARGUMENTS));
}
