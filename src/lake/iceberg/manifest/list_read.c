// Reads the manifest lists of any format version.
#include "lake/iceberg/manifest/records.h"
#include "lake/metadata_file.h"

static bool read_summary(const Records *records, const AvroValue *record, PartitionSummary *out) {
    const AvroValue *nulls, *nans, *lower, *upper;
    TRY(record_field(records, record, SUMMARY_HAS_NULLS, AVRO_BOOLEAN, REQUIRED, &nulls));
    TRY(record_field(records, record, SUMMARY_HAS_NANS, AVRO_BOOLEAN, OPTIONAL, &nans));
    TRY(record_field(records, record, SUMMARY_LOWER, AVRO_BYTES, OPTIONAL, &lower));
    TRY(record_field(records, record, SUMMARY_UPPER, AVRO_BYTES, OPTIONAL, &upper));
    *out = (PartitionSummary){nulls->number, !nans || nans->number, lower && upper};
    if (!lower || !upper) return true;
    return record_keep_bytes(records, lower->bytes, &out->lower) &&
           record_keep_bytes(records, upper->bytes, &out->upper);
}

static bool read_manifest(const Records *records, const AvroValue *record, Manifest *out) {
    *out = (Manifest){0};
    int64_t content = CONTENT_DATA;
    const struct {
        int32_t id;
        Presence presence; // Version 1 may lack the optional ones.
        int64_t *out;
    } numbers[] = {{MANIFEST_BYTES, REQUIRED, &out->bytes},
                   {MANIFEST_SPEC_ID, REQUIRED, &out->spec_id},
                   {MANIFEST_CONTENT, OPTIONAL, &content},
                   {MANIFEST_SNAPSHOT_ID, OPTIONAL, &out->snapshot_id},
                   {MANIFEST_SEQUENCE, OPTIONAL, &out->sequence},
                   {MANIFEST_LEAST_SEQUENCE, OPTIONAL, &out->least_sequence},
                   {MANIFEST_ADDED_FILES, OPTIONAL, &out->files[ENTRY_ADDED]},
                   {MANIFEST_EXISTING_FILES, OPTIONAL, &out->files[ENTRY_EXISTING]},
                   {MANIFEST_DELETED_FILES, OPTIONAL, &out->files[ENTRY_DELETED]},
                   {MANIFEST_ADDED_ROWS, OPTIONAL, &out->rows[ENTRY_ADDED]},
                   {MANIFEST_EXISTING_ROWS, OPTIONAL, &out->rows[ENTRY_EXISTING]},
                   {MANIFEST_DELETED_ROWS, OPTIONAL, &out->rows[ENTRY_DELETED]}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        TRY(record_long(records, record, numbers[i].id, numbers[i].presence, numbers[i].out));
    out->has_deletes = content != CONTENT_DATA;
    const AvroValue *partitions;
    TRY(record_field(records, record, MANIFEST_PARTITIONS, AVRO_ARRAY, OPTIONAL, &partitions));
    for (uint32_t i = 0; partitions && i < partitions->items.count; i++) {
        PartitionSummary summary;
        TRY(read_summary(records, &partitions->items.items[i], &summary));
        TRY(ARRAY_PUSH(records->arena, &out->partitions, summary, records->err));
    }
    return record_path(records, record, MANIFEST_PATH, &out->path) &&
           record_check_unencrypted(records, record, MANIFEST_KEY);
}

bool manifest_list_parse(Bytes contents, Arena *scratch, Arena *arena, Manifests *out, Error *err) {
    Records records;
    TRY(records_begin(contents, scratch, arena, &records, err));
    for (*out = (Manifests){0};;) {
        const AvroValue *record;
        Manifest manifest;
        TRY(avro_next(&records.avro, &record, err));
        if (!record) return true;
        TRY(read_manifest(&records, record, &manifest) && ARRAY_PUSH(arena, out, manifest, err));
    }
}

static bool load_list(const void *context, Bytes contents, Arena *scratch, Arena *arena,
                      const void **out, Error *err) {
    UNUSED(context);
    Manifests *manifests = arena_alloc(arena, sizeof *manifests, err);
    *out = manifests;
    return manifests && manifest_list_parse(contents, scratch, arena, manifests, err);
}

static bool list_named_manifests(const LakeSnapshot *snapshot, Arena *arena, Manifests *out,
                                 Error *err) {
    *out = (Manifests){0};
    for (uint32_t i = 0; i < snapshot->manifests.count; i++) {
        Manifest manifest = {snapshot->manifests.items[i], .spec_id = SPEC_IN_HEADER};
        TRY(ARRAY_PUSH(arena, out, manifest, err));
    }
    return true;
}

static bool check_no_deletes(Manifests manifests, Error *err) {
    for (uint32_t i = 0; i < manifests.count; i++)
        if (manifests.items[i].has_deletes)
            return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "delete files are not supported in a datastore's own table");
    return true;
}

bool manifest_list_read(const LakePlace *place, const LakeSnapshot *snapshot, Arena *arena,
                        Manifests *out, Error *err) {
    if (snapshot->is_encrypted)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED, "encrypted tables are not supported");
    if (place->foreign && !snapshot->manifest_list[0])
        return list_named_manifests(snapshot, arena, out, err);
    MetadataRequest request = {snapshot->manifest_list, KIND_MANIFEST_LIST, load_list};
    const void *manifests;
    TRY(metadata_file_load(place, request, arena, &manifests, err));
    *out = *(const Manifests *)manifests;
    return place->foreign || check_no_deletes(*out, err);
}

bool manifest_lists_read(const LakePlace *place, const LakeSnapshot *snapshots, uint32_t count,
                         Arena *arena, Manifests *out, Error *err) {
    MetadataRequest *requests = arena_array(arena, count, sizeof *requests, err);
    TRY(requests);
    for (uint32_t i = 0; i < count; i++)
        requests[i] = (MetadataRequest){snapshots[i].manifest_list, KIND_MANIFEST_LIST, load_list};
    const void **lists;
    TRY(metadata_files_load(place, requests, count, (Workers){.count = 1}, arena, &lists, err));
    for (uint32_t i = 0; i < count; i++) {
        const Manifests *list = lists[i];
        for (uint32_t m = 0; m < list->count; m++)
            TRY(ARRAY_PUSH(arena, out, list->items[m], err));
    }
    return check_no_deletes(*out, err);
}
