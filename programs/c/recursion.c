/* Makes many calls, thousands deep: Ackermann's and Takeuchi's functions, a list merge and a flood fill.
   `recursion [ROUNDS]` runs all four ROUNDS times on fresh inputs. No round goes much over 4,000 calls
   deep, so a long run needs no more stack than a short one. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_SIZE = 4, MAX_SIZE = 10000000 };
enum { LIST_LENGTH = 4000, GRID_SIDE = 64 };

struct link {
    struct link *next;
    uint32_t value;
};

enum cell { WALL, DRY, WET };

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "recursion: %s\n", problem);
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

static uint32_t ackermann(uint32_t m, uint32_t n) {
    if (m == 0) return n + 1;
    if (n == 0) return ackermann(m - 1, 1);
    return ackermann(m - 1, ackermann(m, n - 1));
}

static uint32_t run_ackermann(void) {
    uint32_t n = 60 + next_random() % 20, small = 3 + next_random() % 2;
    uint32_t linear = ackermann(2, n), exponential = ackermann(3, small);
    require(linear == 2 * n + 3 && exponential == (UINT32_C(8) << small) - 3,
            "Ackermann's function differs from its closed form");
    return linear + exponential;
}

static int takeuchi(int x, int y, int z) {
    if (x <= y) return y;
    return takeuchi(takeuchi(x - 1, y, z), takeuchi(y - 1, z, x), takeuchi(z - 1, x, y));
}

static uint32_t run_takeuchi(void) {
    int x = 8, y = 3 + (int)(next_random() % 3), z = (int)(next_random() % 2);
    int result = takeuchi(x, y, z);
    require(result == (x <= y ? y : y <= z ? z : x), "Takeuchi's function differs from its closed form");
    return (uint32_t)result;
}

/* One call for each link, and none is a tail call. */
static struct link *merge(struct link *a, struct link *b) {
    if (!a || !b) return a ? a : b;
    if (b->value < a->value) {
        b->next = merge(a, b->next);
        return b;
    }
    a->next = merge(a->next, b);
    return a;
}

static uint32_t hash_from_the_end(const struct link *list) {
    return list ? hash_from_the_end(list->next) * 31 + list->value : 0;
}

/* Deals falling values onto two lists. Merging them must restore the order of dealing. */
static uint32_t run_merge(void) {
    static struct link links[LIST_LENGTH];
    struct link *lists[2] = {NULL, NULL};
    uint32_t value = UINT32_MAX, expected = 0;
    for (int i = 0; i < LIST_LENGTH; i++) {
        uint32_t draw = next_random();
        value -= 1 + draw % 1024;
        links[i] = (struct link){lists[draw >> 31], value};
        lists[draw >> 31] = &links[i];
        expected = expected * 31 + value;
    }
    uint32_t hash = hash_from_the_end(merge(lists[0], lists[1]));
    require(hash == expected, "the merged list is out of order");
    return hash;
}

/* The border is all wall, so the fill needs no bounds checks. */
static uint8_t grid[GRID_SIDE][GRID_SIDE];
static int deepest_fill;

static uint32_t fill(int row, int column, int depth) {
    if (grid[row][column] != DRY) return 0;
    grid[row][column] = WET;
    if (depth > deepest_fill) deepest_fill = depth;
    uint32_t cells = 1 + fill(row, column + 1, depth + 1);
    cells += fill(row, column - 1, depth + 1);
    cells += fill(row + 1, column, depth + 1);
    return cells + fill(row - 1, column, depth + 1);
}

static uint32_t run_fill(void) {
    for (int row = 1; row < GRID_SIDE - 1; row++)
        for (int column = 1; column < GRID_SIDE - 1; column++)
            grid[row][column] = next_random() % 32 == 0 ? WALL : DRY;
    grid[1][1] = DRY;
    uint32_t filled = fill(1, 1, 1), wet = 0;
    for (int row = 0; row < GRID_SIDE; row++)
        for (int column = 0; column < GRID_SIDE; column++) wet += grid[row][column] == WET;
    require(filled == wet, "the fill miscounted its cells");
    return filled;
}

static int read_size(int argc, char **argv) {
    if (argc < 2) return DEFAULT_SIZE;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc == 2 && *end == '\0' && size >= 1 && size <= MAX_SIZE) return (int)size;
    fprintf(stderr, "usage: recursion [ROUNDS]\nROUNDS is a whole number from 1 to %d; the default is %d.\n",
            MAX_SIZE, DEFAULT_SIZE);
    exit(2);
}

int main(int argc, char **argv) {
    int rounds = read_size(argc, argv);
    uint32_t checksum = 0;
    for (int round = 0; round < rounds; round++) {
        checksum = checksum * 31 + run_ackermann();
        checksum = checksum * 31 + run_takeuchi();
        checksum = checksum * 31 + run_merge();
        checksum = checksum * 31 + run_fill();
    }
    printf("%d rounds, lists of %d links, deepest fill %d calls\n", rounds, LIST_LENGTH, deepest_fill);
    printf("checksum %08" PRIx32 "\n", checksum);
    return 0;
}
