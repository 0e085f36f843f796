// Clocks and sleeping.
//
// The host's clock counts the program's cycles. Sleeping takes none: it moves the calendar and the
// monotonic clocks ahead of processor time.
#include "internal.h"

#include <sys/resource.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

static const uint64_t BILLION = 1000000000;

static uint64_t slept;

void __sleep_for(uint64_t nanoseconds) { slept += nanoseconds; }

static uint64_t processor_time(void) { return __mill_outcall_clock(); }
static uint64_t elapsed_time(void) { return processor_time() + slept; }

static struct timespec as_timespec(uint64_t nanoseconds) {
    uint64_t seconds = nanoseconds / BILLION;
    return (struct timespec){seconds, nanoseconds - seconds * BILLION};
}

static struct timeval as_timeval(uint64_t nanoseconds) {
    struct timespec exact = as_timespec(nanoseconds);
    return (struct timeval){exact.tv_sec, (uint32_t)exact.tv_nsec / 1000};
}

static bool is_clock(clockid_t id) { return (unsigned)id <= CLOCK_BOOTTIME; }

clock_t clock(void) { return processor_time() / 1000; }

time_t time(time_t *result) {
    time_t now = elapsed_time() / BILLION;
    if (result)
        *result = now;
    return now;
}

int timespec_get(struct timespec *now, int base) {
    if (base != TIME_UTC)
        return 0;
    *now = as_timespec(elapsed_time());
    return base;
}

int clock_gettime(clockid_t id, struct timespec *now) {
    if (!is_clock(id))
        return fail(EINVAL);
    bool counts_sleep = id != CLOCK_PROCESS_CPUTIME_ID && id != CLOCK_THREAD_CPUTIME_ID;
    *now = as_timespec(counts_sleep ? elapsed_time() : processor_time());
    return 0;
}

int clock_getres(clockid_t id, struct timespec *resolution) {
    if (!is_clock(id))
        return fail(EINVAL);
    if (resolution)
        *resolution = as_timespec(1);
    return 0;
}

int gettimeofday(struct timeval *now, void *zone) {
    if (now)
        *now = as_timeval(elapsed_time());
    if (zone)
        *(struct timezone *)zone = (struct timezone){0};
    return 0;
}

clock_t times(struct tms *usage) {
    const uint64_t tick = BILLION / TICKS_PER_SECOND;
    if (usage)
        *usage = (struct tms){.tms_utime = processor_time() / tick};
    return elapsed_time() / tick;
}

int getrusage(int who, struct rusage *usage) {
    if (who < RUSAGE_CHILDREN || who > RUSAGE_THREAD)
        return fail(EINVAL);
    *usage = (struct rusage){.ru_utime = as_timeval(who == RUSAGE_CHILDREN ? 0 : processor_time())};
    return 0;
}

int clock_nanosleep(clockid_t id, int flags, const struct timespec *length, struct timespec *left) {
    if (!is_clock(id) || length->tv_sec < 0 || (uint64_t)length->tv_nsec >= BILLION)
        return EINVAL;
    uint64_t nanoseconds = length->tv_sec * BILLION + length->tv_nsec;
    uint64_t start = flags & TIMER_ABSTIME ? elapsed_time() : 0;
    slept += nanoseconds > start ? nanoseconds - start : 0;
    return 0;
}

int nanosleep(const struct timespec *length, struct timespec *left) {
    int error = clock_nanosleep(CLOCK_MONOTONIC, 0, length, left);
    return error ? fail(error) : 0;
}

unsigned sleep(unsigned seconds) {
    slept += seconds * BILLION;
    return 0;
}

int usleep(useconds_t microseconds) {
    slept += microseconds * 1000ul;
    return 0;
}
