// How a program starts and ends.
#include "internal.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

// The linker makes the first two, and adapts the call of `main` to its real parameters.
void __mill_constructors(int argc, char **argv, char **envp);
void __mill_destructors(void);
int main(int argc, char **argv, char **envp);

int errno;
char **environ;
const char *__program_name;
int (*__flush_at_exit)(void);
int (*__raise_at_abort)(int);

struct exit_handler {
    void (*plain)(void);
    void (*with_argument)(void *);
    void *argument;
    struct exit_handler *next;
};

static struct exit_handler *exit_handlers, *quick_exit_handlers;

void __mill_start(int argc, char **argv, char **envp) {
    environ = envp;
    __program_name = argc > 0 ? argv[0] : "";
    __mill_constructors(argc, argv, envp);
    exit(main(argc, argv, envp));
}

static int add_handler(struct exit_handler **list, struct exit_handler handler) {
    struct exit_handler *added = malloc(sizeof *added);
    if (!added)
        return -1;
    *added = handler;
    added->next = *list;
    *list = added;
    return 0;
}

// A handler leaves the list before it runs, because it may add others.
static void run_handlers(struct exit_handler **list) {
    for (struct exit_handler *handler; (handler = *list);) {
        *list = handler->next;
        if (handler->plain)
            handler->plain();
        else
            handler->with_argument(handler->argument);
    }
}

int atexit(void (*function)(void)) {
    return add_handler(&exit_handlers, (struct exit_handler){.plain = function});
}

int at_quick_exit(void (*function)(void)) {
    return add_handler(&quick_exit_handlers, (struct exit_handler){.plain = function});
}

int __cxa_atexit(void (*function)(void *), void *argument, void *module) {
    struct exit_handler handler = {.with_argument = function, .argument = argument};
    return add_handler(&exit_handlers, handler);
}

void exit(int status) {
    run_handlers(&exit_handlers);
    __mill_destructors();
    if (__flush_at_exit)
        __flush_at_exit();
    _Exit(status);
}

void quick_exit(int status) {
    run_handlers(&quick_exit_handlers);
    _Exit(status);
}

void _Exit(int status) {
    __mill_outcall_exit(status);
    __builtin_trap();
}

void _exit(int status) { _Exit(status); }

void abort(void) {
    if (__raise_at_abort)
        __raise_at_abort(SIGABRT);
    __mill_outcall_abort();
    __builtin_trap();
}
