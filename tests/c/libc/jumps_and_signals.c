// setjmp across frames, and signals that the program sends itself.
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf outer;
static sigjmp_buf from_handler;

static int descend(int depth, jmp_buf target, int value) {
    volatile int local = depth;
    if (depth)
        return descend(depth - 1, target, value) + local;
    longjmp(target, value);
}

static void catch_and_rethrow(void) {
    jmp_buf inner;
    if (!setjmp(inner))
        descend(10, inner, 1);
    puts("caught inside");
    descend(3, outer, 7);
}

static void report(int number) { printf("signal %d\n", number); }
static void report_info(int number, siginfo_t *info, void *context) { printf("info %d\n", info->si_signo); }
static void escape(int number) { siglongjmp(from_handler, number); }

int main(void) {
    volatile int rounds = 0;
    switch (setjmp(outer)) {
    case 0:
        descend(50, outer, 0);
        break;
    case 1:
        printf("round %d\n", ++rounds);
        if (rounds < 3)
            descend(rounds, outer, 1);
        catch_and_rethrow();
        break;
    case 7:
        puts("caught outside");
    }

    signal(SIGUSR1, report);
    raise(SIGUSR1);
    printf("%d\n", signal(SIGUSR1, SIG_IGN) == report);
    raise(SIGUSR1);
    raise(SIGCHLD);
    printf("%d\n", signal(SIGKILL, report) == SIG_ERR);

    struct sigaction action = {.sa_sigaction = report_info, .sa_flags = SA_SIGINFO | SA_RESETHAND};
    sigaction(SIGTERM, &action, NULL);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    sigprocmask(SIG_BLOCK, &set, NULL);
    raise(SIGTERM);
    puts("still blocked");
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigaction(SIGTERM, NULL, &action);
    printf("%d\n", action.sa_handler == SIG_DFL);

    signal(SIGABRT, escape);
    if (!sigsetjmp(from_handler, 1))
        abort();
    puts("escaped from abort");
}
