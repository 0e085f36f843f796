// `zlib BYTES` compresses that much generated text, restores it in small pieces, and then damages it.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "zlib.h"

enum { PIECE = 10000, SAMPLE = 20000 };

static void require(int condition, const char *what) {
    if (condition) return;
    fprintf(stderr, "zlib: cannot %s\n", what);
    exit(1);
}

// Runs of new letters between copies of earlier text, so that there are literals and matches of every length.
static void generate(Bytef *text, size_t size) {
    uint64_t state = 1;
    for (size_t at = 0; at < size;) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        size_t distance = 1 + (state >> 49), length = 3 + (state >> 40 & 255);
        for (int shift = 16; shift < 40 && at < size; shift += 6) text[at++] = ' ' + (state >> shift & 63);
        if (length > distance) length = distance;
        if (length > size - at) length = size - at;
        if (distance > at) continue;
        memcpy(text + at, text + at - distance, length);
        at += length;
    }
}

// Gives zlib's last status. Small pieces make it keep a window of its own.
static int restore(z_stream *stream, Bytef *packed, uLong packed_size, Bytef *text, uLong size) {
    *stream = (z_stream){.next_in = packed, .avail_in = packed_size, .next_out = text};
    int status = inflateInit(stream);
    while (status == Z_OK) {
        uLong room = size - stream->total_out;
        stream->avail_out = room < PIECE ? room : PIECE;
        status = inflate(stream, Z_NO_FLUSH);
    }
    inflateEnd(stream);
    return status;
}

int main(int argc, char **argv) {
    require(argc == 2, "run without a size");
    uLong size = strtoul(argv[1], NULL, 10), packed_size = compressBound(size);
    Bytef *text = malloc(size), *packed = malloc(packed_size), *restored = malloc(size);
    require(text && packed && restored, "allocate");
    generate(text, size);

    // The higher levels search in another way, which takes too long for the whole.
    uLong best_size = packed_size, sample = size < SAMPLE ? size : SAMPLE;
    require(compress2(packed, &best_size, text, sample, Z_BEST_COMPRESSION) == Z_OK, "compress a sample");
    printf("%lu bytes became %lu, with CRC %08lx\n", sample, best_size, crc32(0, packed, best_size));

    require(compress2(packed, &packed_size, text, size, Z_BEST_SPEED) == Z_OK, "compress");
    printf("%lu bytes became %lu, with CRC %08lx\n", size, packed_size, crc32(0, packed, packed_size));

    z_stream stream;
    require(restore(&stream, packed, packed_size, restored, size) == Z_STREAM_END, "restore");
    require(stream.total_out == size && !memcmp(text, restored, size), "get the same text back");
    printf("%lu bytes came back, with Adler-32 %08lx\n", stream.total_out, stream.adler);

    packed[3] ^= 0xff;
    int status = restore(&stream, packed, packed_size, restored, size);
    printf("after damage: status %d, %s\n", status, stream.msg ? stream.msg : "no message");
    return 0;
}
