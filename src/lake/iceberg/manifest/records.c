#include "lake/iceberg/manifest/records.h"

#include "io/paths.h"
#include "lake/metadata_file.h"

bool records_begin(Bytes contents, Arena *scratch, Arena *arena, Records *out, Error *err) {
    *out = (Records){.scratch = scratch, .arena = arena, .err = err};
    TRY(avro_open(contents, scratch, &out->avro, err));
    Bytes root;
    if (!avro_header_value(&out->avro, ROOT_KEY, &root)) return true;
    out->root = arena_text(scratch, (const char *)root.at, bytes_left(root), err);
    return out->root != NULL;
}

bool record_field(const Records *records, const AvroValue *record, int32_t id, AvroKind kind,
                  Presence presence, const AvroValue **out) {
    *out = avro_field(record, id);
    if (!*out) return presence == OPTIONAL || DAMAGED(records->err, "field %d is missing", id);
    return (*out)->kind == kind || DAMAGED(records->err, "field %d has the wrong type", id);
}

bool record_long(const Records *records, const AvroValue *record, int32_t id, Presence presence,
                 int64_t *out) {
    const AvroValue *field;
    TRY(record_field(records, record, id, AVRO_LONG, presence, &field));
    if (field) *out = field->number;
    return true;
}

bool record_size(const Records *records, const AvroValue *record, int32_t id, uint64_t *out) {
    TRY(record_long(records, record, id, REQUIRED, (int64_t *)out));
    return *out <= INT64_MAX || DAMAGED(records->err, "field %d is negative", id);
}

bool record_keep_bytes(const Records *records, Bytes bytes, String *out) {
    if (bytes_left(bytes) > STRING_MAX_BYTES) return DAMAGED(records->err, "a value is too long");
    *out = string_make((const char *)bytes.at, bytes_left(bytes));
    return string_keep(out, records->arena, records->err);
}

bool record_path(const Records *records, const AvroValue *record, int32_t id, const char **out) {
    const AvroValue *field;
    TRY(record_field(records, record, id, AVRO_BYTES, REQUIRED, &field));
    const char *text = (const char *)field->bytes.at;
    const char *path = arena_text(records->arena, text, bytes_left(field->bytes), records->err);
    TRY(path);
    *out = path_relative_to(records->root, path);
    return true;
}

bool record_check_unencrypted(const Records *records, const AvroValue *record, int32_t id) {
    const AvroValue *key;
    TRY(record_field(records, record, id, AVRO_BYTES, OPTIONAL, &key));
    return !key || bytes_left(key->bytes) == 0 ||
           FAIL(records->err, SQLSTATE_FEATURE_NOT_SUPPORTED, "encrypted tables are not supported");
}
