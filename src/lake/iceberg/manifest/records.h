// What the readers of manifests and of manifest lists share: a record's fields, found by their ids.
#pragma once

#include "lake/avro/reader.h"
#include "lake/iceberg/manifest/fields.h"
#include "lake/iceberg/manifest/manifest.h"

typedef struct Records {
    AvroReader avro;
    const char *root; // What the file's paths are relative to, or NULL.
    Arena *scratch, *arena;
    Error *err;
} Records;

MUST_USE bool records_begin(Bytes contents, Arena *scratch, Arena *arena, Records *out, Error *err);

// `*out` is NULL if an optional field is absent.
MUST_USE bool record_field(const Records *records, const AvroValue *record, int32_t id,
                           AvroKind kind, Presence presence, const AvroValue **out);

// Leaves `*out` as it is if an optional field is absent.
MUST_USE bool record_long(const Records *records, const AvroValue *record, int32_t id,
                          Presence presence, int64_t *out);
MUST_USE bool record_size(const Records *records, const AvroValue *record, int32_t id,
                          uint64_t *out);

// These two copy to the arena.
MUST_USE bool record_keep_bytes(const Records *records, Bytes bytes, String *out);
MUST_USE bool record_path(const Records *records, const AvroValue *record, int32_t id,
                          const char **out);

// Fails if the record has a key in that field.
MUST_USE bool record_check_unencrypted(const Records *records, const AvroValue *record, int32_t id);

// ---- partition.c

// A spec, as it reads under a table's columns.
typedef struct PartitionReader {
    const LakeSpec *spec;
    // In the arena. One whose values mean nothing to the table is void, so nothing relies on it.
    PartitionField *fields;
    LakeColumn *results; // The type and the notes of each one's values.
    bool makes_keys;
} PartitionReader;

MUST_USE bool partition_reader_init(const Records *records, const LakeVersion *version,
                                    const LakeSpec *spec, PartitionReader *out);
MUST_USE bool partition_read(const Records *records, const PartitionReader *reader,
                             const AvroValue *record, DataFile *out);

// Of all that a reader's results depend on.
uint64_t partition_reader_hash(const LakeVersion *version, const LakeSpec *spec);
