// tarn's Snappy decoder must accept the streams that libsnappy accepts, and no others, and give the
// same bytes at every CPU level. What tarn compresses, libsnappy must restore.
#include <snappy-c.h>

#include "kernel/snappy.h"
#include "kernel/snappy_compress.h"
#include "parquet/write/thrift_writer.h"
#include "target.h"

#define MAX_PLAIN_BYTES MIB

static void compare_decoders(const uint8_t *stream, size_t bytes, Arena *arena) {
    size_t plain_bytes;
    if (snappy_uncompressed_length((const char *)stream, bytes, &plain_bytes) != SNAPPY_OK) return;
    if (plain_bytes > MAX_PLAIN_BYTES) return;
    size_t length_bytes = 1;
    while (stream[length_bytes - 1] & 0x80)
        length_bytes++;
    size_t body_bytes = bytes - length_bytes;

    Error err;
    uint8_t *body = arena_buffer(arena, body_bytes, 1, &err);
    char *expected = arena_bytes(arena, plain_bytes, &err);
    REQUIRE(body && expected);
    memcpy(body, stream + length_bytes, body_bytes);
    size_t room = plain_bytes;
    bool valid = snappy_uncompress((const char *)stream, bytes, expected, &room) == SNAPPY_OK;

    for (CpuLevel level = CPU_BASELINE; level <= machine()->best_cpu_level; level++) {
        uint8_t *plain = arena_buffer(arena, plain_bytes, 1, &err);
        REQUIRE(plain);
        const SnappyKernels *kernels = snappy_kernels_for(level);
        REQUIRE(kernels->decompress(body, body_bytes, plain, plain_bytes) == valid);
        REQUIRE(!valid || memcmp(plain, expected, plain_bytes) == 0);
    }
}

static void check_compressor(const uint8_t *data, size_t bytes, Arena *arena) {
    Error err;
    Buffer stream = buffer_new(arena);
    buffer_append_varint(&stream, bytes);
    uint8_t *elements = (uint8_t *)buffer_room(&stream, snappy_room_for(bytes));
    uint8_t *plain = arena_buffer(arena, bytes, 1, &err);
    char *restored = arena_bytes(arena, bytes, &err);
    REQUIRE(elements && plain && restored);
    memcpy(plain, data, bytes);
    stream.length += snappy_compress_kernels()->compress(plain, bytes, elements);
    size_t room = bytes;
    REQUIRE(snappy_uncompress(stream.data, stream.length, restored, &room) == SNAPPY_OK);
    REQUIRE(memcmp(restored, data, bytes) == 0);
}

FUZZ_TARGET(snappy) {
    check_compressor(data, bytes, arena);
    compare_decoders(data, bytes, arena);

    // Few long mutated streams are valid, so the input also serves as text to compress.
    Error err;
    size_t stream_bytes = snappy_max_compressed_length(bytes);
    char *stream = arena_bytes(arena, stream_bytes, &err);
    REQUIRE(stream);
    REQUIRE(snappy_compress((const char *)data, bytes, stream, &stream_bytes) == SNAPPY_OK);
    compare_decoders((const uint8_t *)stream, stream_bytes, arena);
}
