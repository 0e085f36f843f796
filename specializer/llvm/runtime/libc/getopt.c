// Command-line options, with GNU's extensions: long options, and operands among the options.
#include "internal.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *optarg;
int optind = 1, opterr = 1, optopt = '?';

// What is left of a word such as "-abc", which is argv[optind].
static char *cluster;

// The operands passed over so far are argv[first_operand] up to argv[after_operands].
static int first_operand = 1, after_operands = 1;

struct command_line {
    int argc;
    char **argv;
    const char *letters;
    const struct option *long_options;
    int *long_index;
    bool single_dash; // a long option may have one dash
    bool quiet;       // the letters began with a colon
};

#define COMPLAIN(line, format, ...) \
    (opterr && !(line)->quiet ? fprintf(stderr, "%s: " format "\n", (line)->argv[0], __VA_ARGS__) : 0)

static bool is_option(const char *word) { return word[0] == '-' && word[1]; }

// Moves the options that were read after the passed operands in front of them.
static void move_operands_back(char **argv) {
    if (first_operand == after_operands)
        first_operand = after_operands = optind;
    for (; after_operands < optind; first_operand++, after_operands++) {
        char *option = argv[after_operands];
        memmove(argv + first_operand + 1, argv + first_operand,
                (after_operands - first_operand) * sizeof *argv);
        argv[first_operand] = option;
    }
}

static const char *find_letter(const struct command_line *line, char letter) {
    return letter == ':' ? NULL : strchr(line->letters, letter);
}

static int parse_short(const struct command_line *line) {
    char letter = *cluster++;
    const char *known = find_letter(line, letter);
    bool has_argument = known && known[1] == ':';
    if (has_argument && *cluster)
        optarg = cluster;
    if (has_argument || !*cluster) {
        cluster = NULL;
        optind++;
    }
    if (!known) {
        optopt = letter;
        COMPLAIN(line, "invalid option -- '%c'", letter);
        return '?';
    }
    if (has_argument && !optarg && known[2] != ':') {
        if (optind >= line->argc) {
            optopt = letter;
            COMPLAIN(line, "option requires an argument -- '%c'", letter);
            return line->quiet ? ':' : '?';
        }
        optarg = line->argv[optind++];
    }
    return letter;
}

// The option that `name` is, or else the first that it abbreviates.
static const struct option *find_long(const struct option *options, const char *name, bool *ambiguous) {
    size_t length = strcspn(name, "=");
    const struct option *found = NULL;
    for (const struct option *option = options; option->name; option++) {
        if (strncmp(option->name, name, length))
            continue;
        if (!option->name[length]) {
            *ambiguous = false;
            return option;
        }
        if (!found)
            found = option;
        *ambiguous |=
            found->has_arg != option->has_arg || found->flag != option->flag || found->val != option->val;
    }
    return found;
}

static int parse_long(const struct command_line *line, char *word, const struct option *option,
                      bool ambiguous) {
    const char *dashes = word[1] == '-' ? "--" : "-";
    char *equals = strchr(word, '=');
    optind++;
    if (!option || ambiguous) {
        optopt = 0;
        if (option)
            COMPLAIN(line, "option '%s' is ambiguous", word);
        else
            COMPLAIN(line, "unrecognized option '%s'", word);
        return '?';
    }
    if (equals && option->has_arg == no_argument) {
        optopt = option->val;
        COMPLAIN(line, "option '%s%s' doesn't allow an argument", dashes, option->name);
        return '?';
    }
    if (equals) {
        optarg = equals + 1;
    } else if (option->has_arg == required_argument) {
        if (optind >= line->argc) {
            optopt = option->val;
            COMPLAIN(line, "option '%s%s' requires an argument", dashes, option->name);
            return line->quiet ? ':' : '?';
        }
        optarg = line->argv[optind++];
    }
    if (line->long_index)
        *line->long_index = option - line->long_options;
    if (!option->flag)
        return option->val;
    *option->flag = option->val;
    return 0;
}

static int parse_word(const struct command_line *line, char *word) {
    bool two_dashes = word[1] == '-', could_be_short = !two_dashes && find_letter(line, word[1]);
    if (line->long_options && (two_dashes || (line->single_dash && (word[2] || !could_be_short)))) {
        bool ambiguous = false;
        const struct option *option = find_long(line->long_options, word + 1 + two_dashes, &ambiguous);
        if (option || !could_be_short)
            return parse_long(line, word, option, ambiguous);
    }
    cluster = word + 1;
    return parse_short(line);
}

static int next_option(struct command_line line) {
    // '+' stops at the first operand, and '-' returns each operand as the argument of option 1.
    char order = *line.letters == '+' || *line.letters == '-' ? *line.letters++ : 0;
    line.quiet = *line.letters == ':';
    optarg = NULL;
    if (optind == 0) {
        optind = 1;
        cluster = NULL;
    }
    if (cluster)
        return parse_short(&line);

    if (after_operands > optind) // the program has started again
        first_operand = after_operands = optind;
    move_operands_back(line.argv);
    if (!order && !getenv("POSIXLY_CORRECT")) {
        while (optind < line.argc && !is_option(line.argv[optind]))
            after_operands = ++optind;
    }
    char *word = optind < line.argc ? line.argv[optind] : NULL;
    if (word && !strcmp(word, "--")) {
        optind++;
        move_operands_back(line.argv);
    } else if (word && is_option(word)) {
        return parse_word(&line, word);
    } else if (word && order == '-') {
        optarg = line.argv[optind++];
        return 1;
    }
    optind = after_operands = first_operand;
    return -1;
}

int getopt(int argc, char *const *argv, const char *letters) {
    return next_option((struct command_line){.argc = argc, .argv = (char **)argv, .letters = letters});
}

int getopt_long(int argc, char *const *argv, const char *letters, const struct option *options, int *index) {
    return next_option(
        (struct command_line){argc, (char **)argv, letters, options, index, .single_dash = false});
}

int getopt_long_only(int argc, char *const *argv, const char *letters, const struct option *options,
                     int *index) {
    return next_option(
        (struct command_line){argc, (char **)argv, letters, options, index, .single_dash = true});
}
