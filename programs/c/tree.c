/* Inserts, finds and removes random keys in an AVL tree whose nodes come from malloc.
   `tree [COUNT]` does that many operations, checking the answers against a plain array of flags. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_SIZE = 8000, MAX_SIZE = 100000000 };
enum side { LEFT, RIGHT };

struct node {
    struct node *child[2];
    uint32_t key;
    int height;
};

struct summary {
    uint32_t count, last_key, checksum;
};

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "tree: %s\n", problem);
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

static int height(const struct node *node) {
    return node ? node->height : 0;
}

static int height_from_children(const struct node *node) {
    int left = height(node->child[LEFT]), right = height(node->child[RIGHT]);
    return 1 + (left > right ? left : right);
}

static int lean(const struct node *node) {
    return height(node->child[RIGHT]) - height(node->child[LEFT]);
}

/* Lifts the child on that side into its parent's place. Like those below, returns the subtree's new root. */
static struct node *rotate(struct node *parent, enum side side) {
    struct node *lifted = parent->child[side];
    parent->child[side] = lifted->child[!side];
    lifted->child[!side] = parent;
    parent->height = height_from_children(parent);
    lifted->height = height_from_children(lifted);
    return lifted;
}

static struct node *rebalance(struct node *node) {
    int tilt = lean(node);
    if (abs(tilt) < 2) {
        node->height = height_from_children(node);
        return node;
    }
    enum side heavy = tilt > 0 ? RIGHT : LEFT;
    /* One rotation would only move a heavy inner grandchild to the other side. */
    if (lean(node->child[heavy]) * tilt < 0) node->child[heavy] = rotate(node->child[heavy], !heavy);
    return rotate(node, heavy);
}

static struct node *insert(struct node *node, uint32_t key) {
    if (!node) {
        node = malloc(sizeof *node);
        require(node != NULL, "out of memory; try a smaller size");
        *node = (struct node){.key = key, .height = 1};
        return node;
    }
    if (key == node->key) return node;
    enum side side = key < node->key ? LEFT : RIGHT;
    node->child[side] = insert(node->child[side], key);
    return rebalance(node);
}

static struct node *erase(struct node *node, uint32_t key) {
    if (!node) return NULL;
    enum side side = key < node->key ? LEFT : RIGHT;
    if (key == node->key) {
        if (!node->child[LEFT] || !node->child[RIGHT]) {
            struct node *heir = node->child[LEFT] ? node->child[LEFT] : node->child[RIGHT];
            free(node);
            return heir;
        }
        /* The next key up has no left child, so it is easier to remove. It takes this key's place. */
        const struct node *successor = node->child[RIGHT];
        while (successor->child[LEFT]) successor = successor->child[LEFT];
        key = node->key = successor->key;
    }
    node->child[side] = erase(node->child[side], key);
    return rebalance(node);
}

static bool contains(const struct node *node, uint32_t key) {
    while (node && node->key != key) node = node->child[key < node->key ? LEFT : RIGHT];
    return node != NULL;
}

static void check_and_summarize(const struct node *node, const bool *present, struct summary *summary) {
    if (!node) return;
    check_and_summarize(node->child[LEFT], present, summary);
    require(present[node->key], "the tree holds a removed key");
    require(summary->count == 0 || summary->last_key < node->key, "the keys are out of order");
    require(node->height == height_from_children(node) && abs(lean(node)) < 2, "the tree is unbalanced");
    summary->count++;
    summary->last_key = node->key;
    summary->checksum = (summary->checksum * 31 + node->key) * 31 + node->height;
    check_and_summarize(node->child[RIGHT], present, summary);
}

static void destroy(struct node *node) {
    if (!node) return;
    destroy(node->child[LEFT]);
    destroy(node->child[RIGHT]);
    free(node);
}

static int read_size(int argc, char **argv) {
    if (argc < 2) return DEFAULT_SIZE;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc == 2 && *end == '\0' && size >= 1 && size <= MAX_SIZE) return (int)size;
    fprintf(stderr, "usage: tree [COUNT]\nCOUNT is a whole number from 1 to %d; the default is %d.\n",
            MAX_SIZE, DEFAULT_SIZE);
    exit(2);
}

int main(int argc, char **argv) {
    int operations = read_size(argc, argv);
    uint32_t key_range = operations / 3 + 1, count = 0, hits = 0;
    bool *present = allocate(key_range, sizeof *present);
    struct node *root = NULL;

    for (int i = 0; i < operations; i++) {
        uint32_t key = next_random() % key_range;
        switch (next_random() >> 30) {
        case 0:
            require(contains(root, key) == present[key], "a look-up gave the wrong answer");
            hits += present[key];
            break;
        case 1:
            root = erase(root, key);
            count -= present[key];
            present[key] = false;
            break;
        default:
            root = insert(root, key);
            count += !present[key];
            present[key] = true;
        }
    }

    struct summary summary = {0, 0, 0};
    check_and_summarize(root, present, &summary);
    require(summary.count == count, "the tree has lost keys");
    printf("%d operations, %" PRIu32 " look-ups found their key\n", operations, hits);
    printf("%" PRIu32 " keys remain, height %d\n", count, height(root));
    printf("checksum %08" PRIx32 "\n", summary.checksum);
    destroy(root);
    free(present);
    return 0;
}
