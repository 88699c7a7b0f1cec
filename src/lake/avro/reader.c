#include "lake/avro/reader.h"

#include <libdeflate.h>
#include <stdio.h>

#include "lake/avro/codec.h"

// ---- Values

static bool cut_short(Error *err) {
    return DAMAGED(err, "its Avro data is cut short");
}

static bool read_count(Bytes *bytes, int64_t *out, Error *err) {
    return bytes_zigzag(bytes, out) || cut_short(err);
}

static bool read_bytes(Bytes *bytes, Bytes *out, Error *err) {
    int64_t length;
    TRY(read_count(bytes, &length, err));
    return bytes_take(bytes, (uint64_t)length, out) || cut_short(err);
}

static bool read_value(const AvroType *type, Bytes *bytes, Arena *arena, AvroValue *out,
                       Error *err);

static bool read_fields(const AvroType *type, Bytes *bytes, Arena *arena, AvroValue *out,
                        Error *err) {
    out->items.count = type->child_count;
    TRY(out->items.items = arena_array(arena, type->child_count, sizeof *out, err));
    for (uint32_t i = 0; i < type->child_count; i++) {
        TRY(read_value(&type->children[i], bytes, arena, &out->items.items[i], err));
        out->items.items[i].field_id = type->children[i].field_id;
    }
    return true;
}

static bool read_item(const AvroType *type, Bytes *bytes, Arena *arena, AvroValue *list,
                      Error *err) {
    const uint8_t *start = bytes->at;
    AvroValue item;
    TRY(read_value(type, bytes, arena, &item, err));
    // Otherwise a few bytes could ask for any number of items.
    if (bytes->at == start) return DAMAGED(err, "its Avro data has an array of empty items");
    return ARRAY_PUSH(arena, &list->items, item, err);
}

// They come in blocks. A negative count is followed by the block's size.
static bool read_items(const AvroType *type, Bytes *bytes, Arena *arena, AvroValue *out,
                       Error *err) {
    static const AvroType key = {AVRO_BYTES};
    for (;;) {
        int64_t count, size;
        TRY(read_count(bytes, &count, err));
        if (count == 0) return true;
        if (count < 0) TRY(read_count(bytes, &size, err));
        for (uint64_t left = count < 0 ? -(uint64_t)count : (uint64_t)count; left > 0; left--) {
            if (type->kind == AVRO_MAP) TRY(read_item(&key, bytes, arena, out, err));
            TRY(read_item(type->children, bytes, arena, out, err));
        }
    }
}

static bool read_value(const AvroType *type, Bytes *bytes, Arena *arena, AvroValue *out,
                       Error *err) {
    *out = (AvroValue){.kind = type->kind, .items = {0}};
    int64_t branch;
    switch (type->kind) {
    case AVRO_NULL: return true;
    case AVRO_BOOLEAN:
        if (bytes_left(*bytes) == 0) return cut_short(err);
        out->number = *bytes->at++ != 0;
        return true;
    case AVRO_LONG: return read_count(bytes, &out->number, err);
    case AVRO_FLOAT: return bytes_take(bytes, sizeof(float), &out->bytes) || cut_short(err);
    case AVRO_DOUBLE: return bytes_take(bytes, sizeof(double), &out->bytes) || cut_short(err);
    case AVRO_FIXED: return bytes_take(bytes, type->fixed_bytes, &out->bytes) || cut_short(err);
    case AVRO_BYTES: return read_bytes(bytes, &out->bytes, err);
    case AVRO_RECORD: return read_fields(type, bytes, arena, out, err);
    case AVRO_ARRAY:
    case AVRO_MAP: return read_items(type, bytes, arena, out, err);
    default:
        TRY(read_count(bytes, &branch, err));
        if ((uint64_t)branch >= type->child_count)
            return DAMAGED(err, "its Avro data takes a branch that a union lacks");
        return read_value(&type->children[branch], bytes, arena, out, err);
    }
}

const AvroValue *avro_field(const AvroValue *record, int32_t field_id) {
    for (uint32_t i = 0; record && record->kind == AVRO_RECORD && i < record->items.count; i++) {
        const AvroValue *field = &record->items.items[i];
        if (field->field_id == field_id) return field->kind == AVRO_NULL ? NULL : field;
    }
    return NULL;
}

// ---- The container

bool avro_header_value(const AvroReader *reader, const char *key, Bytes *out) {
    const AvroValue *items = reader->header.items.items;
    for (uint32_t i = 0; i < reader->header.items.count; i += 2) {
        if (!bytes_are_text(items[i].bytes, key)) continue;
        *out = items[i + 1].bytes;
        return true;
    }
    return false;
}

bool avro_open(Bytes file, Arena *arena, AvroReader *out, Error *err) {
    static const AvroType value = {AVRO_BYTES};
    static const AvroType header = {.kind = AVRO_MAP, .child_count = 1, .children = &value};
    *out = (AvroReader){.rest = file};
    Bytes magic, schema;
    if (!bytes_take(&out->rest, strlen(AVRO_MAGIC), &magic) || !bytes_are_text(magic, AVRO_MAGIC))
        return DAMAGED(err, "it is not an Avro file");
    TRY(read_value(&header, &out->rest, arena, &out->header, err));
    if (!bytes_take(&out->rest, AVRO_SYNC_BYTES, &out->sync)) return cut_short(err);
    if (!avro_header_value(out, "avro.schema", &schema))
        return DAMAGED(err, "it has no Avro schema");
    if (!avro_header_value(out, "avro.codec", &out->codec)) out->codec = (Bytes){0};
    TRY(out->block_arena = arena_child(arena, NULL, err));
    TRY(out->record_arena = arena_child(arena, NULL, err));
    return avro_schema_parse((const char *)schema.at, bytes_left(schema), arena, &out->schema, err);
}

static bool open_block(AvroReader *reader, Error *err) {
    Bytes stored, sync;
    TRY(read_count(&reader->rest, &reader->records_left, err));
    TRY(read_bytes(&reader->rest, &stored, err));
    if (!bytes_take(&reader->rest, AVRO_SYNC_BYTES, &sync)) return cut_short(err);
    if (reader->records_left < 0 || memcmp(sync.at, reader->sync.at, AVRO_SYNC_BYTES) != 0)
        return DAMAGED(err, "a block of its Avro data is damaged");
    reader->checksum = libdeflate_crc32(reader->checksum, stored.at, bytes_left(stored));
    arena_reset(reader->block_arena);
    return avro_decompress(reader->codec, stored, reader->block_arena, &reader->block, err);
}

void avro_checksum_text(uint32_t checksum, char out[AVRO_CHECKSUM_BYTES]) {
    (void)snprintf(out, AVRO_CHECKSUM_BYTES, "%08x", checksum);
}

static bool verify_checksum(const AvroReader *reader, Error *err) {
    char found[AVRO_CHECKSUM_BYTES];
    avro_checksum_text(reader->checksum, found);
    Bytes stated;
    return !avro_header_value(reader, AVRO_CHECKSUM_KEY, &stated) ||
           bytes_are_text(stated, found) || DAMAGED(err, "its checksum does not match");
}

bool avro_next(AvroReader *reader, const AvroValue **out, Error *err) {
    *out = NULL;
    while (reader->records_left == 0) {
        if (bytes_left(reader->block) > 0)
            return DAMAGED(err, "a block of its Avro data is longer than its records");
        if (bytes_left(reader->rest) == 0) return verify_checksum(reader, err);
        TRY(open_block(reader, err));
    }
    if (bytes_left(reader->block) == 0) return cut_short(err);
    reader->records_left--;
    arena_reset(reader->record_arena);
    AvroValue *record = arena_alloc(reader->record_arena, sizeof *record, err);
    TRY(*out = record);
    return read_value(&reader->schema, &reader->block, reader->record_arena, record, err);
}
