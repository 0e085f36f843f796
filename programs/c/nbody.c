/* Follows a star and seven planets under gravity, in doubles, with the leapfrog method.
   `nbody [STEPS]` takes STEPS time steps, and checks that energy and momentum are conserved. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SIZE = 300, MAX_SIZE = 100000000 };
enum { BODIES = 8 };

/* In these units the gravitational constant, the star's mass and the innermost orbit are all 1. */
#define TIME_STEP 0.02

struct vector {
    double x, y, z;
};

struct body {
    struct vector position, velocity;
    double mass;
};

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "nbody: %s\n", problem);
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

/* In [-1, 1). */
static double random_signed(void) {
    return next_random() * 0x1p-31 - 1;
}

static struct vector add(struct vector a, struct vector b) {
    return (struct vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

static struct vector subtract(struct vector a, struct vector b) {
    return (struct vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static struct vector scale(struct vector v, double factor) {
    return (struct vector){v.x * factor, v.y * factor, v.z * factor};
}

static double length_squared(struct vector v) {
    return v.x * v.x + v.y * v.y + v.z * v.z;
}

static struct vector momentum(const struct body *bodies) {
    struct vector total = {0, 0, 0};
    for (int i = 0; i < BODIES; i++) total = add(total, scale(bodies[i].velocity, bodies[i].mass));
    return total;
}

static double energy(const struct body *bodies) {
    double total = 0;
    for (int i = 0; i < BODIES; i++) {
        total += 0.5 * bodies[i].mass * length_squared(bodies[i].velocity);
        for (int j = 0; j < i; j++) {
            double distance = sqrt(length_squared(subtract(bodies[i].position, bodies[j].position)));
            total -= bodies[i].mass * bodies[j].mass / distance;
        }
    }
    return total;
}

/* The orbits are nearly circular and far apart, so no close encounter spoils a long run. */
static void create_system(struct body *bodies) {
    bodies[0] = (struct body){.mass = 1};
    double radius = 1;
    for (int i = 1; i < BODIES; i++, radius *= 1.7) {
        double cosine = random_signed(), sine = sqrt(1 - cosine * cosine);
        double tilt = 0.03 * random_signed();
        bodies[i].position = scale((struct vector){cosine, sine, 0}, radius);
        bodies[i].velocity = scale((struct vector){-sine, cosine, tilt}, 1 / sqrt(radius));
        bodies[i].mass = 5e-5 * (2 + random_signed());
    }
    bodies[0].velocity = scale(momentum(bodies), -1);
}

static void drift(struct body *bodies, double time) {
    for (int i = 0; i < BODIES; i++)
        bodies[i].position = add(bodies[i].position, scale(bodies[i].velocity, time));
}

static void kick(struct body *bodies, double time) {
    for (struct body *a = bodies; a < bodies + BODIES; a++) {
        for (struct body *b = a + 1; b < bodies + BODIES; b++) {
            struct vector gap = subtract(b->position, a->position);
            double squared = length_squared(gap);
            double pull = time / (squared * sqrt(squared));
            a->velocity = add(a->velocity, scale(gap, b->mass * pull));
            b->velocity = subtract(b->velocity, scale(gap, a->mass * pull));
        }
    }
}

static uint64_t mix(uint64_t checksum, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return checksum * 31 + bits;
}

static int read_size(int argc, char **argv) {
    if (argc < 2) return DEFAULT_SIZE;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc == 2 && *end == '\0' && size >= 1 && size <= MAX_SIZE) return (int)size;
    fprintf(stderr, "usage: nbody [STEPS]\nSTEPS is a whole number from 1 to %d; the default is %d.\n",
            MAX_SIZE, DEFAULT_SIZE);
    exit(2);
}

int main(int argc, char **argv) {
    int steps = read_size(argc, argv);
    struct body bodies[BODIES] = {{.mass = 0}};
    create_system(bodies);

    double before = energy(bodies);
    for (int step = 0; step < steps; step++) {
        drift(bodies, TIME_STEP / 2);
        kick(bodies, TIME_STEP);
        drift(bodies, TIME_STEP / 2);
    }
    double after = energy(bodies);
    require(fabs(after - before) < 1e-4 * fabs(before), "energy is not conserved");
    require(length_squared(momentum(bodies)) < 1e-24, "momentum is not conserved");

    uint64_t checksum = 0;
    for (int i = 0; i < BODIES; i++) {
        struct vector at = bodies[i].position;
        checksum = mix(mix(mix(checksum, at.x), at.y), at.z);
    }
    printf("%d bodies, %d steps\n", BODIES, steps);
    printf("energy %.12e before, %.12e after\n", before, after);
    printf("checksum %016" PRIx64 "\n", checksum);
    return 0;
}
