#include "lake/avro/codec.h"

#include <bzlib.h>
#include <libdeflate.h>
#include <lzma.h>
#include <zstd_errors.h>

#include "base/big_endian.h"
#include "io/codec_memory.h"
#include "parquet/codec.h"

enum { SNAPPY_CHECKSUM_BYTES = 4, MAX_BLOCK_BYTES = 256 * MIB };

typedef enum Outcome { DECOMPRESSED, NEEDS_ROOM, NOT_DECOMPRESSED } Outcome;

// Shortens `room` to what it has filled.
typedef Outcome Decompress(Bytes stored, Bytes *room, LibraryMemory *memory);

typedef enum libdeflate_result Inflate(struct libdeflate_decompressor *, const void *, size_t,
                                       void *, size_t, size_t *);

static Outcome inflate_with(Inflate *inflate, Bytes stored, Bytes *room, LibraryMemory *memory) {
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    memory->was_refused = !decompressor;
    if (!decompressor) return NOT_DECOMPRESSED;
    size_t length;
    enum libdeflate_result result =
        inflate(decompressor, stored.at, bytes_left(stored), room->at, bytes_left(*room), &length);
    libdeflate_free_decompressor(decompressor);
    if (result != LIBDEFLATE_SUCCESS)
        return result == LIBDEFLATE_INSUFFICIENT_SPACE ? NEEDS_ROOM : NOT_DECOMPRESSED;
    room->end = room->at + length;
    return DECOMPRESSED;
}

static Outcome decompress_deflate(Bytes stored, Bytes *room, LibraryMemory *memory) {
    return inflate_with(libdeflate_deflate_decompress, stored, room, memory);
}

static Outcome decompress_gzip(Bytes stored, Bytes *room, LibraryMemory *memory) {
    return inflate_with(libdeflate_gzip_decompress, stored, room, memory);
}

static void *allocate_for_bzip2(void *memory, int count, int bytes) {
    return library_alloc(memory, (size_t)count * (size_t)bytes);
}

static Outcome decompress_bzip2(Bytes stored, Bytes *room, LibraryMemory *memory) {
    bz_stream stream = {.next_in = (char *)stored.at,
                        .avail_in = (unsigned)bytes_left(stored),
                        .next_out = (char *)room->at,
                        .avail_out = (unsigned)bytes_left(*room),
                        .bzalloc = allocate_for_bzip2,
                        .bzfree = library_free,
                        .opaque = memory};
    if (BZ2_bzDecompressInit(&stream, 0, 0) != BZ_OK) return NOT_DECOMPRESSED;
    int result = BZ2_bzDecompress(&stream);
    BZ2_bzDecompressEnd(&stream);
    if (result != BZ_STREAM_END)
        return result == BZ_OK && stream.avail_out == 0 ? NEEDS_ROOM : NOT_DECOMPRESSED;
    room->end -= stream.avail_out;
    return DECOMPRESSED;
}

static void *allocate_for_xz(void *memory, size_t count, size_t bytes) {
    return library_alloc(memory, count * bytes);
}

static Outcome decompress_xz(Bytes stored, Bytes *room, LibraryMemory *memory) {
    uint64_t memory_limit = 80 * (uint64_t)MIB; // The highest preset needs 65.
    lzma_allocator allocator = {allocate_for_xz, library_free, memory};
    size_t taken = 0, length = 0;
    lzma_ret result =
        lzma_stream_buffer_decode(&memory_limit, 0, &allocator, stored.at, &taken,
                                  bytes_left(stored), room->at, &length, bytes_left(*room));
    if (result != LZMA_OK) return result == LZMA_BUF_ERROR ? NEEDS_ROOM : NOT_DECOMPRESSED;
    room->end = room->at + length;
    return DECOMPRESSED;
}

static Outcome decompress_zstd(Bytes stored, Bytes *room, LibraryMemory *memory) {
    size_t length =
        zstd_decompress(memory, room->at, bytes_left(*room), stored.at, bytes_left(stored));
    if (ZSTD_isError(length))
        return ZSTD_getErrorCode(length) == ZSTD_error_dstSize_tooSmall ? NEEDS_ROOM
                                                                        : NOT_DECOMPRESSED;
    room->end = room->at + length;
    return DECOMPRESSED;
}

static bool fail_damaged(Error *err) {
    return DAMAGED(err, "its compressed data is damaged");
}

static bool make_room(size_t bytes, Arena *arena, Bytes *out, Error *err) {
    TRY(out->at = arena_buffer(arena, bytes, 1, err));
    out->end = out->at + bytes;
    return true;
}

// A block does not say how large it will be.
static bool decompress_growing(Decompress *decompress, Bytes stored, Arena *arena, Bytes *out,
                               Error *err) {
    LibraryMemory memory = {.account = arena->account};
    Outcome outcome = NEEDS_ROOM;
    for (size_t bytes = 8 * bytes_left(stored) + KIB;
         outcome == NEEDS_ROOM && bytes <= MAX_BLOCK_BYTES; bytes *= 4) {
        arena_reset(arena);
        TRY(make_room(bytes, arena, out, err));
        outcome = decompress(stored, out, &memory);
    }
    if (memory.was_refused)
        return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory while decompressing");
    return outcome == DECOMPRESSED || fail_damaged(err);
}

static bool decompress_snappy(Bytes stored, Arena *arena, Bytes *out, Error *err) {
    if (bytes_left(stored) < SNAPPY_CHECKSUM_BYTES) return fail_damaged(err);
    stored.end -= SNAPPY_CHECKSUM_BYTES;
    Bytes start = stored;
    uint64_t bytes;
    if (!bytes_varint(&start, &bytes) || bytes > MAX_BLOCK_BYTES) return fail_damaged(err);
    TRY(codec_check(CODEC_SNAPPY, stored, bytes, err) && make_room(bytes, arena, out, err));
    TRY(codec_decompress(CODEC_SNAPPY, stored, out->at, bytes, arena->account, err));
    return libdeflate_crc32(0, out->at, bytes) == load_be32(stored.end) || fail_damaged(err);
}

bool avro_decompress(Bytes codec, Bytes stored, Arena *arena, Bytes *out, Error *err) {
    *out = stored;
    if (bytes_left(codec) == 0 || bytes_are_text(codec, "null")) return true;
    if (bytes_are_text(codec, "snappy")) return decompress_snappy(stored, arena, out, err);
    if (bytes_are_text(codec, "deflate"))
        return decompress_growing(decompress_deflate, stored, arena, out, err);
    if (bytes_are_text(codec, "zstandard"))
        return decompress_growing(decompress_zstd, stored, arena, out, err);
    if (bytes_are_text(codec, "bzip2"))
        return decompress_growing(decompress_bzip2, stored, arena, out, err);
    if (bytes_are_text(codec, "xz"))
        return decompress_growing(decompress_xz, stored, arena, out, err);
    return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "Avro codec \"%.*s\" is not supported",
                (int)MIN(bytes_left(codec), 40), (const char *)codec.at);
}

bool gzip_undo(Arena *arena, Bytes *contents, Error *err) {
    if (bytes_left(*contents) < 2 || memcmp(contents->at, "\x1F\x8B", 2) != 0) return true;
    Arena *room = arena_child(arena, NULL, err);
    return room && decompress_growing(decompress_gzip, *contents, room, contents, err);
}
