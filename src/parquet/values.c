#include "parquet/values.h"

#include "kernel/decode.h"
#include "kernel/decode_strings.h"
#include "parquet/convert.h"
#include "parquet/footer.h"

static bool malformed(Error *err) {
    return DAMAGED(err, "a page's values are damaged or end early");
}

bool encoding_refuse(int32_t encoding, const char *purpose, Error *err) {
    const char *name = parquet_encoding_name(encoding);
    if (!name)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "encoding %d is not supported", encoding);
    return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "encoding %s is not supported for %s", name,
                purpose);
}

static bool encoding_suits(int32_t encoding, PhysicalType physical) {
    switch (encoding) {
    case PARQUET_PLAIN:
    case PARQUET_PLAIN_DICTIONARY:
    case PARQUET_RLE_DICTIONARY: return true;
    case PARQUET_RLE: return physical == PHYSICAL_BOOLEAN;
    case PARQUET_DELTA_BINARY_PACKED:
        return physical == PHYSICAL_INT32 || physical == PHYSICAL_INT64;
    case PARQUET_DELTA_LENGTH_BYTE_ARRAY: return physical == PHYSICAL_BYTE_ARRAY;
    case PARQUET_DELTA_BYTE_ARRAY:
        return physical == PHYSICAL_BYTE_ARRAY || physical == PHYSICAL_FIXED_BYTES;
    case PARQUET_BYTE_STREAM_SPLIT:
        return physical != PHYSICAL_BOOLEAN && physical != PHYSICAL_BYTE_ARRAY;
    default: return false;
    }
}

bool values_init(ValueDecoder *decoder, const ParquetColumn *column, Arena *arena, Error *err) {
    *decoder = (ValueDecoder){.column = column};
    return region_init(&decoder->previous, arena, err);
}

static bool start_lengths(DeltaDecoder *lengths, Bytes *bytes) {
    return delta_start(lengths, *bytes) && delta_find_end(*lengths, bytes);
}

// A page that holds only NULLs may lack even the header of its encoding.
static bool start_encoding(ValueDecoder *decoder) {
    Bytes *bytes = &decoder->bytes;
    Bytes runs = *bytes;
    switch (decoder->encoding) {
    case PARQUET_PLAIN_DICTIONARY:
    case PARQUET_RLE_DICTIONARY: {
        unsigned bits = bytes_left(runs) > 0 ? *runs.at++ : 0;
        decoder->runs = hybrid_new(runs, bits);
        return bits <= HYBRID_MAX_BITS;
    }
    case PARQUET_RLE:
        TRY(bytes_left(*bytes) == 0 || bytes_take_prefixed(bytes, &runs));
        decoder->runs = hybrid_new(runs, 1);
        return true;
    case PARQUET_DELTA_BINARY_PACKED: return delta_start(&decoder->deltas, *bytes);
    case PARQUET_DELTA_LENGTH_BYTE_ARRAY: return start_lengths(&decoder->deltas, bytes);
    case PARQUET_DELTA_BYTE_ARRAY:
        return start_lengths(&decoder->prefix_lengths, bytes) &&
               start_lengths(&decoder->deltas, bytes);
    case PARQUET_BYTE_STREAM_SPLIT: return bytes_left(*bytes) % decoder->column->raw_width == 0;
    default: return true;
    }
}

bool values_start(ValueDecoder *decoder, int32_t encoding, Bytes bytes, Error *err) {
    if (!encoding_suits(encoding, decoder->column->physical))
        return encoding_refuse(encoding, "this column's values", err);
    decoder->encoding = encoding;
    decoder->bytes = bytes;
    decoder->done = 0;
    return start_encoding(decoder) || malformed(err);
}

static size_t most_values_left(const ValueDecoder *decoder) {
    const ParquetColumn *column = decoder->column;
    size_t bytes = bytes_left(decoder->bytes);
    if (decoder->encoding == PARQUET_BYTE_STREAM_SPLIT)
        return bytes / column->raw_width - decoder->done;
    if (decoder->encoding != PARQUET_PLAIN) return SIZE_MAX;
    if (column->physical == PHYSICAL_BOOLEAN) return bytes * 8 - decoder->done;
    return bytes / (column->physical == PHYSICAL_BYTE_ARRAY ? sizeof(uint32_t) : column->raw_width);
}

bool values_check_count(const ValueDecoder *decoder, size_t count, Error *err) {
    return count <= most_values_left(decoder) || malformed(err);
}

// `text` holds all the strings, and nothing else but zeros.
static bool check_text(const ValueDecoder *decoder, Bytes text, bool split_between_characters,
                       Error *err) {
    TypeId id = decoder->column->type.id;
    if (id != TYPE_TEXT && id != TYPE_JSON) return true;
    if (split_between_characters && decode_string_kernels()->is_utf8(text.at, bytes_left(text)))
        return true;
    return FAIL(err, SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                "invalid byte sequence for encoding \"UTF8\"");
}

static bool read_plain_strings(ValueDecoder *decoder, size_t count, String *out, Error *err) {
    Bytes text = decoder->bytes;
    text.end = decode_string_kernels()->split_prefixed(text.at, text.end, count, out);
    if (!text.end) return malformed(err);
    decoder->bytes.at = text.end;
    return check_text(decoder, text, true, err);
}

static bool read_plain(ValueDecoder *decoder, size_t count, void *out, Error *err) {
    const ParquetColumn *column = decoder->column;
    if (column->physical == PHYSICAL_BYTE_ARRAY)
        return read_plain_strings(decoder, count, out, err);
    if (column->physical == PHYSICAL_BOOLEAN) {
        decode_kernels()->unpack_booleans(decoder->bytes.at, decoder->done, count, out);
        return true;
    }
    // The page may have been decompressed where its values belong.
    if (decoder->bytes.at != out) memmove(out, decoder->bytes.at, count * column->raw_width);
    decoder->bytes.at += count * column->raw_width;
    return true;
}

static bool read_boolean_runs(ValueDecoder *decoder, size_t count, Arena *arena, uint8_t *out,
                              Error *err) {
    uint64_t *bits = arena_array(arena, count / 64 + 2, sizeof *bits, err);
    TRY(bits);
    size_t ones;
    if (!hybrid_read_bits(&decoder->runs, count, bits, 0, &ones)) return malformed(err);
    decode_kernels()->unpack_booleans((const uint8_t *)bits, 0, count, out);
    return true;
}

static bool read_lengths(DeltaDecoder *deltas, size_t count, Arena *arena, uint32_t **lengths,
                         uint64_t *total, Error *err) {
    TRY(*lengths = arena_buffer(arena, count, sizeof **lengths, err));
    if (!delta_read(deltas, count, sizeof **lengths, *lengths) ||
        !decode_kernels()->all_between_i32((int32_t *)*lengths, count, 0, STRING_MAX_BYTES))
        return malformed(err);
    *total = 0;
    for (size_t i = 0; i < count; i++)
        *total += (*lengths)[i];
    return true;
}

// Reads strings that lie back to back after the list of their lengths.
static bool read_joined(ValueDecoder *decoder, size_t count, Arena *arena, uint32_t **lengths,
                        Bytes *text, Error *err) {
    uint64_t total;
    TRY(read_lengths(&decoder->deltas, count, arena, lengths, &total, err));
    return bytes_take(&decoder->bytes, total, text) || malformed(err);
}

static bool split_joined(const ValueDecoder *decoder, Bytes text, const uint32_t *lengths,
                         size_t count, String *out, Error *err) {
    bool is_clean = decode_string_kernels()->split_by_lengths(text.at, lengths, count, out);
    return check_text(decoder, text, is_clean, err);
}

static bool read_delta_lengths(ValueDecoder *decoder, size_t count, Arena *arena, String *out,
                               Error *err) {
    uint32_t *lengths;
    Bytes text;
    TRY(read_joined(decoder, count, arena, &lengths, &text, err));
    return split_joined(decoder, text, lengths, count, out, err);
}

// Turns the suffixes' lengths into whole lengths. Returns false if they do not fit together.
static bool add_prefix_lengths(const ValueDecoder *decoder, const uint32_t *prefixes, size_t count,
                               uint32_t *lengths) {
    bool is_fixed = decoder->column->physical == PHYSICAL_FIXED_BYTES;
    size_t previous = decoder->previous_length;
    for (size_t i = 0; i < count; i++) {
        lengths[i] += prefixes[i];
        TRY(prefixes[i] <= previous && lengths[i] <= STRING_MAX_BYTES);
        TRY(!is_fixed || lengths[i] == decoder->column->raw_width);
        previous = lengths[i];
    }
    return true;
}

static bool expand_prefixes(ValueDecoder *decoder, const uint32_t *prefixes,
                            const uint32_t *lengths, size_t count, const uint8_t *suffixes,
                            uint8_t *out, Error *err) {
    const uint8_t *previous = decoder->previous_length > 0 ? decoder->previous.data : suffixes;
    for (size_t i = 0; i < count; i++) {
        memcpy(out, previous, prefixes[i]);
        memcpy(out + prefixes[i], suffixes, lengths[i] - prefixes[i]);
        suffixes += lengths[i] - prefixes[i];
        previous = out;
        out += lengths[i];
    }
    decoder->previous_length = lengths[count - 1];
    TRY(region_reserve(&decoder->previous, decoder->previous_length, 0, err));
    memcpy(decoder->previous.data, previous, decoder->previous_length);
    return true;
}

static bool read_delta_strings(ValueDecoder *decoder, size_t count, Arena *arena, void *out,
                               Error *err) {
    uint32_t *prefixes;
    uint32_t *lengths;
    uint64_t prefix_bytes;
    Bytes suffixes;
    TRY(read_lengths(&decoder->prefix_lengths, count, arena, &prefixes, &prefix_bytes, err));
    TRY(read_joined(decoder, count, arena, &lengths, &suffixes, err));
    if (!add_prefix_lengths(decoder, prefixes, count, lengths)) return malformed(err);
    if (decoder->column->physical == PHYSICAL_FIXED_BYTES)
        return expand_prefixes(decoder, prefixes, lengths, count, suffixes.at, out, err);

    size_t bytes = prefix_bytes + bytes_left(suffixes);
    uint8_t *text = arena_buffer(arena, bytes, 1, err);
    TRY(text);
    TRY(expand_prefixes(decoder, prefixes, lengths, count, suffixes.at, text, err));
    return split_joined(decoder, (Bytes){text, text + bytes}, lengths, count, out, err);
}

static bool read_encoded(ValueDecoder *decoder, size_t count, Arena *arena, void *out, Error *err) {
    size_t width = decoder->column->raw_width;
    switch (decoder->encoding) {
    case PARQUET_RLE: return read_boolean_runs(decoder, count, arena, out, err);
    case PARQUET_DELTA_BINARY_PACKED:
        return delta_read(&decoder->deltas, count, width, out) || malformed(err);
    case PARQUET_DELTA_LENGTH_BYTE_ARRAY:
        return read_delta_lengths(decoder, count, arena, out, err);
    case PARQUET_DELTA_BYTE_ARRAY: return read_delta_strings(decoder, count, arena, out, err);
    case PARQUET_BYTE_STREAM_SPLIT:
        decode_kernels()->join_streams(decoder->bytes.at + decoder->done,
                                       bytes_left(decoder->bytes) / width, width, count, out);
        return true;
    default: return read_plain(decoder, count, out, err);
    }
}

bool values_read(ValueDecoder *decoder, size_t count, Arena *arena, void *out, Error *err) {
    if (count == 0) return true;
    TRY(values_check_count(decoder, count, err));
    TRY(read_encoded(decoder, count, arena, out, err));
    decoder->done += count;
    return true;
}

bool values_read_converted(ValueDecoder *decoder, size_t count, Arena *arena, void *out,
                           Error *err) {
    void *raw = out;
    if (!convert_works_in_place(decoder->column)) {
        TRY(values_check_count(decoder, count, err));
        TRY(raw = arena_buffer(arena, count, decoder->column->raw_width, err));
    }
    TRY(values_read(decoder, count, arena, raw, err));
    return convert_values(decoder->column, raw, count, out, err);
}

bool values_read_codes(ValueDecoder *decoder, size_t count, uint32_t dictionary_size, uint32_t *out,
                       Error *err) {
    if (!hybrid_read(&decoder->runs, count, out)) return malformed(err);
    if (!decode_kernels()->all_between_i32((int32_t *)out, count, 0, (int32_t)dictionary_size - 1))
        return DAMAGED(err, "a page refers to an entry that its dictionary does not have");
    return true;
}
