// strftime, in the "C" locale.
#include "calendar.h"

struct output {
    char *text;
    size_t length, capacity; // the length goes on counting past the capacity
};

static const char *const weekdays[] = {
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday",
};

static const char *const months[] = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December",
};

static void put(struct output *out, char c) {
    if (out->length < out->capacity)
        out->text[out->length] = c;
    out->length++;
}

static void put_text(struct output *out, const char *text, size_t limit) {
    for (; *text && limit; limit--)
        put(out, *text++);
}

static void put_number(struct output *out, long value, int width, char padding) {
    char digits[20], *end = digits + sizeof digits;
    char *first = __decimal_digits(end, value < 0 ? -(uint64_t)value : (uint64_t)value);
    if (value < 0)
        put(out, '-');
    for (int length = end - first + (value < 0); padding && length < width; length++)
        put(out, padding);
    put_text(out, first, end - first);
}

// ISO 8601 gives a week to the year that has its Thursday.
static int iso_week(const struct tm *date, long *year) {
    int thursday = date->tm_yday - (date->tm_wday + 6) % 7 + 3;
    if (thursday < 0)
        thursday += 365 + is_leap_year(--*year);
    else if (thursday >= 365 + is_leap_year(*year))
        thursday -= 365 + is_leap_year((*year)++);
    return thursday / 7 + 1;
}

struct number {
    long value;
    int width; // zero if the conversion is not a number
    char padding;
};

static struct number as_number(char letter, const struct tm *date) {
    long year = 1900L + date->tm_year;
    int week = letter == 'G' || letter == 'g' || letter == 'V' ? iso_week(date, &year) : 0;
    switch (letter) {
    case 'C': return (struct number){floor_divide(year, 100), 2, '0'};
    case 'd': return (struct number){date->tm_mday, 2, '0'};
    case 'e': return (struct number){date->tm_mday, 2, ' '};
    case 'H': return (struct number){date->tm_hour, 2, '0'};
    case 'k': return (struct number){date->tm_hour, 2, ' '};
    case 'I': return (struct number){(date->tm_hour + 11) % 12 + 1, 2, '0'};
    case 'l': return (struct number){(date->tm_hour + 11) % 12 + 1, 2, ' '};
    case 'j': return (struct number){date->tm_yday + 1, 3, '0'};
    case 'm': return (struct number){date->tm_mon + 1, 2, '0'};
    case 'M': return (struct number){date->tm_min, 2, '0'};
    case 's': return (struct number){mktime((struct tm[]){*date}), 1, '0'};
    case 'S': return (struct number){date->tm_sec, 2, '0'};
    case 'u': return (struct number){date->tm_wday ? date->tm_wday : 7, 1, '0'};
    case 'U': return (struct number){(date->tm_yday + 7 - date->tm_wday) / 7, 2, '0'};
    case 'V': return (struct number){week, 2, '0'};
    case 'w': return (struct number){date->tm_wday, 1, '0'};
    case 'W': return (struct number){(date->tm_yday + 7 - (date->tm_wday + 6) % 7) / 7, 2, '0'};
    case 'g':
    case 'y': return (struct number){year - 100 * floor_divide(year, 100), 2, '0'};
    case 'G':
    case 'Y': return (struct number){year, 1, '0'};
    default: return (struct number){0};
    }
}

// The text of a conversion that is not a number. It may hold conversions itself, but only numbers
// and names.
static const char *as_text(char letter, const struct tm *date) {
    switch (letter) {
    case 'a':
    case 'A': return (unsigned)date->tm_wday < 7 ? weekdays[date->tm_wday] : "?";
    case 'b':
    case 'h':
    case 'B': return (unsigned)date->tm_mon < 12 ? months[date->tm_mon] : "?";
    case 'c': return "%a %b %e %H:%M:%S %Y";
    case 'D':
    case 'x': return "%m/%d/%y";
    case 'F': return "%Y-%m-%d";
    case 'n': return "\n";
    case 'p': return date->tm_hour < 12 ? "AM" : "PM";
    case 'P': return date->tm_hour < 12 ? "am" : "pm";
    case 'r': return "%I:%M:%S %p";
    case 'R': return "%H:%M";
    case 't': return "\t";
    case 'T':
    case 'X': return "%H:%M:%S";
    case 'z': return "+0000";
    case '%': return "%";
    default: return NULL;
    }
}

static void expand(struct output *out, const char *format, const struct tm *date) {
    while (*format) {
        const char *start = format;
        if (*format++ != '%') {
            put(out, *start);
            continue;
        }
        char flag = *format == '-' || *format == '_' || *format == '0' ? *format++ : 0;
        format += *format == 'E' || *format == 'O';
        char letter = *format;
        format += letter != 0;

        struct number number = as_number(letter, date);
        const char *text = as_text(letter, date);
        if (number.width) {
            char padding = !flag ? number.padding : flag == '_' ? ' ' : flag == '0' ? '0' : 0;
            put_number(out, number.value, number.width, padding);
        } else if (letter == 'Z') {
            put_text(out, date->tm_zone ? date->tm_zone : "UTC", SIZE_MAX);
        } else if (!text) {
            put_text(out, start, format - start);
        } else if (letter == 'a' || letter == 'b' || letter == 'h') {
            put_text(out, text, 3);
        } else {
            expand(out, text, date);
        }
    }
}

size_t strftime(char *text, size_t size, const char *format, const struct tm *date) {
    struct output out = {text, 0, size};
    expand(&out, format, date);
    put(&out, 0);
    return out.length <= size ? out.length - 1 : 0;
}
