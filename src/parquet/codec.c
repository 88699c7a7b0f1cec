#include "parquet/codec.h"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <lz4.h>

#include "io/codec_memory.h"
#include "kernel/snappy.h"

typedef enum Outcome { DECOMPRESSED, MALFORMED, OUT_OF_MEMORY } Outcome;

static Outcome outcome_of(bool is_whole) {
    return is_whole ? DECOMPRESSED : MALFORMED;
}

static Outcome copy_plain(Bytes stored, uint8_t *out, size_t bytes, LibraryMemory *memory) {
    UNUSED(memory);
    memcpy(out, stored.at, bytes);
    return DECOMPRESSED;
}

static Outcome decompress_snappy(Bytes stored, uint8_t *out, size_t bytes, LibraryMemory *memory) {
    UNUSED(memory);
    uint64_t stated;
    return outcome_of(bytes_varint(&stored, &stated) && stated == bytes &&
                      snappy_kernels()->decompress(stored.at, bytes_left(stored), out, bytes));
}

// A page may hold several gzip members, one after another.
static Outcome decompress_gzip(Bytes stored, uint8_t *out, size_t bytes, LibraryMemory *memory) {
    UNUSED(memory);
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor) return OUT_OF_MEMORY;
    size_t done = 0;
    while (done < bytes) {
        size_t consumed;
        size_t written;
        if (libdeflate_gzip_decompress_ex(decompressor, stored.at, bytes_left(stored), out + done,
                                          bytes - done, &consumed, &written) != LIBDEFLATE_SUCCESS)
            break;
        stored.at += consumed;
        done += written;
    }
    libdeflate_free_decompressor(decompressor);
    return outcome_of(done == bytes);
}

static Outcome decompress_brotli(Bytes stored, uint8_t *out, size_t bytes, LibraryMemory *memory) {
    BrotliDecoderState *decoder = BrotliDecoderCreateInstance(library_alloc, library_free, memory);
    if (!decoder) return OUT_OF_MEMORY;
    const uint8_t *in = stored.at;
    size_t in_left = bytes_left(stored), out_left = bytes;
    BrotliDecoderResult result =
        BrotliDecoderDecompressStream(decoder, &in_left, &in, &out_left, &out, NULL);
    BrotliDecoderDestroyInstance(decoder);
    return outcome_of(result == BROTLI_DECODER_RESULT_SUCCESS && out_left == 0);
}

static Outcome decompress_zstd(Bytes stored, uint8_t *out, size_t bytes, LibraryMemory *memory) {
    size_t written = zstd_decompress(memory, out, bytes, stored.at, bytes_left(stored));
    return outcome_of(written == bytes);
}

// The number of bytes written, or a negative number.
static int decompress_lz4_block(Bytes block, uint8_t *out, size_t capacity) {
    return LZ4_decompress_safe((const char *)block.at, (char *)out, (int)bytes_left(block),
                               (int)capacity);
}

static Outcome decompress_lz4_raw(Bytes stored, uint8_t *out, size_t bytes, LibraryMemory *memory) {
    UNUSED(memory);
    return outcome_of(decompress_lz4_block(stored, out, bytes) == (int)bytes);
}

static bool take_big_endian(Bytes *stored, size_t *out) {
    Bytes number;
    TRY(bytes_take(stored, sizeof(uint32_t), &number));
    *out = __builtin_bswap32(load_u32(number.at));
    return true;
}

// Each frame gives its decompressed size, and then blocks that each follow their stored size.
static bool decompress_hadoop_frames(Bytes stored, uint8_t *out, size_t bytes) {
    while (bytes_left(stored) > 0) {
        size_t frame_left;
        TRY(take_big_endian(&stored, &frame_left) && frame_left <= bytes);
        bytes -= frame_left;
        while (frame_left > 0) {
            size_t block_bytes;
            Bytes block;
            TRY(take_big_endian(&stored, &block_bytes) && bytes_take(&stored, block_bytes, &block));
            int written = decompress_lz4_block(block, out, frame_left);
            TRY(written >= 0);
            out += written;
            frame_left -= (size_t)written;
        }
    }
    return bytes == 0;
}

// Writers have used this codec's number both for Hadoop's frames and for a bare block.
static Outcome decompress_lz4(Bytes stored, uint8_t *out, size_t bytes, LibraryMemory *memory) {
    if (decompress_hadoop_frames(stored, out, bytes)) return DECOMPRESSED;
    return decompress_lz4_raw(stored, out, bytes, memory);
}

static const struct {
    const char *name;
    Outcome (*decompress)(Bytes stored, uint8_t *out, size_t bytes, LibraryMemory *memory);
    size_t max_ratio; // What the format's densest instruction achieves.
} codecs[] = {
    [CODEC_UNCOMPRESSED] = {"uncompressed", copy_plain, 1},
    [CODEC_SNAPPY] = {"snappy", decompress_snappy, 22},
    [CODEC_GZIP] = {"gzip", decompress_gzip, 1032},
    [CODEC_LZO] = {"lzo"},
    // A block holds at most 16 MiB, and its header takes more than four bytes.
    [CODEC_BROTLI] = {"brotli", decompress_brotli, 1 << 22},
    [CODEC_LZ4] = {"lz4", decompress_lz4, 255},
    // Four bytes repeat one byte for a whole block, whose size field has 21 bits.
    [CODEC_ZSTD] = {"zstd", decompress_zstd, 1 << 19},
    [CODEC_LZ4_RAW] = {"lz4_raw", decompress_lz4_raw, 255},
};

static bool contradicts_zstd_frame(Bytes stored, size_t bytes) {
    unsigned long long stated = ZSTD_getFrameContentSize(stored.at, bytes_left(stored));
    return stated != ZSTD_CONTENTSIZE_UNKNOWN && stated != bytes &&
           ZSTD_findFrameCompressedSize(stored.at, bytes_left(stored)) == bytes_left(stored);
}

bool codec_check(int32_t codec, Bytes stored, size_t bytes, Error *err) {
    if ((uint32_t)codec >= COUNT_OF(codecs))
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "compression codec %d is not supported",
                    codec);
    if (!codecs[codec].decompress)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "%s compression is not supported",
                    codecs[codec].name);
    if (bytes > bytes_left(stored) * codecs[codec].max_ratio ||
        (codecs[codec].decompress == decompress_zstd && contradicts_zstd_frame(stored, bytes)))
        return DAMAGED(err, "a page claims %zu bytes, which its %zu bytes of %s data do not hold",
                       bytes, bytes_left(stored), codecs[codec].name);
    return true;
}

bool codec_decompress(int32_t codec, Bytes stored, uint8_t *out, size_t bytes, Account *account,
                      Error *err) {
    if (bytes == 0) return true;
    LibraryMemory memory = {.account = account};
    Outcome outcome = codecs[codec].decompress(stored, out, bytes, &memory);
    if (outcome == OUT_OF_MEMORY || memory.was_refused)
        return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory while decompressing a page");
    return outcome == DECOMPRESSED ||
           DAMAGED(err, "a page's %s data is damaged", codecs[codec].name);
}
