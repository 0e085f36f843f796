// Floats to text and back: ties, subnormals, the ends of the range, and random round trips.
#include <errno.h>
#include <float.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void read_back(const char *text) {
    char *end;
    errno = 0;
    double wide = strtod(text, &end);
    int error = errno;
    float narrow = strtof(text, NULL);
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    printf("%.40s: %a %08x, used %d%s\n", text, wide, bits, (int)(end - text),
           error == ERANGE ? ", range" : "");
}

int main(void) {
    static const double values[] = {
        0.0,
        -0.0,
        1.0,
        0.5,
        1.5,
        2.5,
        0.125,
        0.1,
        9.9999996,
        99999.95,
        1e-5,
        0.0001,
        1e15,
        1e23,
        123456.5,
        999999.5,
        -3.141592653,
        5e-324,
        DBL_MIN,
        __builtin_inf(),
        -__builtin_inf(),
        __builtin_nan(""),
    };
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        double x = values[i];
        printf("%f %.0f %#.0f %.2f %e %.0E %g %.17G %#.3g %.1g", x, x, x, x, x, x, x, x, x, x);
        printf(" %a %.0a %.3A [%+12.3f] [%-12.2e] [% 012g] [%020a]\n", x, x, x, x, x, x, x);
    }
    printf("%f\n%.1074f\n%.60e\n", DBL_MAX, 5e-324, 0.1);
    // Only values that x87's long double holds exactly print the same everywhere.
    printf("%Lf %.20Le %Lg %.0Lf\n", 1.5L, 0x1p-16000L, 0x1.8p16000L, 18446744073709551615.0L);
    printf("%.15Lg %.15Lg\n", strtold("1.25e4000", NULL), strtold("-0x3p-9000", NULL));

    static const char *const texts[] = {
        "0",
        "-0.0e9999999999999999999999",
        "  +1.5x",
        ".5",
        "5.",
        ".",
        "-",
        "1e",
        "1e+",
        "1e-2",
        "0x",
        "0x.8p1",
        "0X1.fffffffffffff8p1023",
        "0x1.00000000000008000000000000000000001p0",
        "0x1p-1074",
        "0x1p-1075",
        "inf",
        "-INFINITY",
        "infinit",
        "nan",
        "nan(",
        "9007199254740993",
        "9007199254740995",
        "9007199254740993.0000000000000000000000001",
        "1.7976931348623158e308",
        "1.7976931348623159e308",
        "2.4703282292062327e-324",
        "2.4703282292062328e-324",
        "2.2250738585072011e-308",
        "1e23",
        "1e400",
        "1e-400",
        "1.00000005960464477539062500001",
        "3.4028235677973366e38",
        "7.006492321624086e-46",
        "0.000000000000000000000000000000000000000000000000001e51",
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        read_back(texts[i]);

    // A tie that only the thousandth digit breaks.
    char text[1100];
    sprintf(text, "9007199254740993.%01000d", 1);
    read_back(text);

    uint64_t bits = 1;
    int changed = 0;
    for (int i = 0; i < 100; i++) {
        bits = bits * 6364136223846793005u + 1442695040888963407u;
        double x, y;
        memcpy(&x, &bits, sizeof x);
        sprintf(text, "%.17g", x);
        y = atof(text);
        changed += memcmp(&x, &y, sizeof x) != 0;
        printf("%s %.3e\n", text, x);
    }
    printf("%d changed\n", changed);
}
