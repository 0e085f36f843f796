/* Parses JSON by recursive descent into a flat tree, and queries it.
   `json [ORDERS]` writes and parses ORDERS documents, each a shop order of a few hundred bytes. */
#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SIZE = 150, MAX_SIZE = 100000000 };
enum { MAX_TEXT = 2048, MAX_NODES = 256, MAX_DEPTH = 32 };

enum kind { LITERAL, NUMBER, STRING, ARRAY, OBJECT, KINDS };

/* Nodes are in document order. An object's children are keys and values by turns. */
struct node {
    enum kind kind;
    const char *text;
    size_t length;
    const struct node *after_children;
};

struct parser {
    const char *next;
    int count;
    struct node nodes[MAX_NODES];
};

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "json: %s\n", problem);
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

static bool accept(struct parser *parser, char wanted) {
    if (*parser->next != wanted) return false;
    parser->next++;
    return true;
}

static void skip_space(struct parser *parser) {
    while (*parser->next == ' ' || *parser->next == '\n' || *parser->next == '\t' || *parser->next == '\r')
        parser->next++;
}

static bool scan_word(struct parser *parser, const char *word) {
    for (; *word; word++)
        if (!accept(parser, *word)) return false;
    return true;
}

static bool scan_digits(struct parser *parser) {
    const char *start = parser->next;
    while (*parser->next >= '0' && *parser->next <= '9') parser->next++;
    return parser->next > start;
}

static bool scan_number(struct parser *parser) {
    accept(parser, '-');
    if (!accept(parser, '0') && !scan_digits(parser)) return false;
    if (accept(parser, '.') && !scan_digits(parser)) return false;
    if (!accept(parser, 'e') && !accept(parser, 'E')) return true;
    if (!accept(parser, '+')) accept(parser, '-');
    return scan_digits(parser);
}

static bool scan_escape(struct parser *parser) {
    switch (*parser->next++) {
    case '"': case '\\': case '/': case 'b': case 'f': case 'n': case 'r': case 't':
        return true;
    case 'u':
        for (int i = 0; i < 4; i++)
            if (!isxdigit((unsigned char)*parser->next++)) return false;
        return true;
    default:
        return false;
    }
}

static bool scan_string(struct parser *parser) {
    parser->next++;
    for (;;) {
        unsigned char byte = (unsigned char)*parser->next++;
        if (byte == '"') return true;
        if (byte < ' ' || (byte == '\\' && !scan_escape(parser))) return false;
    }
}

static bool parse_value(struct parser *parser, int depth);

static bool parse_children(struct parser *parser, enum kind kind, int depth) {
    char closer = kind == OBJECT ? '}' : ']';
    parser->next++;
    skip_space(parser);
    if (accept(parser, closer)) return true;
    do {
        if (kind == OBJECT) {
            skip_space(parser);
            if (*parser->next != '"' || !parse_value(parser, depth) || !accept(parser, ':')) return false;
        }
        if (!parse_value(parser, depth)) return false;
    } while (accept(parser, ','));
    return accept(parser, closer);
}

/* Also skips the space on both sides. */
static bool parse_value(struct parser *parser, int depth) {
    if (depth > MAX_DEPTH || parser->count == MAX_NODES) return false;
    skip_space(parser);
    struct node *node = &parser->nodes[parser->count++];
    node->text = parser->next;
    bool valid;
    switch (*parser->next) {
    case '{': node->kind = OBJECT; valid = parse_children(parser, OBJECT, depth + 1); break;
    case '[': node->kind = ARRAY; valid = parse_children(parser, ARRAY, depth + 1); break;
    case '"': node->kind = STRING; valid = scan_string(parser); break;
    case 't': node->kind = LITERAL; valid = scan_word(parser, "true"); break;
    case 'f': node->kind = LITERAL; valid = scan_word(parser, "false"); break;
    case 'n': node->kind = LITERAL; valid = scan_word(parser, "null"); break;
    default: node->kind = NUMBER; valid = scan_number(parser); break;
    }
    if (!valid) return false;
    node->length = (size_t)(parser->next - node->text);
    node->after_children = parser->nodes + parser->count;
    skip_space(parser);
    return true;
}

static bool parse(struct parser *parser, const char *text) {
    parser->next = text;
    parser->count = 0;
    return parse_value(parser, 0) && *parser->next == '\0';
}

/* Keys are compared as written, without their quotes. */
static const struct node *field(const struct node *object, const char *name, enum kind kind) {
    size_t length = strlen(name);
    for (const struct node *key = object + 1; key < object->after_children; key = key[1].after_children)
        if (key->length == length + 2 && memcmp(key->text + 1, name, length) == 0 && key[1].kind == kind)
            return key + 1;
    require(false, "a field is missing");
    return NULL;
}

static uint32_t order_total(const struct node *order) {
    const struct node *items = field(order, "items", ARRAY);
    uint32_t total = 0;
    for (const struct node *item = items + 1; item < items->after_children; item = item->after_children)
        total += atoi(field(item, "quantity", NUMBER)->text) * atoi(field(item, "cents", NUMBER)->text);
    return total;
}

static char *put_text(char *out, const char *text) {
    while (*text) *out++ = *text++;
    return out;
}

static char *put_number(char *out, uint32_t number) {
    if (number >= 10) out = put_number(out, number / 10);
    *out++ = (char)('0' + number % 10);
    return out;
}

/* Returns the order's total in cents. */
static uint32_t write_order(char *out, uint32_t id) {
    static const char *const names[] = {"rye flour", "cr\\u00e8me fra\\u00eeche", "12\\\" sieve", "yeast"};
    static const char *const notes[] = {"null", "[\"fragile\", \"keep\\tdry\"]", "{\"kg\": 2.5e-1}", "[]"};
    uint32_t total = 0;
    out = put_number(put_text(out, "{\n  \"id\": "), id);
    out = put_text(out, next_random() % 2 ? ",\n  \"paid\": true" : ",\n  \"paid\": false");
    out = put_text(out, ",\n  \"depot\": {\"at\": [-1.25, 52.5]},\n  \"items\": [");
    for (uint32_t left = 1 + next_random() % 8; left > 0; left--) {
        uint32_t quantity = 1 + next_random() % 20, cents = next_random() % 10000;
        out = put_text(put_text(out, "\n    {\"name\": \""), names[next_random() % 4]);
        out = put_text(put_text(out, "\", \"notes\": "), notes[next_random() % 4]);
        out = put_number(put_text(out, ", \"quantity\": "), quantity);
        out = put_number(put_text(out, ", \"cents\": "), cents);
        out = put_text(out, left > 1 ? "}," : "}");
        total += quantity * cents;
    }
    strcpy(out, "\n  ]\n}\n");
    return total;
}

static int read_size(int argc, char **argv) {
    if (argc < 2) return DEFAULT_SIZE;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc == 2 && *end == '\0' && size >= 1 && size <= MAX_SIZE) return (int)size;
    fprintf(stderr, "usage: json [ORDERS]\nORDERS is a whole number from 1 to %d; the default is %d.\n",
            MAX_SIZE, DEFAULT_SIZE);
    exit(2);
}

int main(int argc, char **argv) {
    int orders = read_size(argc, argv);
    static struct parser parser;
    static const char *const malformed[] = {
        "", "[1,]", "[1 2]", "{\"a\" 1}", "{1: 2}", "01", "1.", "-", "1e", "tru", "\"open", "\"\\u12g4\"",
    };
    for (size_t i = 0; i < sizeof malformed / sizeof *malformed; i++)
        require(!parse(&parser, malformed[i]), "a malformed document was accepted");

    uint64_t bytes = 0, cents = 0, counts[KINDS] = {0};
    uint32_t checksum = 0;
    for (int id = 0; id < orders; id++) {
        char text[MAX_TEXT];
        uint32_t total = write_order(text, id);
        require(parse(&parser, text), "a valid document was refused");
        require(order_total(parser.nodes) == total, "an order's total is wrong");
        bytes += (uint64_t)(parser.next - text);
        cents += total;
        for (int i = 0; i < parser.count; i++) {
            counts[parser.nodes[i].kind]++;
            checksum = checksum * 31 + (uint32_t)parser.nodes[i].length;
        }
    }
    printf("%d orders in %" PRIu64 " bytes, worth %" PRIu64 " cents\n", orders, bytes, cents);
    printf("%" PRIu64 " objects, %" PRIu64 " arrays, %" PRIu64 " strings, %" PRIu64 " numbers\n",
           counts[OBJECT], counts[ARRAY], counts[STRING], counts[NUMBER]);
    printf("checksum %08" PRIx32 "\n", checksum);
    return 0;
}
