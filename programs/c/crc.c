/* Computes CRC-32 by bits, by bytes and by words, and CRC-64 by bytes.
   `crc [KIB]` runs each over KIB kibibytes of random data, after checking the standard check values. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_SIZE = 32, MAX_SIZE = 16777216 };

/* The polynomials of zip and xz, bit-reversed because both take the low bit first. */
#define POLYNOMIAL_32 UINT32_C(0xedb88320)
#define POLYNOMIAL_64 UINT64_C(0xc96c5795d7870f42)

/* table32[n][byte] is the remainder of that byte followed by n zero bytes. */
static uint32_t table32[4][256];
static uint64_t table64[256];

static void require(int condition, const char *problem) {
    if (condition) return;
    fprintf(stderr, "crc: %s\n", problem);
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

static void build_tables(void) {
    for (int byte = 0; byte < 256; byte++) {
        uint32_t narrow = byte;
        uint64_t wide = byte;
        for (int bit = 0; bit < 8; bit++) {
            narrow = narrow >> 1 ^ (narrow & 1 ? POLYNOMIAL_32 : 0);
            wide = wide >> 1 ^ (wide & 1 ? POLYNOMIAL_64 : 0);
        }
        table32[0][byte] = narrow;
        table64[byte] = wide;
    }
    for (int zeros = 1; zeros < 4; zeros++) {
        for (int byte = 0; byte < 256; byte++) {
            uint32_t shorter = table32[zeros - 1][byte];
            table32[zeros][byte] = shorter >> 8 ^ table32[0][shorter & 0xff];
        }
    }
}

/* Each of these continues from the CRC of what came before, which is 0 at the start. */

static uint32_t crc32_by_bits(uint32_t crc, const uint8_t *data, size_t count) {
    crc = ~crc;
    for (size_t i = 0; i < count; i++) {
        crc ^= data[i];
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL_32 : 0);
    }
    return ~crc;
}

static uint32_t crc32_by_bytes(uint32_t crc, const uint8_t *data, size_t count) {
    crc = ~crc;
    for (size_t i = 0; i < count; i++) crc = crc >> 8 ^ table32[0][(crc ^ data[i]) & 0xff];
    return ~crc;
}

static uint32_t crc32_by_words(uint32_t crc, const uint8_t *data, size_t count) {
    crc = ~crc;
    for (; count >= 4; data += 4, count -= 4) {
        crc ^= data[0] | (uint32_t)data[1] << 8 | (uint32_t)data[2] << 16 | (uint32_t)data[3] << 24;
        crc = table32[3][crc & 0xff] ^ table32[2][crc >> 8 & 0xff] ^ table32[1][crc >> 16 & 0xff] ^
              table32[0][crc >> 24];
    }
    return crc32_by_bytes(~crc, data, count);
}

static uint64_t crc64_by_bytes(uint64_t crc, const uint8_t *data, size_t count) {
    crc = ~crc;
    for (size_t i = 0; i < count; i++) crc = crc >> 8 ^ table64[(crc ^ data[i]) & 0xff];
    return ~crc;
}

static int read_size(int argc, char **argv) {
    if (argc < 2) return DEFAULT_SIZE;
    char *end;
    long size = strtol(argv[1], &end, 10);
    if (argc == 2 && *end == '\0' && size >= 1 && size <= MAX_SIZE) return (int)size;
    fprintf(stderr, "usage: crc [KIB]\nKIB is a whole number from 1 to %d; the default is %d.\n",
            MAX_SIZE, DEFAULT_SIZE);
    exit(2);
}

int main(int argc, char **argv) {
    int kibibytes = read_size(argc, argv);
    build_tables();
    static const uint8_t digits[] = "123456789";
    require(crc32_by_words(0, digits, 9) == 0xcbf43926, "the CRC-32 check value is wrong");
    require(crc64_by_bytes(0, digits, 9) == 0x995dc9bbdf1939fa, "the CRC-64 check value is wrong");

    uint32_t by_bits = 0, by_bytes = 0, by_words = 0;
    uint64_t wide = 0;
    for (int i = 0; i < kibibytes; i++) {
        uint8_t chunk[1024];
        for (size_t at = 0; at < sizeof chunk; at++) chunk[at] = (uint8_t)(next_random() >> 24);
        by_bits = crc32_by_bits(by_bits, chunk, sizeof chunk);
        by_bytes = crc32_by_bytes(by_bytes, chunk, sizeof chunk);
        by_words = crc32_by_words(by_words, chunk, sizeof chunk);
        wide = crc64_by_bytes(wide, chunk, sizeof chunk);
    }
    require(by_bits == by_bytes && by_bits == by_words, "the three CRC-32s disagree");

    printf("%d KiB\n", kibibytes);
    printf("CRC-32 %08" PRIx32 "\n", by_bits);
    printf("CRC-64 %016" PRIx64 "\n", wide);
    return 0;
}
