// Streams a file through zlib or zstd, whose memory comes from the arena.
#include "text/input/decompress.h"

#define ZSTD_STATIC_LINKING_ONLY // For an allocator of our own.
#include <zlib.h>
#include <zstd.h>

#define READ_BYTES (128 * KIB)

struct Decompressor {
    const File *file;
    Compression compression;
    Arena *arena;
    Error memory_error; // Why the library was last refused memory, if it was.

    uint64_t file_offset;
    uint8_t *pending; // Read from the file; the library has taken the first `taken`.
    size_t pending_bytes, taken;
    bool is_within_frame;
    z_stream gzip;
    ZSTD_DCtx *zstd;
};

bool compression_detect(const char *start, size_t length, Compression *out, Error *err) {
    static const struct {
        const char *magic, *name;
    } others[] = {
        {"BZh91AY&SY", "bzip2 file"},     {"\3757zXZ", "xz file"},
        {"\x04\x22\x4D\x18", "lz4 file"}, {"PK\x03\x04", "zip archive"},
        {"PAR1\x15", "Parquet file"},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        size_t magic_bytes = strlen(others[i].magic);
        if (length >= magic_bytes && memcmp(start, others[i].magic, magic_bytes) == 0)
            return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "cannot read this %s as text: only gzip and zstd are unpacked",
                        others[i].name);
    }
    uint32_t magic = length >= 4 ? load_u32(start) : 0;
    bool is_skippable = (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
    *out = COMPRESSION_NONE;
    if (magic == ZSTD_MAGICNUMBER || is_skippable) *out = COMPRESSION_ZSTD;
    if (length >= 2 && memcmp(start, "\x1F\x8B", 2) == 0) *out = COMPRESSION_GZIP;
    return true;
}

static void *allocate(void *context, size_t bytes) {
    Decompressor *decompressor = context;
    return arena_buffer(decompressor->arena, bytes, 1, &decompressor->memory_error);
}

static void *allocate_items(void *context, unsigned count, unsigned item_bytes) {
    return allocate(context, (size_t)count * item_bytes);
}

static void leave_to_arena(void *context, void *memory) {
    UNUSED(context);
    UNUSED(memory);
}

static bool fail_in_stream(const Decompressor *decompressor, const char *reason, Error *err) {
    if (decompressor->memory_error.sqlstate[0]) {
        *err = decompressor->memory_error;
        return false;
    }
    return FAIL(err, SQLSTATE_DATA_CORRUPTED, "file \"%s\": invalid %s data: %s",
                file_path(decompressor->file),
                decompressor->compression == COMPRESSION_GZIP ? "gzip" : "zstd", reason);
}

static bool start_library(Decompressor *decompressor) {
    if (decompressor->compression == COMPRESSION_GZIP) {
        enum { GZIP_WRAPPER = 16 };
        decompressor->gzip =
            (z_stream){.zalloc = allocate_items, .zfree = leave_to_arena, .opaque = decompressor};
        return inflateInit2(&decompressor->gzip, MAX_WBITS + GZIP_WRAPPER) == Z_OK;
    }
    decompressor->zstd =
        ZSTD_createDCtx_advanced((ZSTD_customMem){allocate, leave_to_arena, decompressor});
    // The budget limits the window, so `zstd --long` needs no option.
    return decompressor->zstd && !ZSTD_isError(ZSTD_DCtx_setParameter(
                                     decompressor->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOWLOG_MAX));
}

Decompressor *decompressor_create(const File *file, Compression compression, Arena *arena,
                                  Error *err) {
    Decompressor *decompressor = arena_alloc(arena, sizeof *decompressor, err);
    if (!decompressor) return NULL;
    *decompressor = (Decompressor){.file = file, .compression = compression, .arena = arena};
    if (compression == COMPRESSION_NONE) return decompressor;

    decompressor->pending = arena_buffer(arena, MIN(READ_BYTES, file_size(file)), 1, err);
    if (!decompressor->pending) return NULL;
    if (start_library(decompressor)) return decompressor;
    fail_in_stream(decompressor, "the library did not start", err);
    return NULL;
}

static bool read_file(Decompressor *decompressor, void *out, size_t capacity, size_t *length,
                      Error *err) {
    *length = MIN(capacity, file_size(decompressor->file) - decompressor->file_offset);
    TRY(file_read(decompressor->file, decompressor->file_offset, *length, out, err));
    decompressor->file_offset += *length;
    return true;
}

static bool step_gzip(Decompressor *decompressor, ZSTD_outBuffer *out, Error *err) {
    // Tapes and some archivers pad a member with zeros.
    if (!decompressor->is_within_frame && decompressor->pending[decompressor->taken] == 0) {
        decompressor->taken++;
        return true;
    }
    z_stream *gzip = &decompressor->gzip;
    gzip->next_in = decompressor->pending + decompressor->taken;
    gzip->avail_in = (unsigned)(decompressor->pending_bytes - decompressor->taken);
    gzip->next_out = (uint8_t *)out->dst + out->pos;
    gzip->avail_out = (unsigned)MIN(out->size - out->pos, GIB);
    int status = inflate(gzip, Z_NO_FLUSH);
    decompressor->taken = (size_t)(gzip->next_in - decompressor->pending);
    out->pos = (size_t)(gzip->next_out - (uint8_t *)out->dst);

    decompressor->is_within_frame = status != Z_STREAM_END;
    if (status == Z_STREAM_END) status = inflateReset(gzip);
    if (status == Z_OK || status == Z_BUF_ERROR) return true;
    return fail_in_stream(decompressor, gzip->msg ? gzip->msg : "it is damaged", err);
}

static bool step_zstd(Decompressor *decompressor, ZSTD_outBuffer *out, Error *err) {
    ZSTD_inBuffer in = {decompressor->pending, decompressor->pending_bytes, decompressor->taken};
    size_t status = ZSTD_decompressStream(decompressor->zstd, out, &in);
    if (ZSTD_isError(status)) return fail_in_stream(decompressor, ZSTD_getErrorName(status), err);
    decompressor->taken = in.pos;
    decompressor->is_within_frame = status != 0;
    return true;
}

bool decompressor_read(Decompressor *decompressor, char *out, size_t capacity, size_t *length,
                       Error *err) {
    if (decompressor->compression == COMPRESSION_NONE)
        return read_file(decompressor, out, capacity, length, err);

    ZSTD_outBuffer output = {out, capacity, 0};
    while (output.pos < capacity) {
        if (decompressor->taken == decompressor->pending_bytes) {
            decompressor->taken = 0;
            TRY(read_file(decompressor, decompressor->pending, READ_BYTES,
                          &decompressor->pending_bytes, err));
        }
        bool is_drained = decompressor->pending_bytes == 0;
        if (is_drained && !decompressor->is_within_frame) break;

        size_t before = output.pos;
        TRY(decompressor->compression == COMPRESSION_GZIP ? step_gzip(decompressor, &output, err)
                                                          : step_zstd(decompressor, &output, err));
        if (is_drained && decompressor->is_within_frame && output.pos == before)
            return fail_in_stream(decompressor, "the file is cut short", err);
    }
    *length = output.pos;
    return true;
}
