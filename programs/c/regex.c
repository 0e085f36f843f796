/* Searches a server log with regular expressions, by following all paths of an automaton at once.
   `regex [LINES]` generates LINES lines and tries five patterns on each.

   Patterns have | * + ? ( ) . ^ $, sets such as [a-z] and [^0-9], and \ to quote a character. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SIZE = 150, MAX_SIZE = 100000000 };
enum { MAX_STATES = 128, MAX_LINE = 128, PATTERNS = 5 };

/* Only CONSUME reads a character. FORK goes on to both `next` and `other`. */
enum action { PASS, CONSUME, FORK, AT_START, AT_END, ACCEPT };

struct state {
    enum action action;
    struct state *next, *other;
    uint32_t set[256 / 32];
    uint64_t last_seen;
};

/* A part of the automaton, which is left through `last->next`. */
struct fragment {
    struct state *first, *last;
};

struct regex {
    const char *unparsed;
    struct state states[MAX_STATES], *start;
    int count;
    /* Counts text positions over all searches, so that `last_seen` never needs clearing. */
    uint64_t clock;
};

struct state_list {
    struct state *states[MAX_STATES];
    int count;
};

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "regex: %s\n", problem);
    exit(1);
}

/* 32-bit xorshift: the same input on every host, which rand() does not give. */
static uint32_t next_random(void) {
    static uint32_t state = 0x9e3779b9;
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return state;
}

static struct fragment new_state(struct regex *regex, enum action action) {
    require(regex->count < MAX_STATES, "a pattern is too long");
    struct state *state = &regex->states[regex->count++];
    *state = (struct state){.action = action};
    return (struct fragment){state, state};
}

static struct fragment join(struct fragment before, struct fragment after) {
    before.last->next = after.first;
    return (struct fragment){before.first, after.last};
}

static bool accept(struct regex *regex, char wanted) {
    if (*regex->unparsed != wanted) return false;
    regex->unparsed++;
    return true;
}

static unsigned parse_character(struct regex *regex) {
    accept(regex, '\\');
    require(*regex->unparsed != '\0', "a pattern ends too soon");
    return (unsigned char)*regex->unparsed++;
}

static void add_range(uint32_t *set, unsigned low, unsigned high) {
    for (unsigned byte = low; byte <= high; byte++) set[byte / 32] |= UINT32_C(1) << byte % 32;
}

static void parse_set(struct regex *regex, uint32_t *set) {
    bool negated = accept(regex, '^');
    while (!accept(regex, ']')) {
        unsigned low = parse_character(regex);
        add_range(set, low, accept(regex, '-') ? parse_character(regex) : low);
    }
    if (negated)
        for (int i = 0; i < 256 / 32; i++) set[i] = ~set[i];
}

static struct fragment parse_alternatives(struct regex *regex);

static struct fragment parse_atom(struct regex *regex) {
    if (accept(regex, '^')) return new_state(regex, AT_START);
    if (accept(regex, '$')) return new_state(regex, AT_END);
    if (accept(regex, '(')) {
        struct fragment group = parse_alternatives(regex);
        require(accept(regex, ')'), "a pattern lacks a closing parenthesis");
        return group;
    }
    struct fragment atom = new_state(regex, CONSUME);
    if (accept(regex, '.')) {
        add_range(atom.first->set, 0, 255);
    } else if (accept(regex, '[')) {
        parse_set(regex, atom.first->set);
    } else {
        unsigned byte = parse_character(regex);
        add_range(atom.first->set, byte, byte);
    }
    return atom;
}

static struct fragment either(struct regex *regex, struct fragment left, struct fragment right) {
    struct fragment fork = new_state(regex, FORK), meeting = new_state(regex, PASS);
    fork.first->other = join(right, meeting).first;
    return join(fork, join(left, meeting));
}

static struct fragment parse_repetition(struct regex *regex) {
    struct fragment body = parse_atom(regex);
    if (accept(regex, '?')) return either(regex, body, new_state(regex, PASS));
    bool optional = accept(regex, '*');
    if (!optional && !accept(regex, '+')) return body;
    struct fragment again = new_state(regex, FORK);
    again.first->other = body.first;
    struct fragment at_least_once = join(body, again);
    return optional ? again : at_least_once;
}

static bool ends_sequence(char character) {
    return character == '\0' || character == '|' || character == ')';
}

static struct fragment parse_alternatives(struct regex *regex) {
    struct fragment sequence =
        ends_sequence(*regex->unparsed) ? new_state(regex, PASS) : parse_repetition(regex);
    while (!ends_sequence(*regex->unparsed)) sequence = join(sequence, parse_repetition(regex));
    return accept(regex, '|') ? either(regex, sequence, parse_alternatives(regex)) : sequence;
}

static void compile(struct regex *regex, const char *pattern) {
    regex->unparsed = pattern;
    regex->count = 0;
    struct fragment whole = parse_alternatives(regex);
    require(*regex->unparsed == '\0', "a pattern has a stray parenthesis");
    regex->start = join(whole, new_state(regex, ACCEPT)).first;
}

/* Lists the CONSUME states that `state` leads to at `at`. Returns whether it leads to ACCEPT. */
static bool follow(struct state_list *list, struct state *state, const char *text, size_t at, uint64_t now) {
    for (; state->last_seen != now; state = state->next) {
        state->last_seen = now;
        switch (state->action) {
        case PASS: break;
        case CONSUME: list->states[list->count++] = state; return false;
        case FORK: if (follow(list, state->other, text, at, now)) return true; break;
        case AT_START: if (at > 0) return false; break;
        case AT_END: if (text[at] != '\0') return false; break;
        case ACCEPT: return true;
        }
    }
    return false;
}

static bool search(struct regex *regex, const char *text) {
    struct state_list lists[2];
    lists[0].count = 0;
    regex->clock++;
    for (size_t at = 0;; at++) {
        struct state_list *live = &lists[at % 2], *next = &lists[1 - at % 2];
        if (follow(live, regex->start, text, at, regex->clock)) return true;
        unsigned byte = (unsigned char)text[at];
        if (byte == '\0') return false;
        regex->clock++;
        next->count = 0;
        for (int i = 0; i < live->count; i++) {
            struct state *state = live->states[i];
            bool consumes = state->set[byte / 32] >> byte % 32 & 1;
            if (consumes && follow(next, state->next, text, at + 1, regex->clock)) return true;
        }
    }
}

static void check_known_answers(void) {
    static const struct { const char *pattern, *matching, *failing; } cases[] = {
        {"^a(b|cd)*e$", "abcdbe", "abce"},  {"colou?r", "a color", "colouur"}, {"[^0-9]x+$", "1axx", "a1x"},
        {"^(a*)*b", "aaab", "aaaaaaaaaaa"}, {"a\\..", "a.b", "axb a."},        {"^(|x)y", "y", "xxy"},
    };
    static struct regex regex;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        compile(&regex, cases[i].pattern);
        require(search(&regex, cases[i].matching), "a known match was missed");
        require(!search(&regex, cases[i].failing), "a known mismatch was accepted");
    }
}

static void write_line(char line[MAX_LINE]) {
    static const char *const columns[][4] = {
        {"10.0.3.17 ", "192.168.1.204 ", "gateway.example ", "172.16.40.9 "},
        {"GET ", "GET ", "POST ", "DELETE "},
        {"/api/v2/", "/static/", "/users/1047/", "/api/v11/orders/"},
        {"logo.png ", "index.html ", "search?q=rye&page=3 ", "photo.jpeg "},
        {"200 ", "200 ", "404 ", "503 "},
        {"8ms", "41ms", "350ms", "2075ms"},
    };
    line[0] = '\0';
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        strcat(line, columns[i][next_random() >> 30]);
}

static int read_size(int argc, char **argv) {
    if (argc < 2) return DEFAULT_SIZE;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc == 2 && *end == '\0' && size >= 1 && size <= MAX_SIZE) return (int)size;
    fprintf(stderr, "usage: regex [LINES]\nLINES is a whole number from 1 to %d; the default is %d.\n",
            MAX_SIZE, DEFAULT_SIZE);
    exit(2);
}

int main(int argc, char **argv) {
    int lines = read_size(argc, argv);
    check_known_answers();

    static const char *const patterns[PATTERNS] = {
        "^[0-9]+(\\.[0-9]+)+ ", "(POST|DELETE) /api/v[0-9]+/", "\\.(png|jpe?g) 200",
        "\\?([a-z]+=[^& ]+&?)+", "/.* [45][0-9][0-9] [0-9][0-9][0-9]+ms$",
    };
    static struct regex regexes[PATTERNS];
    for (int i = 0; i < PATTERNS; i++) compile(&regexes[i], patterns[i]);

    int matches[PATTERNS] = {0};
    uint32_t checksum = 0;
    for (int number = 0; number < lines; number++) {
        char line[MAX_LINE];
        write_line(line);
        for (int i = 0; i < PATTERNS; i++) {
            bool found = search(&regexes[i], line);
            matches[i] += found;
            checksum = checksum * 31 + found;
        }
    }
    for (int i = 0; i < PATTERNS; i++) printf("%4d of %d lines match `%s`\n", matches[i], lines, patterns[i]);
    printf("checksum %08" PRIx32 "\n", checksum);
    return 0;
}
