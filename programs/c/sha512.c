/* Hashes a stream of random bytes with SHA-512, after checking three known digests.
   `sha512 [KIB]` hashes KIB kibibytes. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SIZE = 64, MAX_SIZE = 16777216 };
enum { BLOCK_BYTES = 128, LENGTH_BYTES = 16, ROUNDS = 80, HEX_DIGITS = 128 };

struct sha512 {
    uint64_t state[8];
    uint64_t length;
    uint8_t pending[BLOCK_BYTES];
};

/* The first 64 fraction bits of the square roots of the first 8 primes. */
static const uint64_t initial_state[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};

/* The first 64 fraction bits of the cube roots of the first 80 primes. */
static const uint64_t round_constants[ROUNDS] = {
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc,
    0x3956c25bf348b538, 0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118,
    0xd807aa98a3030242, 0x12835b0145706fbe, 0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2,
    0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235, 0xc19bf174cf692694,
    0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5,
    0x983e5152ee66dfab, 0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4,
    0xc6e00bf33da88fc2, 0xd5a79147930aa725, 0x06ca6351e003826f, 0x142929670a0e6e70,
    0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed, 0x53380d139d95b3df,
    0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30,
    0xd192e819d6ef5218, 0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8,
    0x19a4c116b8d2d0c8, 0x1e376c085141ab53, 0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8,
    0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373, 0x682e6ff3d6b2b8a3,
    0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b,
    0xca273eceea26619c, 0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178,
    0x06f067aa72176fba, 0x0a637dc5a2c898a6, 0x113f9804bef90dae, 0x1b710b35131c471b,
    0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc, 0x431d67c49c100d4c,
    0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817,
};

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "sha512: %s\n", problem);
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

static uint64_t rotate_right(uint64_t word, int bits) {
    return word >> bits | word << (64 - bits);
}

static uint64_t load_big_endian(const uint8_t *bytes) {
    uint64_t word = 0;
    for (int i = 0; i < 8; i++) word = word << 8 | bytes[i];
    return word;
}

static void compress(uint64_t state[8], const uint8_t *block) {
    uint64_t schedule[ROUNDS];
    for (int i = 0; i < 16; i++) schedule[i] = load_big_endian(block + 8 * i);
    for (int i = 16; i < ROUNDS; i++) {
        uint64_t early = schedule[i - 15], late = schedule[i - 2];
        uint64_t sigma0 = rotate_right(early, 1) ^ rotate_right(early, 8) ^ early >> 7;
        uint64_t sigma1 = rotate_right(late, 19) ^ rotate_right(late, 61) ^ late >> 6;
        schedule[i] = schedule[i - 16] + sigma0 + schedule[i - 7] + sigma1;
    }

    uint64_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint64_t e = state[4], f = state[5], g = state[6], h = state[7];
    for (int i = 0; i < ROUNDS; i++) {
        uint64_t sum0 = rotate_right(a, 28) ^ rotate_right(a, 34) ^ rotate_right(a, 39);
        uint64_t sum1 = rotate_right(e, 14) ^ rotate_right(e, 18) ^ rotate_right(e, 41);
        uint64_t choice = (e & f) ^ (~e & g);
        uint64_t majority = (a & b) ^ (a & c) ^ (b & c);
        uint64_t mixed = h + sum1 + choice + round_constants[i] + schedule[i];
        h = g, g = f, f = e, e = d + mixed;
        d = c, c = b, b = a, a = mixed + sum0 + majority;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

static void start(struct sha512 *hash) {
    memcpy(hash->state, initial_state, sizeof initial_state);
    hash->length = 0;
}

static void update(struct sha512 *hash, const void *data, size_t count) {
    const uint8_t *bytes = data;
    while (count > 0) {
        size_t used = hash->length % BLOCK_BYTES, room = BLOCK_BYTES - used;
        size_t taken = count < room ? count : room;
        if (taken == BLOCK_BYTES) {
            compress(hash->state, bytes);
        } else {
            memcpy(hash->pending + used, bytes, taken);
            if (taken == room) compress(hash->state, hash->pending);
        }
        hash->length += taken;
        bytes += taken;
        count -= taken;
    }
}

static void finish(struct sha512 *hash, char hex[HEX_DIGITS + 1]) {
    static const uint8_t padding[BLOCK_BYTES] = {0x80};
    uint8_t length[LENGTH_BYTES] = {0};
    for (int i = 0; i < 8; i++) length[LENGTH_BYTES - 1 - i] = (uint8_t)(hash->length * 8 >> 8 * i);
    update(hash, padding, BLOCK_BYTES - (hash->length + LENGTH_BYTES) % BLOCK_BYTES);
    update(hash, length, LENGTH_BYTES);

    for (int i = 0; i < HEX_DIGITS; i++)
        hex[i] = "0123456789abcdef"[hash->state[i / 16] >> (60 - i % 16 * 4) & 15];
    hex[HEX_DIGITS] = '\0';
}

static void check_digest(const char *message, const char *expected) {
    struct sha512 hash;
    char hex[HEX_DIGITS + 1];
    start(&hash);
    update(&hash, message, strlen(message));
    finish(&hash, hex);
    require(strcmp(hex, expected) == 0, "a known message has the wrong digest");
}

static void check_known_digests(void) {
    check_digest("",
                 "cf83e1357eefb8bdf1542850d66d8007d620e4050b5715dc83f4a921d36ce9ce"
                 "47d0d13c5d85f2b0ff8318d2877eec2f63b931bd47417a81a538327af927da3e");
    check_digest("abc",
                 "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a"
                 "2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f");
    /* 112 bytes leave no room for the length, so the padding takes a second block. */
    check_digest("abcdefghbcdefghicdefghijdefghijkefghijklfghijklmghijklmn"
                 "hijklmnoijklmnopjklmnopqklmnopqrlmnopqrsmnopqrstnopqrstu",
                 "8e959b75dae313da8cf4f72814fc143f8f7779c6eb9f7fa17299aeadb6889018"
                 "501d289e4900f7e4331b99dec4b5433ac7d329eeb6dd26545e96e55b874be909");
}

static int read_size(int argc, char **argv) {
    if (argc < 2) return DEFAULT_SIZE;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc == 2 && *end == '\0' && size >= 1 && size <= MAX_SIZE) return (int)size;
    fprintf(stderr, "usage: sha512 [KIB]\nKIB is a whole number from 1 to %d; the default is %d.\n",
            MAX_SIZE, DEFAULT_SIZE);
    exit(2);
}

int main(int argc, char **argv) {
    int kibibytes = read_size(argc, argv);
    check_known_digests();

    struct sha512 hash;
    start(&hash);
    for (int i = 0; i < kibibytes; i++) {
        uint8_t chunk[1024];
        for (size_t at = 0; at < sizeof chunk; at += 4) {
            uint32_t word = next_random();
            for (int byte = 0; byte < 4; byte++) chunk[at + byte] = (uint8_t)(word >> 8 * byte);
        }
        update(&hash, chunk, sizeof chunk);
    }
    char hex[HEX_DIGITS + 1];
    finish(&hash, hex);
    printf("SHA-512 of %d KiB\n%.64s\n%s\n", kibibytes, hex, hex + 64);
    return 0;
}
