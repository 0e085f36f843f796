// stdio on files in the current directory, and the order of events at exit.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHOW(expression) printf("%s = %ld\n", #expression, (long)(expression))

static const char name[] = "streams-1.tmp", other_name[] = "streams-2.tmp";

static void show_file(const char *path) {
    FILE *file = fopen(path, "r");
    char piece[8];
    while (fgets(piece, sizeof piece, file))
        printf("<%s>", piece);
    printf(" end %d\n", feof(file) != 0);
    fclose(file);
}

static void updating(void) {
    FILE *file = fopen(name, "w+");
    fputs("first line\nsecond\nlast", file);
    SHOW(ftell(file));
    rewind(file);
    SHOW(getc(file));
    SHOW(ungetc('F', file));
    SHOW(ftell(file));
    SHOW(getc(file));
    SHOW(fseek(file, 5, SEEK_CUR));
    fputs("LINE", file);
    fpos_t position;
    fgetpos(file, &position);
    SHOW(fseek(file, -1, SEEK_END));
    SHOW(getc(file));
    SHOW(getc(file));
    SHOW(feof(file) != 0);
    SHOW(ungetc('!', file));
    SHOW(feof(file) != 0);
    fsetpos(file, &position);
    char *line = NULL;
    size_t capacity = 0;
    for (long length; (length = getline(&line, &capacity, file)) >= 0;)
        printf("%ld <%s>\n", length, line);
    SHOW(fclose(file));

    file = fopen(name, "a+");
    fputs("+more", file);
    SHOW(ftell(file));
    rewind(file);
    SHOW(getc(file));
    fclose(file);
    show_file(name);
}

static void large_blocks(void) {
    static unsigned char written[20000], read_back[20010];
    for (size_t i = 0; i < sizeof written; i++)
        written[i] = i ^ i >> 8;
    FILE *file = tmpfile();
    SHOW(fwrite(written, 1, 100, file));
    SHOW(fwrite(written + 100, 100, 99, file));
    for (size_t i = 10000; i < sizeof written; i++)
        putc(written[i], file);
    rewind(file);
    SHOW(fread(read_back, 1, 10, file));
    SHOW(fread(read_back + 10, 1000, 20, file));
    SHOW(memcmp(written, read_back, sizeof written));
    fclose(file);
}

static void buffering(void) {
    FILE *file = fopen(name, "w");
    fputs("held", file);
    show_file(name);
    fflush(NULL);
    show_file(name);
    file = freopen(other_name, "w", file);
    setvbuf(file, NULL, _IOLBF, BUFSIZ);
    fprintf(file, "line %d", 1);
    show_file(other_name);
    putc('\n', file);
    show_file(other_name);
    fclose(file);
    file = fopen(name, "w");
    setbuf(file, NULL);
    putc('u', file);
    show_file(name);
    fclose(file);
}

static void errors(void) {
    FILE *file = fopen(name, "r");
    SHOW(fputc('x', file));
    SHOW(ferror(file) != 0);
    clearerr(file);
    SHOW(ferror(file));
    SHOW(fseek(file, -1, SEEK_SET));
    fclose(file);
    SHOW(fopen(name, "wx") == NULL && errno == EEXIST);
    SHOW(fopen(name, "z") == NULL && errno == EINVAL);
    SHOW(rename(other_name, name));
    SHOW(remove(name));
    SHOW(fopen(name, "r") == NULL);
    puts(strerror(errno));
}

static void added_while_exiting(void) { printf("flushed without a newline"); }
static void added_first(void) { atexit(added_while_exiting); }
static void added_second(void) { puts("the last handler runs first"); }

int main(void) {
    atexit(added_first);
    atexit(added_second);
    updating();
    large_blocks();
    buffering();
    errors();
}
