/* Finds shortest paths in a random directed graph, by breadth-first search and by Dijkstra's method.
   `graph [VERTICES]` builds a graph of that many vertices, with four edges each on average. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_SIZE = 4000, MAX_SIZE = 20000000 };
enum { MAX_DEGREE = 7, MAX_WEIGHT = 100, SOURCE = 0 };

#define UNREACHED UINT32_MAX

struct edge {
    uint32_t target, weight;
};

/* The edges that leave vertex v are those from first_edge[v] up to first_edge[v + 1]. */
struct graph {
    uint32_t vertices, *first_edge;
    struct edge *edges;
};

struct candidate {
    uint32_t distance, vertex;
};

/* A binary heap with the nearest candidate first. */
struct heap {
    struct candidate *items;
    size_t count;
};

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "graph: %s\n", problem);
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

static struct graph random_graph(uint32_t vertices) {
    uint32_t *first_edge = allocate(vertices + 1, sizeof *first_edge);
    for (uint32_t v = 0; v < vertices; v++)
        first_edge[v + 1] = first_edge[v] + 1 + next_random() % MAX_DEGREE;
    struct edge *edges = allocate(first_edge[vertices], sizeof *edges);
    for (uint32_t e = 0; e < first_edge[vertices]; e++) {
        edges[e].target = next_random() % vertices;
        edges[e].weight = 1 + next_random() % MAX_WEIGHT;
    }
    return (struct graph){vertices, first_edge, edges};
}

static uint32_t *initial_distances(const struct graph *graph) {
    uint32_t *distances = allocate(graph->vertices, sizeof *distances);
    for (uint32_t v = 0; v < graph->vertices; v++) distances[v] = UNREACHED;
    distances[SOURCE] = 0;
    return distances;
}

static uint32_t *breadth_first(const struct graph *graph) {
    uint32_t *hops = initial_distances(graph);
    uint32_t *queue = allocate(graph->vertices, sizeof *queue);
    queue[0] = SOURCE;
    for (size_t head = 0, tail = 1; head < tail; head++) {
        uint32_t v = queue[head];
        for (uint32_t e = graph->first_edge[v]; e < graph->first_edge[v + 1]; e++) {
            uint32_t target = graph->edges[e].target;
            if (hops[target] != UNREACHED) continue;
            hops[target] = hops[v] + 1;
            queue[tail++] = target;
        }
    }
    free(queue);
    return hops;
}

static void push(struct heap *heap, struct candidate item) {
    size_t hole = heap->count++;
    for (; hole > 0 && heap->items[(hole - 1) / 2].distance > item.distance; hole = (hole - 1) / 2)
        heap->items[hole] = heap->items[(hole - 1) / 2];
    heap->items[hole] = item;
}

static struct candidate pop(struct heap *heap) {
    struct candidate *items = heap->items;
    struct candidate nearest = items[0], last = items[--heap->count];
    size_t hole = 0;
    for (size_t child; (child = 2 * hole + 1) < heap->count; hole = child) {
        if (child + 1 < heap->count && items[child + 1].distance < items[child].distance) child++;
        if (items[child].distance >= last.distance) break;
        items[hole] = items[child];
    }
    items[hole] = last;
    return nearest;
}

/* A shorter path pushes its vertex again, and the stale entry is skipped when it comes up.
   Each edge pushes at most once, which bounds the heap. */
static uint32_t *dijkstra(const struct graph *graph) {
    uint32_t *distances = initial_distances(graph);
    struct heap heap = {allocate(graph->first_edge[graph->vertices] + 1, sizeof *heap.items), 0};
    push(&heap, (struct candidate){0, SOURCE});
    while (heap.count > 0) {
        struct candidate nearest = pop(&heap);
        uint32_t v = nearest.vertex;
        if (nearest.distance > distances[v]) continue;
        for (uint32_t e = graph->first_edge[v]; e < graph->first_edge[v + 1]; e++) {
            struct edge edge = graph->edges[e];
            uint32_t distance = nearest.distance + edge.weight;
            if (distance >= distances[edge.target]) continue;
            distances[edge.target] = distance;
            push(&heap, (struct candidate){distance, edge.target});
        }
    }
    free(heap.items);
    return distances;
}

enum measure { HOPS, WEIGHT };

/* Distances are the shortest if no edge improves on one, and some edge accounts for each. */
static void check_shortest(const struct graph *graph, const uint32_t *distances, enum measure measure) {
    bool *explained = allocate(graph->vertices, sizeof *explained);
    explained[SOURCE] = distances[SOURCE] == 0;
    for (uint32_t v = 0; v < graph->vertices; v++) {
        if (distances[v] == UNREACHED) continue;
        for (uint32_t e = graph->first_edge[v]; e < graph->first_edge[v + 1]; e++) {
            struct edge edge = graph->edges[e];
            uint32_t through = distances[v] + (measure == HOPS ? 1 : edge.weight);
            require(distances[edge.target] <= through, "a shorter path was missed");
            if (distances[edge.target] == through) explained[edge.target] = true;
        }
    }
    for (uint32_t v = 0; v < graph->vertices; v++)
        require(explained[v] || distances[v] == UNREACHED, "a distance has no path");
    free(explained);
}

static void report(const char *method, const struct graph *graph, const uint32_t *distances) {
    uint32_t reached = 0, farthest = 0, checksum = 0;
    for (uint32_t v = 0; v < graph->vertices; v++) {
        checksum = checksum * 31 + distances[v];
        if (distances[v] == UNREACHED) continue;
        reached++;
        if (distances[v] > farthest) farthest = distances[v];
    }
    printf("%s: reached %" PRIu32 ", farthest %" PRIu32 ", checksum %08" PRIx32 "\n", method, reached,
           farthest, checksum);
}

static int read_size(int argc, char **argv) {
    if (argc < 2) return DEFAULT_SIZE;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc == 2 && *end == '\0' && size >= 1 && size <= MAX_SIZE) return (int)size;
    fprintf(stderr, "usage: graph [VERTICES]\nVERTICES is a whole number from 1 to %d; the default is %d.\n",
            MAX_SIZE, DEFAULT_SIZE);
    exit(2);
}

int main(int argc, char **argv) {
    struct graph graph = random_graph(read_size(argc, argv));
    uint32_t *hops = breadth_first(&graph);
    uint32_t *distances = dijkstra(&graph);
    check_shortest(&graph, hops, HOPS);
    check_shortest(&graph, distances, WEIGHT);

    printf("%" PRIu32 " vertices, %" PRIu32 " edges\n", graph.vertices, graph.first_edge[graph.vertices]);
    report("breadth first", &graph, hops);
    report("Dijkstra", &graph, distances);
    free(hops);
    free(distances);
    free(graph.first_edge);
    free(graph.edges);
    return 0;
}
