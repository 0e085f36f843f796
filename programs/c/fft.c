/* Finds three tones in noise with a fast Fourier transform in doubles, then transforms back.
   `fft [FRAMES]` does that for FRAMES signals of 512 complex samples each. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SIZE = 4, MAX_SIZE = 10000000 };
enum { SAMPLES = 512, TONES = 3 };

struct complex {
    double real, imaginary;
};

/* roots[k] is k / SAMPLES of a turn round the unit circle. */
static struct complex roots[SAMPLES];

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "fft: %s\n", problem);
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

static struct complex add(struct complex a, struct complex b) {
    return (struct complex){a.real + b.real, a.imaginary + b.imaginary};
}

static struct complex subtract(struct complex a, struct complex b) {
    return (struct complex){a.real - b.real, a.imaginary - b.imaginary};
}

static struct complex multiply(struct complex a, struct complex b) {
    return (struct complex){a.real * b.real - a.imaginary * b.imaginary,
                            a.real * b.imaginary + a.imaginary * b.real};
}

static struct complex scale(struct complex z, double factor) {
    return (struct complex){z.real * factor, z.imaginary * factor};
}

static double power(struct complex z) {
    return z.real * z.real + z.imaginary * z.imaginary;
}

/* Bisects angles, because sqrt rounds the same way in every library, and sin and cos do not. */
static void compute_roots(void) {
    roots[0] = (struct complex){1, 0};
    roots[SAMPLES / 4] = (struct complex){0, 1};
    roots[SAMPLES / 2] = (struct complex){-1, 0};
    roots[SAMPLES / 4 * 3] = (struct complex){0, -1};
    for (int gap = SAMPLES / 8; gap > 0; gap /= 2) {
        for (int k = gap; k < SAMPLES; k += 2 * gap) {
            struct complex between = add(roots[k - gap], roots[(k + gap) % SAMPLES]);
            roots[k] = scale(between, 1 / sqrt(power(between)));
        }
    }
}

static void reorder_by_reversed_bits(struct complex *data) {
    for (unsigned i = 0, reversed = 0; i < SAMPLES; i++) {
        if (i < reversed) {
            struct complex saved = data[i];
            data[i] = data[reversed];
            data[reversed] = saved;
        }
        unsigned bit = SAMPLES / 2;
        for (; reversed & bit; bit /= 2) reversed ^= bit;
        reversed |= bit;
    }
}

enum direction { FORWARD, INVERSE };

/* In place and unscaled: going forward and back multiplies by SAMPLES. */
static void transform(struct complex *data, enum direction direction) {
    reorder_by_reversed_bits(data);
    for (unsigned half = 1, stride = SAMPLES / 2; half < SAMPLES; half *= 2, stride /= 2) {
        for (unsigned k = 0; k < half; k++) {
            unsigned turn = k * stride;
            struct complex twiddle = roots[direction == INVERSE ? turn : (SAMPLES - turn) % SAMPLES];
            for (unsigned i = k; i < SAMPLES; i += 2 * half) {
                struct complex even = data[i], odd = multiply(data[i + half], twiddle);
                data[i] = add(even, odd);
                data[i + half] = subtract(even, odd);
            }
        }
    }
}

/* Each tone is drawn from a band of its own, so they are distinct and in rising order. */
static void synthesize(struct complex *signal, unsigned tones[TONES]) {
    const unsigned band = SAMPLES / TONES;
    for (unsigned tone = 0; tone < TONES; tone++) tones[tone] = tone * band + next_random() % band;
    for (unsigned i = 0; i < SAMPLES; i++) {
        signal[i] = (struct complex){next_random() * 0x1p-32 - 0.5, 0};
        for (int tone = 0; tone < TONES; tone++) signal[i] = add(signal[i], roots[tones[tone] * i % SAMPLES]);
    }
}

/* Returns a checksum of the power spectrum. */
static uint64_t check_peaks(const struct complex *spectrum, const unsigned tones[TONES]) {
    uint64_t checksum = 0;
    int found = 0;
    for (unsigned bin = 0; bin < SAMPLES; bin++) {
        double strength = power(spectrum[bin]);
        if (strength > SAMPLES * SAMPLES / 4) {
            require(found < TONES && tones[found] == bin, "the spectrum has a false peak");
            found++;
        }
        uint64_t bits;
        memcpy(&bits, &strength, sizeof bits);
        checksum = checksum * 31 + bits;
    }
    require(found == TONES, "the spectrum lacks a tone");
    return checksum;
}

static int read_size(int argc, char **argv) {
    if (argc < 2) return DEFAULT_SIZE;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc == 2 && *end == '\0' && size >= 1 && size <= MAX_SIZE) return (int)size;
    fprintf(stderr, "usage: fft [FRAMES]\nFRAMES is a whole number from 1 to %d; the default is %d.\n",
            MAX_SIZE, DEFAULT_SIZE);
    exit(2);
}

int main(int argc, char **argv) {
    int frames = read_size(argc, argv);
    compute_roots();

    static struct complex signal[SAMPLES], data[SAMPLES];
    uint64_t checksum = 0;
    double squared_error = 0;
    for (int frame = 0; frame < frames; frame++) {
        unsigned tones[TONES];
        synthesize(signal, tones);
        memcpy(data, signal, sizeof data);
        transform(data, FORWARD);
        checksum = checksum * 31 + check_peaks(data, tones);
        transform(data, INVERSE);
        for (int i = 0; i < SAMPLES; i++)
            squared_error += power(subtract(scale(data[i], 1.0 / SAMPLES), signal[i]));
    }
    double error = sqrt(squared_error / SAMPLES / frames);
    require(error < 1e-14, "the inverse transform does not give the signal back");

    printf("%d frames of %d samples, %d tones found in each\n", frames, SAMPLES, TONES);
    printf("root-mean-square error of the round trip %.3e\n", error);
    printf("checksum %016" PRIx64 "\n", checksum);
    return 0;
}
