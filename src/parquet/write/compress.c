#include "parquet/write/compress.h"

#include <brotli/encode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lz4hc.h>

#include "io/codec_memory.h"
#include "kernel/snappy_compress.h"
#include "parquet/write/thrift_writer.h"

CodecLevels codec_levels(ParquetCodec codec) {
    switch (codec) {
    case CODEC_GZIP: return (CodecLevels){1, 6, 12};
    case CODEC_BROTLI: return (CodecLevels){BROTLI_MIN_QUALITY, 5, BROTLI_MAX_QUALITY};
    case CODEC_ZSTD: return (CodecLevels){ZSTD_minCLevel(), 3, ZSTD_maxCLevel()};
    case CODEC_LZ4_RAW: return (CodecLevels){1, 1, LZ4HC_CLEVEL_MAX};
    default: return (CodecLevels){0};
    }
}

static bool fail_for_memory(Error *err) {
    return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory: could not compress a page");
}

// Brotli's encoder ends the process if it is refused memory, so a generous guess is set aside
// instead.
static size_t brotli_bytes(int level) {
    enum { FIRST_LARGE_LEVEL = 6, LAST_HASHING_LEVEL = 9 };
    if (level < FIRST_LARGE_LEVEL) return 8 * MIB;
    return level <= LAST_HASHING_LEVEL ? 4 * MIB + (4 * MIB << (level - FIRST_LARGE_LEVEL))
                                       : 40 * MIB;
}

bool compressor_open(ParquetCodec codec, int level, Arena *arena, Compressor *out, Error *err) {
    *out = (Compressor){.codec = codec, .level = level, .out = buffer_new(arena)};
    switch (codec) {
    case CODEC_ZSTD: return (out->state = zstd_compressor_new(level, arena, err)) != NULL;
    case CODEC_GZIP: return (out->state = deflate_compressor_new(level, arena, err)) != NULL;
    case CODEC_BROTLI: return arena_bytes(arena, brotli_bytes(level), err) != NULL;
    default: return true;
    }
}

static size_t most_bytes(const Compressor *compressor, size_t bytes) {
    switch (compressor->codec) {
    case CODEC_SNAPPY: return snappy_room_for(bytes);
    case CODEC_GZIP: return libdeflate_gzip_compress_bound(compressor->state, bytes);
    case CODEC_BROTLI: return BrotliEncoderMaxCompressedSize(bytes);
    case CODEC_ZSTD: return ZSTD_compressBound(bytes);
    default: return (size_t)LZ4_compressBound((int)bytes);
    }
}

// Gives the number of bytes written, which is 0 if a library failed.
static size_t compress(const Compressor *compressor, const char *in, size_t bytes, char *out,
                       size_t room) {
    int level = compressor->level;
    switch (compressor->codec) {
    case CODEC_SNAPPY:
        return snappy_compress_kernels()->compress((const uint8_t *)in, bytes, (uint8_t *)out);
    case CODEC_GZIP: return libdeflate_gzip_compress(compressor->state, in, bytes, out, room);
    case CODEC_BROTLI:
        if (!BrotliEncoderCompress(level, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC, bytes,
                                   (const uint8_t *)in, &room, (uint8_t *)out))
            return 0;
        return room;
    case CODEC_ZSTD:
        room = ZSTD_compressCCtx(compressor->state, out, room, in, bytes, level);
        return ZSTD_isError(room) ? 0 : room;
    default:
        if (level < LZ4HC_CLEVEL_MIN)
            return (size_t)LZ4_compress_default(in, out, (int)bytes, (int)room);
        return (size_t)LZ4_compress_HC(in, out, (int)bytes, (int)room, level);
    }
}

const Buffer *compressor_run(Compressor *compressor, const Buffer *page, Error *err) {
    if (compressor->codec == CODEC_UNCOMPRESSED) return page;
    Buffer *out = &compressor->out;
    size_t room = most_bytes(compressor, page->length);
    out->length = 0;
    if (compressor->codec == CODEC_SNAPPY) buffer_append_varint(out, page->length);
    char *next = buffer_room(out, room);
    if (next) out->length += compress(compressor, page->data, page->length, next, room);
    return (!out->failed && out->length > 0) || fail_for_memory(err) ? out : NULL;
}
