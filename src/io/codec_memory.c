#define ZSTD_STATIC_LINKING_ONLY // For an allocator of our own.
#include "io/codec_memory.h"

#include <libdeflate.h>
#include <lz4frame.h>
#include <zstd_errors.h>

// libdeflate has one allocator for the whole process, so as much is set aside in the budget.
enum { DEFLATE_FIRST_OPTIMAL_LEVEL = 10 };
#define DEFLATE_BYTES (700 * KIB)
#define DEFLATE_OPTIMAL_BYTES (9 * MIB)

static ZSTD_customMem zstd_allocator(LibraryMemory *memory) {
    return (ZSTD_customMem){library_alloc, library_free, memory};
}

size_t zstd_decompress(LibraryMemory *memory, void *out, size_t room, const void *in,
                       size_t bytes) {
    ZSTD_DCtx *context = ZSTD_createDCtx_advanced(zstd_allocator(memory));
    if (!context) return (size_t)-ZSTD_error_memory_allocation;
    size_t written = ZSTD_decompressDCtx(context, out, room, in, bytes);
    ZSTD_freeDCtx(context);
    return written;
}

// Two blocks, and the history that linked blocks refer to.
static size_t lz4_buffer_bytes(const LZ4F_frameInfo_t *frame) {
    size_t block_bytes = 64 * KIB << 2 * (MAX(frame->blockSizeID, LZ4F_max64KB) - LZ4F_max64KB);
    return 2 * block_bytes + 128 * KIB;
}

// Not every build of the library takes an allocator, so its buffers are set aside in the budget.
static bool read_lz4_frame(LZ4F_dctx *context, LibraryMemory *memory, void *out, size_t out_bytes,
                           const char *in, size_t bytes) {
    LZ4F_frameInfo_t frame;
    size_t header_bytes = bytes;
    TRY(!LZ4F_isError(LZ4F_getFrameInfo(context, &frame, in, &header_bytes)));
    void *set_aside = library_alloc(memory, lz4_buffer_bytes(&frame));
    TRY(set_aside);
    size_t rest_bytes = bytes - header_bytes;
    size_t written = out_bytes;
    LZ4F_decompressOptions_t options = {.stableDst = true};
    size_t wanted =
        LZ4F_decompress(context, out, &written, in + header_bytes, &rest_bytes, &options);
    library_free(memory, set_aside);
    return wanted == 0 && written == out_bytes;
}

bool lz4_decompress_frame(LibraryMemory *memory, void *out, size_t out_bytes, const void *in,
                          size_t bytes) {
    LZ4F_dctx *context;
    memory->was_refused = LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION));
    TRY(!memory->was_refused);
    bool is_whole = read_lz4_frame(context, memory, out, out_bytes, in, bytes);
    LZ4F_freeDecompressionContext(context);
    return is_whole;
}

static void *own(void *compressor, void (*release)(void *), Arena *arena, Error *err) {
    if (compressor) return arena_defer(arena, release, compressor, err) ? compressor : NULL;
    error_set(err, 0, SQLSTATE_OUT_OF_MEMORY, "out of memory for compression");
    return NULL;
}

static void free_zstd(void *context) {
    ZSTD_freeCCtx(context);
}

ZSTD_CCtx *zstd_compressor_new(int level, Arena *arena, Error *err) {
    LibraryMemory *memory = arena_alloc(arena, sizeof *memory, err);
    if (!memory) return NULL;
    memory->account = arena->account;
    ZSTD_CCtx *context = ZSTD_createCCtx_advanced(zstd_allocator(memory));
    if (context) ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
    return own(context, free_zstd, arena, err);
}

static void free_deflate(void *compressor) {
    libdeflate_free_compressor(compressor);
}

struct libdeflate_compressor *deflate_compressor_new(int level, Arena *arena, Error *err) {
    size_t bytes = level < DEFLATE_FIRST_OPTIMAL_LEVEL ? DEFLATE_BYTES : DEFLATE_OPTIMAL_BYTES;
    if (!arena_bytes(arena, bytes, err)) return NULL;
    return own(libdeflate_alloc_compressor(level), free_deflate, arena, err);
}
