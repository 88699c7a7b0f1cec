#include "parquet/delta.h"

#include "kernel/decode.h"

enum { STEP_VALUES = 256 };

bool delta_start(DeltaDecoder *decoder, Bytes bytes) {
    *decoder = (DeltaDecoder){.bytes = bytes, .gave_first = true};
    if (bytes_left(bytes) == 0) return true; // A page of NULLs may have no header.
    uint64_t block_length;
    uint64_t miniblocks;
    int64_t first;
    TRY(bytes_varint(&decoder->bytes, &block_length) && bytes_varint(&decoder->bytes, &miniblocks));
    TRY(bytes_varint(&decoder->bytes, &decoder->values_left));
    TRY(bytes_zigzag(&decoder->bytes, &first));
    TRY(block_length > 0 && block_length <= INT32_MAX && miniblocks > 0);
    TRY(block_length % miniblocks == 0 && block_length / miniblocks % 8 == 0);
    decoder->miniblocks_per_block = miniblocks;
    decoder->miniblock_length = block_length / miniblocks;
    decoder->last = (uint64_t)first;
    decoder->gave_first = false;
    return true;
}

// `needed` is how many differences remain. Some writers do not pad the last miniblock.
static bool start_miniblock(DeltaDecoder *decoder, uint64_t needed) {
    if (bytes_left(decoder->widths) == 0) {
        int64_t min_delta;
        TRY(bytes_zigzag(&decoder->bytes, &min_delta));
        TRY(bytes_take(&decoder->bytes, decoder->miniblocks_per_block, &decoder->widths));
        decoder->min_delta = (uint64_t)min_delta;
    }
    decoder->bits = *decoder->widths.at++;
    size_t available = bytes_left(decoder->bytes);
    TRY(decoder->bits <= 64);
    TRY(divide_up(MIN(needed, decoder->miniblock_length) * decoder->bits, 8) <= available);
    decoder->packed = decoder->bytes.at;
    decoder->bytes.at += MIN(decoder->miniblock_length / 8 * decoder->bits, available);
    decoder->miniblock_left = decoder->miniblock_length;
    return true;
}

static inline void store(uint64_t value, size_t width, void *out, size_t at) {
    if (width == sizeof(uint32_t))
        ((uint32_t *)out)[at] = (uint32_t)value;
    else
        ((uint64_t *)out)[at] = value;
}

bool delta_read(DeltaDecoder *decoder, size_t count, size_t width, void *out) {
    TRY(count <= decoder->values_left);
    size_t done = 0;
    if (count > 0 && !decoder->gave_first) {
        store(decoder->last, width, out, done++);
        decoder->gave_first = true;
    }
    const DecodeKernels *kernels = decode_kernels();
    while (done < count) {
        if (decoder->miniblock_left == 0)
            TRY(start_miniblock(decoder, decoder->values_left - done));
        uint64_t deltas[STEP_VALUES];
        size_t length = MIN(MIN(count - done, decoder->miniblock_left), STEP_VALUES);
        kernels->unpack_u64(decoder->packed, decoder->bits,
                            decoder->miniblock_length - decoder->miniblock_left, length, deltas);
        uint64_t value = decoder->last;
        uint64_t min_delta = decoder->min_delta;
        for (size_t i = 0; i < length; i++) {
            value += min_delta + deltas[i];
            store(value, width, out, done + i);
        }
        decoder->last = value;
        decoder->miniblock_left -= length;
        done += length;
    }
    decoder->values_left -= count;
    return true;
}

bool delta_find_end(DeltaDecoder decoder, Bytes *rest) {
    uint64_t differences = decoder.values_left > 0 ? decoder.values_left - 1 : 0;
    while (differences > 0) {
        TRY(start_miniblock(&decoder, differences));
        differences -= MIN(differences, decoder.miniblock_length);
    }
    *rest = decoder.bytes;
    return true;
}
