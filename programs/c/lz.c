/* Compresses generated prose with LZSS and hash chains, expands it again, and compares.
   `lz [KIB]` works on KIB kibibytes of text.

   The packed form is groups of a flag byte and up to eight items, low flag first. A clear flag is a
   literal byte. A set flag is a match in two bytes: 12 bits of distance and 4 of length. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SIZE = 24, MAX_SIZE = 524288 };
enum { WINDOW = 4096, MIN_MATCH = 3, MAX_MATCH = MIN_MATCH + 15 };
enum { HASH_BITS = 12, MAX_PROBES = 16, NOWHERE = -1 };

struct match {
    int32_t distance, length;
};

/* Positions whose next three bytes hash alike are chained from newest to oldest. */
struct chains {
    int32_t newest[1 << HASH_BITS];
    int32_t older[WINDOW];
};

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "lz: %s\n", problem);
    exit(1);
}

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    require(memory != NULL, "out of memory; try a smaller size");
    return memory;
}

/* 32-bit xorshift: the same input on every host, which rand() does not give. */
static uint32_t next_random(void) {
    static uint32_t state = 0x9e3779b9;
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return state;
}

static void write_prose(uint8_t *text, int32_t length) {
    static const char *const words[] = {
        "the",    "a",       "of",     "and",      "to",      "in",       "mill",    "wheel",
        "water",  "turns",   "stone",  "grain",    "flour",   "river",    "slowly",  "under",
        "miller", "carries", "sacks",  "morning",  "bridge",  "village",  "grinds",  "every",
        "autumn", "barley",  "wooden", "millpond", "through", "daughter", "harvest", "sluice",
    };
    const uint32_t word_count = sizeof words / sizeof *words;
    for (int32_t at = 0; at < length;) {
        /* The smaller of two draws favours the early words, as real text favours a few. */
        uint32_t first = next_random() % word_count, second = next_random() % word_count;
        for (const char *word = words[first < second ? first : second]; *word && at < length; word++)
            text[at++] = (uint8_t)*word;
        if (at < length) text[at++] = next_random() % 12 == 0 ? '\n' : ' ';
    }
}

static uint32_t hash(const uint8_t *bytes) {
    uint32_t three = bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16;
    return three * UINT32_C(0x9e3779b1) >> (32 - HASH_BITS);
}

static void remember(struct chains *chains, const uint8_t *text, int32_t at) {
    int32_t *newest = &chains->newest[hash(text + at)];
    chains->older[at % WINDOW] = *newest;
    *newest = at;
}

static struct match longest_match(const struct chains *chains, const uint8_t *text, int32_t at, int32_t end) {
    struct match best = {0, 0};
    int32_t limit = end - at < MAX_MATCH ? end - at : MAX_MATCH;
    if (limit < MIN_MATCH) return best;

    int32_t earlier = chains->newest[hash(text + at)];
    for (int probes = 0; probes < MAX_PROBES && earlier != NOWHERE && at - earlier < WINDOW; probes++) {
        int32_t length = 0;
        while (length < limit && text[earlier + length] == text[at + length]) length++;
        if (length > best.length) best = (struct match){at - earlier, length};
        if (length == limit) break;
        earlier = chains->older[earlier % WINDOW];
    }
    return best;
}

/* Returns the packed length, which is at most length + length / 8 + 1. */
static int32_t compress(uint8_t *packed, const uint8_t *text, int32_t length) {
    static struct chains chains;
    for (int i = 0; i < 1 << HASH_BITS; i++) chains.newest[i] = NOWHERE;

    int32_t out = 0, flags = 0;
    for (int32_t at = 0, item = 0; at < length; item = (item + 1) % 8) {
        if (item == 0) {
            flags = out++;
            packed[flags] = 0;
        }
        struct match match = longest_match(&chains, text, at, length);
        int32_t next = at + 1;
        if (match.length >= MIN_MATCH) {
            packed[flags] |= (uint8_t)(1 << item);
            packed[out++] = (uint8_t)(match.distance >> 4);
            packed[out++] = (uint8_t)(match.distance << 4 | (match.length - MIN_MATCH));
            next = at + match.length;
        } else {
            packed[out++] = text[at];
        }
        for (; at < next; at++)
            if (at + MIN_MATCH <= length) remember(&chains, text, at);
    }
    return out;
}

/* Returns the expanded length. */
static int32_t expand(uint8_t *text, int32_t room, const uint8_t *packed, int32_t packed_length) {
    int32_t out = 0;
    for (int32_t in = 0; in < packed_length;) {
        unsigned flags = packed[in++];
        for (int item = 0; item < 8 && in < packed_length; item++, flags >>= 1) {
            if (!(flags & 1)) {
                require(out < room, "a literal lies outside the text");
                text[out++] = packed[in++];
                continue;
            }
            require(in + 2 <= packed_length, "a match is cut short");
            int32_t distance = packed[in] << 4 | packed[in + 1] >> 4;
            int32_t length = (packed[in + 1] & 15) + MIN_MATCH;
            in += 2;
            require(distance > 0 && distance <= out && length <= room - out, "a match lies outside the text");
            /* A match may overlap its own output, which rules out memcpy. */
            for (; length > 0; length--, out++) text[out] = text[out - distance];
        }
    }
    return out;
}

static int read_size(int argc, char **argv) {
    if (argc < 2) return DEFAULT_SIZE;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc == 2 && *end == '\0' && size >= 1 && size <= MAX_SIZE) return (int)size;
    fprintf(stderr, "usage: lz [KIB]\nKIB is a whole number from 1 to %d; the default is %d.\n",
            MAX_SIZE, DEFAULT_SIZE);
    exit(2);
}

int main(int argc, char **argv) {
    int32_t length = read_size(argc, argv) * 1024;
    uint8_t *text = allocate(length, 1);
    uint8_t *packed = allocate(length + length / 8 + 1, 1);
    uint8_t *restored = allocate(length, 1);
    write_prose(text, length);

    int32_t packed_length = compress(packed, text, length);
    require(expand(restored, length, packed, packed_length) == length, "the round trip changed the length");
    require(memcmp(text, restored, length) == 0, "the round trip changed the text");

    uint32_t checksum = 0;
    for (int32_t i = 0; i < packed_length; i++) checksum = checksum * 31 + packed[i];
    printf("packed %" PRId32 " bytes into %" PRId32 " and restored them\n", length, packed_length);
    printf("checksum %08" PRIx32 "\n", checksum);
    free(text);
    free(packed);
    free(restored);
    return 0;
}
