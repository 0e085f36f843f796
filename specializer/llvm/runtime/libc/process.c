// What a program can ask about itself: it is one process, of one user, on one processor.
#include "internal.h"

#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

pid_t getpid(void) { return PROCESS_ID; }
pid_t getppid(void) { return 1; }
uid_t getuid(void) { return USER_ID; }
uid_t geteuid(void) { return USER_ID; }
gid_t getgid(void) { return USER_ID; }
gid_t getegid(void) { return USER_ID; }
int getpagesize(void) { return PAGE_SIZE; }

int gethostname(char *name, size_t size) {
    if (size < sizeof "mill")
        return fail(ENAMETOOLONG);
    strcpy(name, "mill");
    return 0;
}

long sysconf(int name) {
    switch (name) {
    case _SC_CLK_TCK:
        return TICKS_PER_SECOND;
    case _SC_PAGESIZE:
        return PAGE_SIZE;
    case _SC_NPROCESSORS_CONF:
    case _SC_NPROCESSORS_ONLN:
        return 1;
    default:
        return fail(EINVAL);
    }
}

// The mask is only remembered: the host applies its own.
mode_t umask(mode_t mask) {
    static mode_t current = 022;
    mode_t previous = current;
    current = mask & 0777;
    return previous;
}

int sched_yield(void) { return 0; }
int sched_getcpu(void) { return 0; }
int sched_get_priority_min(int policy) { return policy == SCHED_OTHER ? 0 : 1; }
int sched_get_priority_max(int policy) { return policy == SCHED_OTHER ? 0 : 99; }

// Every policy runs the only process all the time.
static int scheduling_policy = SCHED_OTHER;

int sched_getscheduler(pid_t process) { return scheduling_policy; }

int sched_setscheduler(pid_t process, int policy, const struct sched_param *parameters) {
    scheduling_policy = policy;
    return 0;
}

int sched_getaffinity(pid_t process, size_t size, cpu_set_t *set) {
    if (size < sizeof(long))
        return fail(EINVAL);
    memset(set, 0, size);
    CPU_SET(0, set);
    return 0;
}

int sched_setaffinity(pid_t process, size_t size, const cpu_set_t *set) {
    return size && CPU_ISSET(0, set) ? 0 : fail(EINVAL);
}

int __sched_cpucount(size_t size, const cpu_set_t *set) {
    int count = 0;
    for (size_t i = 0; i < size / sizeof(long); i++)
        count += __builtin_popcountl(set->__bits[i]);
    return count;
}
