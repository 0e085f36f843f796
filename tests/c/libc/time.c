// Dates in UTC, and clocks that only go forward.
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static long nanoseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(void) {
    setenv("TZ", "UTC", 1);
    tzset();
    char text[200];
    static const time_t moments[] = {0,          -1,         951782400,   951868799,
                                     4107542400, 2147483648, -2208988800, 253402300799};
    for (size_t i = 0; i < sizeof moments / sizeof *moments; i++) {
        struct tm date = *gmtime(&moments[i]);
        strftime(
            text, sizeof text,
            "%a %A %b %B|%c|%C %d %D %e %F %H %I %j %m %M %p %r %R %S %T %u %w %x %X %y %z %Z %% %-d %Ey",
            &date);
        printf("%s\n%d %s", text, mktime(&date) == moments[i], ctime(&moments[i]));
    }

    // Week numbers around the new year, for every weekday that it can fall on.
    for (int year = 103; year < 117; year++) {
        for (int day = -2; day < 5; day++) {
            struct tm date = {.tm_year = year, .tm_mday = day};
            mktime(&date);
            strftime(text, sizeof text, "%G/%g/%V/%U/%W ", &date);
            fputs(text, stdout);
        }
        putchar('\n');
    }

    struct tm date = {
        .tm_year = 124, .tm_mon = -11, .tm_mday = 400, .tm_hour = -30, .tm_min = 61, .tm_sec = -1};
    printf("%ld ", (long)mktime(&date));
    printf("%d %s", date.tm_yday, asctime(&date));
    printf("%zu %zu %g\n", strftime(text, 4, "%Y", &date), strftime(text, 5, "%Y", &date), difftime(10, 70));

    long before = nanoseconds(CLOCK_MONOTONIC);
    clock_t start = clock();
    usleep(2000);
    struct timeval now;
    struct rusage usage;
    gettimeofday(&now, NULL);
    printf("%d %d %d %d\n", nanoseconds(CLOCK_MONOTONIC) - before >= 2000000, clock() >= start,
           labs(time(NULL) - now.tv_sec) <= 1, getrusage(RUSAGE_SELF, &usage));
}
