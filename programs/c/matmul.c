/* Multiplies two square matrices of single-precision floats.
   `matmul [ORDER]` uses ORDER rows and columns, so the work grows with the cube of ORDER. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SIZE = 48, MAX_SIZE = 4096 };

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "matmul: %s\n", problem);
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

/* Multiples of 2^-23 in [-1, 1), which a float holds exactly. */
static float *random_floats(size_t count) {
    float *values = allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)((int32_t)(next_random() >> 8) - 0x800000) * 0x1p-23f;
    return values;
}

/* Adds a * b to product. With the loops in this order the innermost one walks along rows. */
static void multiply(float *restrict product, const float *a, const float *b, size_t order) {
    for (size_t row = 0; row < order; row++) {
        for (size_t k = 0; k < order; k++) {
            float scale = a[row * order + k];
            for (size_t column = 0; column < order; column++)
                product[row * order + column] += scale * b[k * order + column];
        }
    }
}

static float dot(const float *a, const float *b, size_t count) {
    float sum = 0;
    for (size_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

/* Freivalds' check: (a b) x equals a (b x) for a random vector x, which takes only quadratic time. */
static void check_product(const float *product, const float *a, const float *b, size_t order) {
    float *x = random_floats(order);
    float *bx = allocate(order, sizeof *bx);
    for (size_t row = 0; row < order; row++) bx[row] = dot(b + row * order, x, order);

    float tolerance = 4 * FLT_EPSILON * (float)(order * order);
    for (size_t row = 0; row < order; row++) {
        float error = dot(product + row * order, x, order) - dot(a + row * order, bx, order);
        require(fabs(error) <= tolerance, "the product is wrong");
    }
    free(x);
    free(bx);
}

static uint32_t checksum(const float *values, size_t count) {
    uint32_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        sum = sum * 31 + bits;
    }
    return sum;
}

static int read_size(int argc, char **argv) {
    if (argc < 2) return DEFAULT_SIZE;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc == 2 && *end == '\0' && size >= 1 && size <= MAX_SIZE) return (int)size;
    fprintf(stderr, "usage: matmul [ORDER]\nORDER is a whole number from 1 to %d; the default is %d.\n",
            MAX_SIZE, DEFAULT_SIZE);
    exit(2);
}

int main(int argc, char **argv) {
    size_t order = read_size(argc, argv);
    float *a = random_floats(order * order);
    float *b = random_floats(order * order);
    float *product = allocate(order * order, sizeof *product);

    multiply(product, a, b, order);
    check_product(product, a, b, order);

    float trace = 0;
    for (size_t i = 0; i < order; i++) trace += product[i * order + i];
    printf("%zu x %zu product, trace %.5f\n", order, order, trace);
    printf("checksum %08" PRIx32 "\n", checksum(product, order * order));
    free(a);
    free(b);
    free(product);
    return 0;
}
