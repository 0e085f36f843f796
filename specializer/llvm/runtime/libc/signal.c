// Signals. Only the program itself can send one: a fault ends the run without one.
#include "internal.h"

#include <signal.h>
#include <stdlib.h>

struct disposition {
    __sighandler_t handler;
    int flags;
};

static struct disposition dispositions[NSIG];
static uint64_t blocked, pending;

static bool is_signal(int number) { return number > 0 && number < NSIG; }
static uint64_t bit(int number) { return 1ul << (number - 1); }

static void take_default_action(int number) {
    if (number == SIGABRT)
        __mill_outcall_abort();
    // Nothing could continue a stopped program, so the signals that stop one are ignored too.
    bool ignored = (number >= SIGCHLD && number <= SIGURG) || number == SIGWINCH;
    if (!ignored)
        _Exit(128 + number); // what a shell reports
}

int raise(int number) {
    if (!is_signal(number))
        return number ? fail(EINVAL) : 0;
    if (blocked & bit(number)) {
        pending |= bit(number);
        return 0;
    }
    struct disposition action = dispositions[number];
    if (action.flags & SA_RESETHAND)
        dispositions[number] = (struct disposition){0};
    if (action.handler == SIG_DFL)
        take_default_action(number);
    else if (action.handler != SIG_IGN && action.flags & SA_SIGINFO)
        (struct sigaction){.sa_handler = action.handler}.sa_sigaction(
            number, &(siginfo_t){.si_signo = number, .si_pid = PROCESS_ID}, NULL);
    else if (action.handler != SIG_IGN)
        action.handler(number);
    return 0;
}

int kill(pid_t process, int number) {
    return process == 0 || process == PROCESS_ID ? raise(number) : fail(ESRCH);
}

static bool can_catch(int number) { return is_signal(number) && number != SIGKILL && number != SIGSTOP; }

static __sighandler_t install(int number, __sighandler_t handler, int flags) {
    if (!can_catch(number)) {
        errno = EINVAL;
        return SIG_ERR;
    }
    __sighandler_t previous = dispositions[number].handler;
    dispositions[number] = (struct disposition){handler, flags};
    __raise_at_abort = raise;
    return previous;
}

__sighandler_t signal(int number, __sighandler_t handler) { return install(number, handler, 0); }

// What glibc's headers call under a strict -std.
__sighandler_t __sysv_signal(int number, __sighandler_t handler) {
    return install(number, handler, SA_RESETHAND);
}

int sigaction(int number, const struct sigaction *action, struct sigaction *previous) {
    if (action ? !can_catch(number) : !is_signal(number))
        return fail(EINVAL);
    struct disposition old = dispositions[number];
    if (action)
        install(number, action->sa_handler, action->sa_flags);
    if (previous)
        *previous = (struct sigaction){.sa_handler = old.handler, .sa_flags = old.flags};
    return 0;
}

int sigprocmask(int how, const sigset_t *set, sigset_t *previous) {
    uint64_t old = blocked;
    if (set) {
        if ((unsigned)how > SIG_SETMASK)
            return fail(EINVAL);
        uint64_t bits = set->__bits[0] & ~(bit(SIGKILL) | bit(SIGSTOP));
        blocked = how == SIG_BLOCK ? old | bits : how == SIG_UNBLOCK ? old & ~bits : bits;
    }
    if (previous)
        *previous = (sigset_t){{old}};
    while (pending & ~blocked) {
        int number = __builtin_ctzl(pending & ~blocked) + 1;
        pending &= ~bit(number);
        raise(number);
    }
    return 0;
}

// The stack is remembered but never needed, because no signal reports an overflow.
int sigaltstack(const stack_t *stack, stack_t *previous) {
    static stack_t current = {.ss_flags = SS_DISABLE};
    stack_t old = current;
    if (stack)
        current = *stack;
    if (previous)
        *previous = old;
    return 0;
}

int sigemptyset(sigset_t *set) {
    *set = (sigset_t){{0}};
    return 0;
}

int sigfillset(sigset_t *set) {
    *set = (sigset_t){{~0ul}};
    return 0;
}

int sigaddset(sigset_t *set, int number) {
    if (!is_signal(number))
        return fail(EINVAL);
    set->__bits[0] |= bit(number);
    return 0;
}

int sigdelset(sigset_t *set, int number) {
    if (!is_signal(number))
        return fail(EINVAL);
    set->__bits[0] &= ~bit(number);
    return 0;
}

int sigismember(const sigset_t *set, int number) {
    return is_signal(number) ? (set->__bits[0] & bit(number)) != 0 : fail(EINVAL);
}
