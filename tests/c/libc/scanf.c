// The scanf family and strtol: what is matched, what is stored and where reading stops.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static void integers(const char *input, const char *format) {
    int a = -7, b = -7, c = -7;
    int count = sscanf(input, format, &a, &b, &c);
    printf("'%s' by '%s': %d: %d %d %d\n", input, format, count, a, b, c);
}

static void strings(const char *input, const char *format) {
    char a[16] = "-", b[16] = "-";
    int count = sscanf(input, format, a, b);
    printf("'%s' by '%s': %d: '%s' '%s'\n", input, format, count, a, b);
}

static void real(const char *input) {
    double value = -7;
    int used = -1;
    int count = sscanf(input, "%lf%n", &value, &used);
    printf("'%s': %d: %a after %d\n", input, count, value, used);
}

static void convert(const char *text, int base) {
    char *end;
    errno = 0;
    long value = strtol(text, &end, base);
    printf("'%s' base %d: %ld %d after %d;", text, base, value, errno, (int)(end - text));
    errno = 0;
    unsigned long magnitude = strtoul(text, NULL, base);
    printf(" %lu %d\n", magnitude, errno);
}

int main(void) {
    integers("1 -2\n+3", "%d%d%d");
    integers("0x1f 017 -9", "%i %i %i");
    integers("ff 0XA 78", "%x %X %o");
    integers("123456", "%2d%3d%d");
    integers("1,2;3", "%d,%d,%d");
    integers("5 6 7", "%*d %d%n");
    integers("50 % 2", "%d%%%d");
    integers("", "%d");
    integers("   ", " %d");
    integers("x", "%d");
    integers("-", "%d");
    integers("1", "%d %d");
    integers("", "%n");
    strings("  one two", "%s%s");
    strings("abcdef", "%2s%3c");
    strings(" a", "%c%c");
    strings("key=some value\n", "%[a-z]=%[^\n]");
    strings("]-]x", "%[]-]%[^]]");
    strings("123", "%[a-z]");
    real("3.25e2x");
    real(" -.5");
    real("0x1.8p3");
    real("INFINITY");
    real("nan");
    real(".");
    real("0.000000000000000000000000000000000000000000000000000000000000000000000000000000000000123");

    signed char tiny[2] = {9, 9};
    short small[2] = {9, 9};
    long long large;
    float narrow;
    long double wide;
    char *allocated;
    int count = sscanf("-1 -2 -9000000000 0.1 2.5 heap", "%hhd %hd %lld %f %Lg %ms", tiny, small, &large,
                       &narrow, &wide, &allocated);
    printf("%d: %d %d %d %d %lld %a %Lg %s\n", count, tiny[0], tiny[1], small[0], small[1], large, narrow,
           wide, allocated);

    // Numbers that straddle the ends of the stream's buffer.
    FILE *file = tmpfile();
    for (int i = 0; i < 1500; i++)
        fprintf(file, "%d ", i * 7919);
    fputs("end", file);
    rewind(file);
    long sum = 0;
    for (int value; fscanf(file, "%d", &value) == 1;)
        sum += value;
    printf("%ld %c\n", sum, getc(file));

    convert(" \t-42z", 10);
    convert("0x", 16);
    convert("0x1G", 0);
    convert("089", 0);
    convert("Zz", 36);
    convert("+", 10);
    convert("9223372036854775807", 10);
    convert("-9223372036854775808", 10);
    convert("-9223372036854775809", 10);
    convert("18446744073709551615", 10);
    convert("18446744073709551616", 10);
}
