// The filter holds hashes of values as the file stores them, so each value is first turned back
// into every stored form that would be read as it.
#include "parquet/bloom.h"

#include <math.h>
#include <xxhash.h>

#include "parquet/bloom_block.h"
#include "vector/time/calendar.h"
#include "vector/uuid.h"

// The header takes under 20 bytes today.
enum { MAX_HEADER_BYTES = 256 };

// A read costs about as much as copying this much. With a value for each such piece of the filter,
// it is read whole instead of block by block.
#define BYTES_PER_READ (8 * KIB)

// Older writers do not say how long a filter is.
#define GUESSED_FILTER_BYTES (64 * KIB)

// For more values than this, a remote filter is fetched whole.
enum { MAX_BLOCK_REQUESTS = 4 };

// Room for two for each value, because zero has two forms.
typedef struct Hashes {
    uint64_t *items;
    size_t count;
} Hashes;

static void add_hash(Hashes *hashes, const void *stored, size_t bytes) {
    hashes->items[hashes->count++] = XXH64(stored, bytes, 0);
}

static void add_big_endian(Hashes *hashes, UInt128 number, size_t bytes) {
    uint8_t stored[sizeof number];
    for (size_t i = bytes; i-- > 0; number >>= 8)
        stored[i] = (uint8_t)number;
    add_hash(hashes, stored, bytes);
}

// A number that is too large for the column is cut short. It may then be found by chance, which is
// as harmless as any false match.
static bool add_integer(const ParquetColumn *column, Int128 number, Hashes *hashes) {
    if (column->physical == PHYSICAL_INT32 || column->physical == PHYSICAL_INT64) {
        add_hash(hashes, &number, column->raw_width);
        return true;
    }
    // In a byte array, a decimal may have any number of leading bytes.
    TRY(column->physical == PHYSICAL_FIXED_BYTES && column->raw_width <= sizeof number);
    add_big_endian(hashes, (UInt128)number, column->raw_width);
    return true;
}

static unsigned scale_of(Type exact) {
    return exact.id == TYPE_NUMERIC ? exact.scale : 0;
}

static bool add_exact(const ParquetColumn *column, const Value *value, Hashes *hashes) {
    TRY(scale_of(value->type) >= scale_of(column->type));
    Int128 unit = power_of_ten(scale_of(value->type) - scale_of(column->type));
    Int128 number = value_as_integer(value);
    return number % unit != 0 || add_integer(column, number / unit, hashes);
}

// A thousand nanosecond values are read as each microsecond, which is too many to try.
static bool add_time(const ParquetColumn *column, Int128 micros, Hashes *hashes) {
    if (column->unit == PARQUET_MILLIS)
        return micros % 1000 != 0 || add_integer(column, micros / 1000, hashes);
    return column->unit == PARQUET_MICROS && add_integer(column, micros, hashes);
}

static void add_float_bits(const ParquetColumn *column, double number, Hashes *hashes) {
    float single = (float)number;
    if (column->physical == PHYSICAL_DOUBLE)
        add_hash(hashes, &number, sizeof number);
    else
        add_hash(hashes, &single, sizeof single);
}

// NaNs are all equal, whatever their bits, and so are the two zeros.
static bool add_float(const ParquetColumn *column, double number, Hashes *hashes) {
    TRY(!isnan(number) && column->physical != PHYSICAL_FIXED_BYTES);
    add_float_bits(column, number, hashes);
    if (number == 0) add_float_bits(column, -number, hashes);
    return true;
}

// Writers have several numbers for each infinity.
static bool is_infinite(const Value *value) {
    if (value->type.id == TYPE_DATE) return !date_is_finite(value->as.i32);
    return type_is_timestamp(value->type) && !timestamp_is_finite(value->as.i64);
}

// Adds nothing for a value that the column cannot hold. Returns false if its forms are not known.
static bool add_value(const ParquetColumn *column, const Value *value, Hashes *hashes) {
    TRY(!column->is_wide_decimal && !is_infinite(value));
    if (type_is_exact(column->type) && type_is_exact(value->type))
        return add_exact(column, value, hashes);
    if (type_is_float(column->type) && type_is_float(value->type))
        return add_float(column, value_as_float(value), hashes);
    TRY(value->type.id == column->type.id);
    switch (column->type.id) {
    case TYPE_DATE: return add_integer(column, value_as_integer(value), hashes);
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: return add_time(column, value_as_integer(value), hashes);
    case TYPE_UUID: add_big_endian(hashes, uuid_number(value->as.i128), UUID_BYTES); return true;
    case TYPE_TEXT:
    case TYPE_BYTEA:
        add_hash(hashes, string_text(&value->as.string), value->as.string.length);
        return true;
    default: return false;
    }
}

typedef struct Bitset {
    uint64_t offset;
    size_t bytes; // 0 if the filter is of no use.
} Bitset;

static bool find_bitset(const File *file, uint64_t offset, Bitset *out, Error *err) {
    enum { BITSET_BYTES = 1, ALGORITHM, HASH, COMPRESSION };
    uint8_t header[MAX_HEADER_BYTES + BUFFER_SLACK_BYTES];
    size_t length = MIN(MAX_HEADER_BYTES, file_size(file) - offset);
    TRY(file_read(file, offset, length, header, err));

    Thrift thrift = {.bytes = {header, header + length}};
    int32_t bytes = 0;
    unsigned known_choices = 0; // Each of the three unions has one member so far.
    for (ThriftField field = {0}; thrift_next_field(&thrift, &field);) {
        if (field.id == BITSET_BYTES)
            bytes = thrift_i32(&thrift, field.type);
        else if (field.id >= ALGORITHM && field.id <= COMPRESSION)
            known_choices += thrift_union_id(&thrift, field.type) == 1;
        else
            thrift_skip(&thrift, field.type);
    }
    *out = (Bitset){.offset = offset + (uint64_t)(thrift.bytes.at - header)};
    if (!thrift.failed && known_choices == 3 && bytes > 0 && bytes % BLOOM_BLOCK_BYTES == 0 &&
        (uint64_t)bytes <= file_size(file) - out->offset)
        out->bytes = (size_t)bytes;
    return true;
}

static bool block_holds(const uint8_t *block, uint64_t hash) {
    uint32_t all_set = 1;
    for (size_t i = 0; i < BLOOM_BLOCK_WORDS; i++)
        all_set &= load_u32(block + i * sizeof(uint32_t)) >> bloom_bit_of(hash, i);
    return all_set;
}

static bool is_read_whole(size_t bitset_bytes, Hashes hashes) {
    return bitset_bytes <= hashes.count * BYTES_PER_READ;
}

static size_t block_offset(size_t bitset_bytes, uint64_t hash) {
    return bloom_block_of(hash, bitset_bytes / BLOOM_BLOCK_BYTES) * BLOOM_BLOCK_BYTES;
}

static bool probe(const File *file, Bitset bitset, Hashes hashes, Arena *scratch, bool *lacks_all,
                  Error *err) {
    uint8_t *whole = NULL;
    if (is_read_whole(bitset.bytes, hashes)) {
        TRY(whole = arena_buffer(scratch, bitset.bytes, 1, err));
        TRY(file_read(file, bitset.offset, bitset.bytes, whole, err));
    }
    for (size_t i = 0; i < hashes.count; i++) {
        uint64_t hash = hashes.items[i];
        size_t at = block_offset(bitset.bytes, hash);
        uint8_t block[BLOOM_BLOCK_BYTES];
        if (!whole) TRY(file_read(file, bitset.offset + at, sizeof block, block, err));
        if (block_holds(whole ? whole + at : block, hash)) return true;
    }
    *lacks_all = true;
    return true;
}

// Leaves them zeroed if the chunk has no filter, or it cannot rule all the values out.
static bool hash_values(const File *file, FileSpan filter, const ParquetColumn *column,
                        const Value *values, uint32_t count, Arena *arena, Hashes *out,
                        Error *err) {
    if (filter.offset <= 0 || (uint64_t)filter.offset >= file_size(file)) return true;
    Hashes hashes = {.items = arena_array(arena, count, 2 * sizeof(uint64_t), err)};
    TRY(hashes.items);
    for (uint32_t i = 0; i < count; i++)
        if (!add_value(column, &values[i], &hashes)) return true;
    *out = hashes;
    return true;
}

bool parquet_bloom_lacks(File *file, const RowGroup *group, const ParquetColumn *column,
                         const Value *values, uint32_t count, Arena *scratch, bool *out,
                         Error *err) {
    FileSpan filter = group->chunks[column->leaf].bloom_filter;
    Hashes hashes = {0};
    TRY(hash_values(file, filter, column, values, count, scratch, &hashes, err));
    if (!hashes.items) return true;
    Bitset bitset;
    TRY(file_open(file, scratch, err) && find_bitset(file, (uint64_t)filter.offset, &bitset, err));
    return bitset.bytes == 0 || probe(file, bitset, hashes, scratch, out, err);
}

// The header is shorter than a block, so the filter's length tells where each block is.
bool parquet_bloom_reads(const File *file, const RowGroup *group, const ParquetColumn *column,
                         const Value *values, uint32_t count, ReadList *out, Error *err) {
    FileSpan filter = group->chunks[column->leaf].bloom_filter;
    Hashes hashes = {0};
    TRY(hash_values(file, filter, column, values, count, out->arena, &hashes, err));
    if (!hashes.items) return true;
    uint64_t offset = (uint64_t)filter.offset;
    if (filter.bytes <= 0) return read_list_add(out, file, offset, GUESSED_FILTER_BYTES, err);
    size_t header_bytes = (size_t)filter.bytes % BLOOM_BLOCK_BYTES;
    size_t bitset_bytes = (size_t)filter.bytes - header_bytes;
    TRY(read_list_add(out, file, offset, MAX_HEADER_BYTES, err));
    if (is_read_whole(bitset_bytes, hashes) || hashes.count > MAX_BLOCK_REQUESTS)
        return read_list_add(out, file, offset, (uint64_t)filter.bytes, err);
    for (size_t i = 0; i < hashes.count; i++) {
        uint64_t block = offset + header_bytes + block_offset(bitset_bytes, hashes.items[i]);
        TRY(read_list_add(out, file, block, BLOOM_BLOCK_BYTES, err));
    }
    return true;
}
