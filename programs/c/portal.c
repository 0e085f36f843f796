// Shows what turfs and portals protect. docs/protection.md walks through it.
//
// `main` is the client. It makes a second turf, the service, and calls functions in it through portals. A load
// without permission gives a NaR and no fault, so a program can ask what it may read. A store without
// permission ends the run: give the argument `tamper` to see the one that this program otherwise leaves out.
#include <mill.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

static mill_turf service;

static int can_read(const volatile char *address) { return !mill_is_nar(*address); }

static void report(const char *question, int answer) { printf("%s: %s\n", question, answer ? "yes" : "no"); }

// A pointer is only a number. Handing one to the service gives it no right to what it points to.
static void show_isolation(void) {
    int (*service_can_read)(const volatile char *) = mill_portal(service, can_read);
    char on_stack[] = "secret", *on_heap = strdup(on_stack);
    report("the client reads its stack and heap", can_read(on_stack) && can_read(on_heap));
    report("the service reads the client's stack", service_can_read(on_stack));
    report("the service reads the client's heap", service_can_read(on_heap));
    free(on_heap);
}

// Each turf has its own copy of every variable, so only the service sees this one change.
static char *kept;

static int capitalize_and_keep(char *text, int length) {
    for (int i = 0; i < length; i++)
        text[i] &= ~0x20;
    kept = text;
    return can_read(text + length);
}

static int can_read_kept(void) { return can_read(kept); }

// `pass` lends exact bytes for one call. `grant` gives them until `revoke`.
static void show_pass_and_grant(void) {
    int (*capitalize)(char *, int) = mill_portal(service, capitalize_and_keep);
    int (*still_reads)(void) = mill_portal(service, can_read_kept);
    char text[] = "mill belt";

    mill_pass(MILL_READ_WRITE, text, 4);
    int reads_more = capitalize(text, 4);
    printf("the service was passed four bytes: %s\n", text);
    report("it reads the fifth", reads_more);
    report("it reads them in a later call", still_reads());

    mill_grant(MILL_READ, service, text, 4);
    report("it reads them once granted", still_reads());
    report("and in the call after that", still_reads());
    mill_revoke(service, text, 4);
    report("and once revoked", still_reads());
}

// Too large for the belt, so it travels in an argument window, which lies in the client's own memory.
struct page {
    unsigned char bytes[4096];
};

static struct page original;
static int tampers;

static NOINLINE long sum_of(const struct page *page) {
    long sum = 0;
    for (size_t i = 0; i < sizeof page->bytes; i++)
        sum += page->bytes[i];
    return sum;
}

// The service checks its argument, calls the client back, and then relies on what it checked.
static int survives_callback(struct page page, void (*callback)(struct page *)) {
    long checked = sum_of(&page);
    callback(&page);
    return checked == 4096 && sum_of(&page) == checked;
}

// This runs in the client's turf, but the window is the service's alone until its call returns.
static void meddle(struct page *window) {
    memset(&original, 0xff, sizeof original);
    report("a callback reads the 4 KB argument", can_read((char *)window->bytes + 100));
    if (tampers) {
        fflush(stdout);
        window->bytes[100] = 0xff;
    }
}

static void show_by_value(void) {
    memset(&original, 1, sizeof original);
    void (*callback)(struct page *) = mill_portal(mill_current_turf(), meddle);
    report("the argument stays as it was", mill_portal(service, survives_callback)(original, callback));
}

// Variable arguments are in the window too, so they need no `pass`.
static double total(const char *kinds, ...) {
    va_list arguments;
    va_start(arguments, kinds);
    double sum = 0;
    for (; *kinds; kinds++)
        sum += *kinds == 'i' ? va_arg(arguments, int) : va_arg(arguments, double);
    va_end(arguments);
    return sum;
}

static void show_varargs(void) {
    // All turfs can read constants, such as this string.
    double sum = mill_portal(service, total)("idiid", 1, 2.5, 30, 400, 5000.5);
    printf("variable arguments add up to %d\n", (int)sum);
}

enum { FRAME_BYTES = 256 };
static volatile char *volatile last_frame;

static NOINLINE void leave_secret(void) {
    volatile char secret[FRAME_BYTES];
    for (int i = 0; i < FRAME_BYTES; i++)
        secret[i] = 's';
    last_frame = secret;
}

// Its frame lies where the secret did, and it reads those bytes without writing them.
static NOINLINE void snoop(void) {
    volatile char fresh[FRAME_BYTES];
    int seen = 0;
    for (int i = 0; i < FRAME_BYTES; i++)
        seen |= fresh[i];
    volatile char *old_frame = last_frame;
    last_frame = fresh;
    report("a new frame lies in the same place", last_frame == old_frame);
    report("it sees the old one's bytes", seen);
}

static void show_fresh_frames(void) {
    leave_secret();
    report("a frame can be read after its return", can_read(last_frame));
    snoop();
}

static void hijacked(void) {
    puts("hijacked");
    exit(1);
}

// Writes an address over the whole stack, from end to end. The volatile pointer hides the overrun from clang.
static NOINLINE int smash(void (**buffer)(void)) {
    void (*volatile *volatile hidden)(void) = buffer;
    void (*volatile *word)(void) = hidden;
    int words = 0;
    while (can_read((volatile char *)(word - 1)))
        word--;
    for (; can_read((volatile char *)word); word++, words++)
        *word = hijacked;
    return words;
}

// Return addresses are in the spiller, where no pointer reaches, so both functions return as usual.
static int overrun(void) {
    void (*buffer[2])(void);
    return smash(buffer) > 2 && buffer[1] == hijacked;
}

static void show_overrun(void) {
    report("the service returns after overwriting its whole stack", mill_portal(service, overrun)());
}

int main(int argc, char **argv) {
    tampers = argc > 1 && !strcmp(argv[1], "tamper");
    service = mill_new_turf();
    show_isolation();
    show_pass_and_grant();
    show_by_value();
    show_varargs();
    show_fresh_frames();
    show_overrun();
    return 0;
}
