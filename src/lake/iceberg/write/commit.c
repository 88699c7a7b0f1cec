#include "lake/iceberg/write/commit.h"

#include <inttypes.h>
#include <stdlib.h>

#include "io/system.h"
#include "lake/iceberg/metadata/metadata_json.h"
#include "lake/iceberg/metadata/schema_json.h"
#include "lake/iceberg/write/manifest_plan.h"

typedef struct Committing {
    const LakePlace *place;
    const LakeVersion *base; // May be NULL.
    const LakeChanges *changes;
    LakeVersion next;
    uint64_t random[3]; // The snapshot's id, and a new table's.
    LakeCommit *commit;
    Arena *arena;
    Error *err;
} Committing;

// Gives the file's path.
static const char *add_file(Committing *committing, const char *ending, const Buffer *contents) {
    Arena *arena = committing->arena;
    Error *err = committing->err;
    LakeCommit *commit = committing->commit;
    const char *path = arena_format(arena, err, "%s/metadata/%s-%016" PRIx64 "-%u%s",
                                    committing->place->folder, committing->changes->name_prefix,
                                    committing->random[0], commit->files.count, ending);
    MetadataFile file = {path, contents->data, contents->length};
    return path && buffer_check(contents, err) && ARRAY_PUSH(arena, &commit->files, file, err)
               ? path
               : NULL;
}

// ---- The definition

static bool have_same_schema(LakeColumns a, LakeColumns b, Arena *arena, bool *out, Error *err) {
    Buffer left = buffer_new(arena);
    Buffer right = buffer_new(arena);
    schema_write(&(LakeSchema){.columns = a}, &left);
    schema_write(&(LakeSchema){.columns = b}, &right);
    TRY(buffer_text(&left, err) && buffer_text(&right, err));
    *out = strcmp(left.data, right.data) == 0;
    return true;
}

static bool start_table(Committing *committing) {
    enum { UUID_VERSION = 0x4000, UUID_VARIANT = 0x8000 }; // Of a random one.
    uint16_t parts[8];
    memcpy(parts, &committing->random[1], sizeof parts);
    LakeVersion *next = &committing->next;
    next->definition = *committing->changes->definition;
    next->order_id = next->definition.order.count > 0;
    next->uuid =
        arena_format(committing->arena, committing->err, "%04x%04x-%04x-%04x-%04x-%04x%04x%04x",
                     parts[0], parts[1], parts[2], UUID_VERSION | parts[3] >> 4,
                     UUID_VARIANT | parts[4] >> 2, parts[5], parts[6], parts[7]);
    return next->uuid != NULL;
}

static bool continue_table(Committing *committing) {
    const LakeVersion *base = committing->base;
    const LakeDefinition *definition = committing->changes->definition;
    LakeVersion *next = &committing->next;
    if (base->format_version != 2 || base->specs.count != 1)
        return FAIL(committing->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "cannot change a table that another engine has written");
    *next = (LakeVersion){.uuid = base->uuid,
                          .definition = definition ? *definition : base->definition,
                          .schema_id = base->schema_id,
                          .spec_id = base->spec_id,
                          .order_id = base->order_id,
                          .last_sequence = base->last_sequence,
                          .updated_ms = base->updated_ms};
    bool is_same = true;
    if (definition)
        TRY(have_same_schema(definition->columns, base->definition.columns, committing->arena,
                             &is_same, committing->err));
    next->schema_id += !is_same;
    return true;
}

static bool is_schema_used(const LakeVersion *version, int32_t id) {
    for (uint32_t i = 0; i < version->snapshots.count; i++)
        if (version->snapshots.items[i].schema_id == id) return true;
    return false;
}

static bool list_schemas(Committing *committing) {
    const LakeVersion *base = committing->base;
    LakeVersion *next = &committing->next;
    LakeSchema current = {next->schema_id, next->definition.columns};
    TRY(ARRAY_PUSH(committing->arena, &next->schemas, current, committing->err));
    for (uint32_t i = 0; base && i < base->schemas.count; i++) {
        LakeSchema schema = base->schemas.items[i];
        if (schema.id != current.id && is_schema_used(next, schema.id))
            TRY(ARRAY_PUSH(committing->arena, &next->schemas, schema, committing->err));
    }
    return true;
}

// ---- Snapshots

static void sum_files(DataFiles files, uint64_t *count, uint64_t *rows, uint64_t *bytes) {
    *count = files.count;
    for (uint32_t i = 0; i < files.count; i++) {
        *rows += files.items[i]->rows;
        *bytes += files.items[i]->bytes;
    }
}

static const char *name_operation(const LakeChanges *changes) {
    bool adds = changes->added.count > 0;
    bool removes = changes->removed.count > 0;
    if (changes->keeps_rows || (!adds && !removes)) return "replace";
    if (adds && removes) return "overwrite";
    return adds ? "append" : "delete";
}

static LakeSnapshot describe_snapshot(const Committing *committing, DataFiles removed) {
    const LakeVersion *next = &committing->next;
    LakeSnapshot parent = next->current ? *next->current : (LakeSnapshot){0};
    LakeSnapshot new = {.id = (int64_t)(committing->random[0] >> 1 | 1),
                        .parent_id = parent.id,
                        .sequence = next->last_sequence + 1,
                        .time_ms = next->updated_ms,
                        .schema_id = next->schema_id,
                        .operation = name_operation(committing->changes)};
    sum_files(committing->changes->added, &new.added_files, &new.added_rows, &new.added_bytes);
    sum_files(removed, &new.removed_files, &new.removed_rows, &new.removed_bytes);
    new.total_files = parent.total_files + new.added_files - new.removed_files;
    new.total_rows = parent.total_rows + new.added_rows - new.removed_rows;
    new.total_bytes = parent.total_bytes + new.added_bytes - new.removed_bytes;
    return new;
}

static bool write_manifests(Committing *committing, const ManifestPlan *plan,
                            LakeSnapshot *snapshot) {
    Arena *arena = committing->arena;
    Error *err = committing->err;
    Manifests manifests = {0};
    for (uint32_t i = 0; i < plan->manifests.count; i++) {
        const PlannedManifest *planned = &plan->manifests.items[i];
        Manifest manifest = planned->kept ? *planned->kept : (Manifest){0};
        if (!planned->kept) {
            Buffer contents = buffer_new(arena);
            TRY(manifest_write(committing->place, &committing->next, planned->entries, &contents,
                               &manifest, err));
            TRY(manifest.path = add_file(committing, ".avro", &contents));
        }
        TRY(ARRAY_PUSH(arena, &manifests, manifest, err));
    }
    Buffer list = buffer_new(arena);
    TRY(manifest_list_write(committing->place, snapshot, manifests, &list, err));
    snapshot->manifest_list = add_file(committing, "-snap.avro", &list);
    return snapshot->manifest_list != NULL;
}

static bool make_snapshots(Committing *committing) {
    const LakeVersion *base = committing->base;
    const LakeChanges *changes = committing->changes;
    LakeVersion *next = &committing->next;
    Arena *arena = committing->arena;
    Error *err = committing->err;
    for (uint32_t i = 0; base && i < base->snapshots.count; i++)
        TRY(ARRAY_PUSH(arena, &next->snapshots, base->snapshots.items[i], err));
    next->current = base ? base->current : NULL;
    bool has_moved = next->current && lake_version_has_moved(committing->place, base);
    if (changes->added.count == 0 && changes->removed.count == 0 && !has_moved) return true;

    ManifestPlan plan;
    TRY(manifest_plan(committing->place, base, changes, has_moved, arena, &plan, err));
    TRY(ARRAY_PUSH(arena, &next->snapshots, describe_snapshot(committing, plan.removed), err));
    LakeSnapshot *snapshot = &next->snapshots.items[next->snapshots.count - 1];
    next->current = snapshot;
    next->last_sequence = snapshot->sequence;
    return write_manifests(committing, &plan, snapshot);
}

static void expire_snapshots(LakeVersion *version, int64_t before_ms) {
    const char *setting = lake_property(version->definition.properties, "tarn.max-snapshots");
    long most = setting ? MAX(strtol(setting, NULL, 10), 1) : LAKE_MAX_SNAPSHOTS;
    while (version->snapshots.count > most ||
           (version->snapshots.count > 1 && version->snapshots.items[1].time_ms < before_ms)) {
        version->snapshots.items++;
        version->snapshots.count--;
    }
}

bool lake_commit(const LakePlace *place, const LakeVersion *base, const LakeChanges *changes,
                 Arena *arena, LakeCommit *out, Error *err) {
    *out = (LakeCommit){0};
    Committing committing = {place, base, changes, .commit = out, .arena = arena, .err = err};
    TRY(random_fill(committing.random, sizeof committing.random, err));
    TRY(base ? continue_table(&committing) : start_table(&committing));
    LakeVersion *next = &committing.next;
    next->updated_ms = MAX(changes->time_ms, next->updated_ms); // The clock may have been set back.
    TRY(make_snapshots(&committing));
    expire_snapshots(next, changes->expire_before_ms);
    TRY(list_schemas(&committing));
    Buffer metadata = buffer_new(arena);
    metadata_write(place, next, &metadata);
    return add_file(&committing, ".metadata.json", &metadata) != NULL;
}
