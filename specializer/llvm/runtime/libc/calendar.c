// Between seconds and dates, in the Gregorian calendar. Local time is UTC.
#include "calendar.h"

enum { SECONDS_PER_DAY = 86400, DAYS_IN_400_YEARS = 146097 };

char *tzname[2] = {"UTC", "UTC"};
long timezone;
int daylight;

void tzset(void) {}

// Days from the epoch to the first of January.
static long start_of_year(long year) {
    long before = year - 1;
    long leap_days = floor_divide(before, 4) - floor_divide(before, 100) + floor_divide(before, 400);
    return 365 * (year - 1970) + leap_days - 477; // the leap days before 1970
}

static int start_of_month(long year, int month) {
    static const short starts[12] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    return starts[month] + (month > 1 && is_leap_year(year));
}

static struct tm *break_down(time_t time, struct tm *date) {
    long days = floor_divide(time, SECONDS_PER_DAY);
    unsigned seconds = time - (unsigned long)days * SECONDS_PER_DAY;
    // By the length of the mean year, which is never off by more than one.
    long year = 1971 + floor_divide(days * 400, DAYS_IN_400_YEARS);
    while (start_of_year(year) > days)
        year--;
    if (year - 1900 != (int)(year - 1900))
        return fail_null(EOVERFLOW);
    int day_of_year = days - start_of_year(year), month = 11;
    while (start_of_month(year, month) > day_of_year)
        month--;
    *date = (struct tm){
        .tm_sec = seconds % 60,
        .tm_min = seconds / 60 % 60,
        .tm_hour = seconds / 3600,
        .tm_mday = day_of_year - start_of_month(year, month) + 1,
        .tm_mon = month,
        .tm_year = year - 1900,
        .tm_wday = days + 4 - 7 * floor_divide(days + 4, 7), // the epoch was a Thursday
        .tm_yday = day_of_year,
        .tm_zone = "UTC",
    };
    return date;
}

time_t mktime(struct tm *date) {
    long more_years = floor_divide(date->tm_mon, 12), year = 1900L + date->tm_year + more_years;
    long days =
        start_of_year(year) + start_of_month(year, date->tm_mon - 12 * more_years) + date->tm_mday - 1;
    time_t time = ((days * 24 + date->tm_hour) * 60 + date->tm_min) * 60 + date->tm_sec;
    return break_down(time, date) ? time : -1;
}

struct tm *localtime(const time_t *time) {
    static struct tm date;
    return break_down(*time, &date);
}

// Linux names the zone of `gmtime` differently.
static struct tm *in_gmt(struct tm *date) {
    if (date)
        date->tm_zone = "GMT";
    return date;
}

struct tm *gmtime(const time_t *time) { return in_gmt(localtime(time)); }
struct tm *gmtime_r(const time_t *time, struct tm *date) { return in_gmt(break_down(*time, date)); }
struct tm *localtime_r(const time_t *time, struct tm *date) { return break_down(*time, date); }
time_t timegm(struct tm *date) { return mktime(date); }
double difftime(time_t later, time_t earlier) { return later - earlier; }

static char *describe(const struct tm *date, char *text) {
    return date && strftime(text, 26, "%c\n", date) ? text : fail_null(EOVERFLOW);
}

char *asctime(const struct tm *date) {
    static char text[26];
    return describe(date, text);
}

char *asctime_r(const struct tm *date, char *text) { return describe(date, text); }
char *ctime(const time_t *time) { return asctime(localtime(time)); }
char *ctime_r(const time_t *time, char *text) { return describe(break_down(*time, &(struct tm){0}), text); }
