#include "parquet/hybrid.h"

#include "kernel/decode.h"

static inline ALWAYS_INLINE bool start_run(HybridDecoder *decoder) {
    uint64_t header;
    TRY(bytes_varint(&decoder->bytes, &header) && header <= UINT32_MAX);
    size_t length = header >> 1;
    if (header & 1) {
        // Some writers leave out the padding of the last group of eight.
        size_t bytes = MIN(length * decoder->bits, bytes_left(decoder->bytes));
        decoder->run_left =
            bytes == length * decoder->bits ? length * 8 : bytes * 8 / decoder->bits;
        decoder->packed = decoder->bytes.at;
        decoder->packed_done = 0;
        decoder->bytes.at += bytes;
        return true;
    }
    Bytes value;
    size_t bytes = divide_up(decoder->bits, 8);
    TRY(bytes_take(&decoder->bytes, bytes, &value));
    decoder->run_left = length;
    decoder->packed = NULL;
    decoder->repeated = (uint32_t)(load_u32(value.at) & (((uint64_t)1 << 8 * bytes) - 1));
    return (uint64_t)decoder->repeated >> decoder->bits == 0;
}

// Whole strides overshoot into the slack or the next run, and spare short runs a loop.
static inline void repeat(uint32_t value, size_t count, uint32_t *out) {
    enum { STRIDE = 16 };
    for (size_t done = 0; done < count; done += STRIDE)
        for (size_t i = 0; i < STRIDE; i++)
            out[done + i] = value;
}

bool hybrid_read(HybridDecoder *decoder, size_t count, uint32_t *out) {
    const DecodeKernels *kernels = decode_kernels();
    while (count > 0) {
        if (decoder->run_left == 0) TRY(start_run(decoder));
        size_t length = MIN(count, decoder->run_left);
        if (decoder->packed)
            kernels->unpack_u32(decoder->packed, decoder->bits, decoder->packed_done, length, out);
        else
            repeat(decoder->repeated, length, out);
        decoder->packed_done += length;
        decoder->run_left -= length;
        out += length;
        count -= length;
    }
    return true;
}

// The next 64 bits of the current run, and whatever follows it.
static inline uint64_t peek_bits(const HybridDecoder *decoder) {
    if (!decoder->packed) return -(uint64_t)decoder->repeated;
    const uint8_t *at = decoder->packed + decoder->packed_done / 8;
    unsigned shift = decoder->packed_done % 8;
    return load_u64(at) >> shift | (uint64_t)at[8] << 1 << (63 - shift);
}

bool hybrid_read_bits(HybridDecoder *decoder, size_t count, uint64_t *bitmap, size_t first,
                      size_t *ones) {
    size_t found = 0;
    for (size_t at = first, end = first + count; at < end;) {
        while (decoder->run_left == 0)
            TRY(start_run(decoder));
        size_t length = MIN(end - at, decoder->run_left);
        if (!decoder->packed && at % 64 == 0 && length >= 64) {
            length -= length % 64;
            if (decoder->repeated) memset(bitmap + at / 64, 0xFF, length / 8);
            found += decoder->repeated * length;
        } else {
            length = MIN(length, 64 - at % 64);
            uint64_t word = peek_bits(decoder) & (UINT64_MAX >> (64 - length));
            bitmap[at / 64] |= word << (at % 64);
            found += (size_t)__builtin_popcountll(word);
        }
        decoder->packed_done += length;
        decoder->run_left -= length;
        at += length;
    }
    *ones = found;
    return true;
}
