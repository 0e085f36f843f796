// Short and long options, and where the operands end up.
#include <getopt.h>
#include <stdio.h>
#include <string.h>

static int flag;

static const struct option options[] = {
    {"verbose", no_argument, &flag, 9},     {"version", no_argument, NULL, 'V'},
    {"output", required_argument, NULL, 'o'}, {"colour", optional_argument, NULL, 'c'},
    {NULL, 0, NULL, 0},
};

enum style { SHORT, LONG, LONG_ONLY };

static void parse(enum style style, const char *letters, const char *line) {
    char words[128], *argv[32] = {"program"};
    int argc = 1;
    for (char *word = strtok(strcpy(words, line), " "); word; word = strtok(NULL, " "))
        argv[argc++] = word;
    printf("%s | %s\n ", letters, line);
    optind = opterr = flag = 0;
    for (;;) {
        int index = -1;
        int option = style == SHORT  ? getopt(argc, argv, letters)
                     : style == LONG ? getopt_long(argc, argv, letters, options, &index)
                                     : getopt_long_only(argc, argv, letters, options, &index);
        if (option == -1)
            break;
        if (option == '?' || option == ':')
            printf(" %c(%d)", option, optopt);
        else
            printf(" %d(%s,%d,%d)", option, optarg ? optarg : "", index, optind);
    }
    printf(" flag %d, operands", flag);
    for (int i = optind; i < argc; i++)
        printf(" %s", argv[i]);
    putchar('\n');
}

int main(void) {
    parse(SHORT, "abo:c::", "");
    parse(SHORT, "abo:c::", "-ab -ofile -o file -c -cred rest");
    parse(SHORT, "abo:", "one -a two three -bo x - four");
    parse(SHORT, "abo:", "one -a -- -b two");
    parse(SHORT, "abo:", "-axb -o");
    parse(SHORT, ":abo:", "one -ao");
    parse(SHORT, "+ab", "-a one -b");
    parse(SHORT, "-ab", "-a one -b -- two");
    parse(LONG, "ao:", "--verbose one --output=x --out y --colour --col=red -a two");
    parse(LONG, "a", "--ver --vers --unknown --version=1 --output");
    parse(LONG_ONLY, "avo:", "-verbose -a -v -output x -aa -z");
}
