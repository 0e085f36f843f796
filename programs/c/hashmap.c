/* Counts made-up words in a growing hash table with string keys, then removes those seen only once.
   `hashmap [WORDS]` counts WORDS words, and checks every count against a plain array. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SIZE = 8000, MAX_SIZE = 100000000 };
enum { INITIAL_CAPACITY = 16, MAX_WORD = 32 };

/* A free entry has no key. */
struct entry {
    char *key;
    uint32_t hash, count;
};

/* Open addressing with linear probing. The capacity is a power of two, and at most 3/4 is used. */
struct map {
    struct entry *entries;
    size_t capacity, used;
};

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "hashmap: %s\n", problem);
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

/* FNV-1a, with the high half folded in because the table uses only the low bits. */
static uint32_t hash_string(const char *text) {
    uint32_t hash = 2166136261u;
    for (; *text; text++) hash = (hash ^ (unsigned char)*text) * 16777619u;
    return hash ^ hash >> 16;
}

/* Returns the key's entry, or the free one where it belongs. */
static struct entry *probe(const struct map *map, const char *key, uint32_t hash) {
    size_t mask = map->capacity - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        struct entry *entry = &map->entries[at];
        if (!entry->key || (entry->hash == hash && strcmp(entry->key, key) == 0)) return entry;
    }
}

static struct map new_map(size_t capacity) {
    return (struct map){allocate(capacity, sizeof(struct entry)), capacity, 0};
}

static void grow(struct map *map) {
    struct map larger = new_map(2 * map->capacity);
    for (const struct entry *entry = map->entries; entry < map->entries + map->capacity; entry++)
        if (entry->key) *probe(&larger, entry->key, entry->hash) = *entry;
    larger.used = map->used;
    free(map->entries);
    *map = larger;
}

static void count_word(struct map *map, const char *word) {
    if (map->used >= map->capacity / 4 * 3) grow(map);
    uint32_t hash = hash_string(word);
    struct entry *entry = probe(map, word, hash);
    if (!entry->key) {
        *entry = (struct entry){strcpy(allocate(strlen(word) + 1, 1), word), hash, 0};
        map->used++;
    }
    entry->count++;
}

static struct entry *find(const struct map *map, const char *word) {
    struct entry *entry = probe(map, word, hash_string(word));
    return entry->key ? entry : NULL;
}

/* A free entry ends a probe, so later entries whose probes passed through the hole move back into it. */
static void erase(struct map *map, struct entry *entry) {
    size_t mask = map->capacity - 1, hole = (size_t)(entry - map->entries);
    free(entry->key);
    for (size_t at = (hole + 1) & mask; map->entries[at].key; at = (at + 1) & mask) {
        size_t from_home = (at - map->entries[at].hash) & mask, from_hole = (at - hole) & mask;
        if (from_home < from_hole) continue;
        map->entries[hole] = map->entries[at];
        hole = at;
    }
    map->entries[hole].key = NULL;
    map->used--;
}

/* A syllable for each hexadecimal digit. No two begin alike, so different numbers give different words. */
static const char *spell(char word[MAX_WORD], uint32_t number) {
    static const char syllables[16][4] = {
        "ba", "cho", "di", "fen", "gu", "ha", "jor", "ki", "lu", "mon", "ne", "pra", "ri", "sto", "ta", "vel",
    };
    char *out = word;
    do {
        for (const char *letter = syllables[number % 16]; *letter; letter++) *out++ = *letter;
        number /= 16;
    } while (number > 0);
    *out = '\0';
    return word;
}

static int read_size(int argc, char **argv) {
    if (argc < 2) return DEFAULT_SIZE;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc == 2 && *end == '\0' && size >= 1 && size <= MAX_SIZE) return (int)size;
    fprintf(stderr, "usage: hashmap [WORDS]\nWORDS is a whole number from 1 to %d; the default is %d.\n",
            MAX_SIZE, DEFAULT_SIZE);
    exit(2);
}

int main(int argc, char **argv) {
    int words = read_size(argc, argv);
    uint32_t vocabulary = words / 2 + 1;
    uint32_t *expected = allocate(vocabulary, sizeof *expected);
    struct map map = new_map(INITIAL_CAPACITY);
    char word[MAX_WORD];

    for (int i = 0; i < words; i++) {
        /* Drawing the bound first makes small numbers common and large ones rare. */
        uint32_t bound = 1 + next_random() % vocabulary;
        uint32_t number = next_random() % bound;
        count_word(&map, spell(word, number));
        expected[number]++;
    }
    size_t distinct = map.used;

    uint32_t commonest = 0;
    for (uint32_t number = 0; number < vocabulary; number++) {
        struct entry *entry = find(&map, spell(word, number));
        require((entry ? entry->count : 0) == expected[number], "a word has the wrong count");
        if (entry && entry->count == 1) erase(&map, entry);
        if (expected[number] > expected[commonest]) commonest = number;
    }

    uint32_t checksum = 0;
    for (const struct entry *entry = map.entries; entry < map.entries + map.capacity; entry++) {
        if (!entry->key) continue;
        require(entry->count > 1, "a removed word is still there");
        checksum = (checksum * 31 + entry->hash) * 31 + entry->count;
        free(entry->key);
    }
    printf("%d words, %zu distinct, %zu repeated, in a table of %zu\n", words, distinct, map.used,
           map.capacity);
    printf("commonest \"%s\", %" PRIu32 " times\n", spell(word, commonest), expected[commonest]);
    printf("checksum %08" PRIx32 "\n", checksum);
    free(map.entries);
    free(expected);
    return 0;
}
