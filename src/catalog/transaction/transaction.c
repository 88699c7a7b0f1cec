// A change puts a new copy of an object in the transaction's list, and notes the old for undoing.
#include <ctype.h>
#include <inttypes.h>

#include "catalog/log/bucket.h"
#include "catalog/transaction/file_lists.h"
#include "catalog/transaction/pending.h"

enum { FOLDER_NAME_BYTES = 40 };

// ---- Reading

StoredObjects transaction_objects(const Transaction *transaction) {
    return transaction->objects;
}

bool transaction_has_log(const Transaction *transaction) {
    return transaction->snapshot->number > 0;
}

CatalogLog *transaction_log(const Transaction *transaction) {
    return transaction->log;
}

const StoreOptions *transaction_options(const Transaction *transaction) {
    return &transaction->log->options;
}

const StoredObject *transaction_find(const Transaction *transaction, int64_t schema_id,
                                     const char *name) {
    for (uint32_t i = 0; i < transaction->objects.count; i++) {
        const StoredObject *object = transaction->objects.items[i];
        if (object->schema_id == schema_id && strcmp(object->name, name) == 0) return object;
    }
    return NULL;
}

const StoredObject *transaction_find_id(const Transaction *transaction, int64_t id) {
    return objects_find(transaction->objects, id);
}

bool transaction_has_written(const StoredObject *table) {
    return table->written_at == AT_COMMIT;
}

LakePlace table_place(const Transaction *transaction, const StoredObject *table) {
    return (LakePlace){.root = transaction->log->root,
                       .folder = table->folder,
                       .cache = transaction->log->cache,
                       .io = transaction->io};
}

bool transaction_open_table(const Transaction *transaction, const StoredObject *table,
                            ColumnCache *cache, Arena *arena, StoredTable *out, Error *err) {
    *out = (StoredTable){.object = table, .place = table_place(transaction, table)};
    out->place.cache = cache;
    if (table->metadata)
        TRY(lake_version_read(&out->place, table->metadata, arena, &out->version, err));
    bool is_redefined = table->change && table->change->definition;
    out->definition = is_redefined ? table->change->definition : &out->version->definition;
    return true;
}

bool table_changes_sum(const StoredObject *table, Arena *arena, LakeChanges *out, Error *err) {
    *out = (LakeChanges){.keeps_rows = table->written_at != AT_COMMIT};
    if (!table->change) return true;
    out->definition = table->change->definition;
    out->expire_before_ms = table->change->expire_before_ms;
    ARRAY(const TableChange *) steps = {0};
    for (const TableChange *step = table->change; step; step = step->earlier)
        TRY(ARRAY_PUSH(arena, &steps, step, err));
    PathList removed = {0};
    while (steps.count > 0) {
        const TableChange *step = steps.items[--steps.count];
        for (uint32_t i = 0; i < step->added.count; i++)
            TRY(ARRAY_PUSH(arena, &out->added, step->added.items[i], err));
        for (uint32_t i = 0; i < step->removed.count; i++)
            TRY(ARRAY_PUSH(arena, &removed, step->removed.items[i], err));
    }
    if (removed.count == 0) return true;
    PathSet added;
    PathSet gone;
    TRY(set_of_files(out->added, arena, &added, err) && set_of_paths(removed, arena, &gone, err));
    files_remove(&out->added, &gone);
    for (uint32_t i = 0; i < removed.count; i++)
        if (!path_set_has(&added, removed.items[i]))
            TRY(ARRAY_PUSH(arena, &out->removed, removed.items[i], err));
    return true;
}

bool stored_table_files(const StoredTable *table, Arena *arena, DataFiles *out, Error *err) {
    *out = (DataFiles){0};
    const LakeVersion *version = table->version;
    if (version)
        TRY(lake_snapshot_files(&table->place, version, version->current, arena, out, err));
    LakeChanges changes;
    PathSet removed;
    TRY(table_changes_sum(table->object, arena, &changes, err));
    TRY(set_of_paths(changes.removed, arena, &removed, err));
    files_remove(out, &removed);
    for (uint32_t i = 0; i < changes.added.count; i++)
        TRY(ARRAY_PUSH(arena, out, changes.added.items[i], err));
    return true;
}

bool table_references(const Transaction *transaction, const StoredObject *table, Arena *arena,
                      PathList *out, Error *err) {
    LakePlace place = table_place(transaction, table);
    const LakeVersion *version;
    *out = (PathList){0};
    return lake_version_read(&place, table->metadata, arena, &version, err) &&
           lake_version_references(&place, version, arena, out, err) &&
           ARRAY_PUSH(arena, out, table->metadata, err);
}

// ---- Changing

static bool replace(Transaction *transaction, int64_t id, const StoredObject *object, Error *err) {
    TRY(transaction_start_writing(transaction, err));
    Undo undo = {id, objects_find(transaction->objects, id)};
    TRY(ARRAY_PUSH(&transaction->arena, &transaction->undos, undo, err));
    return objects_set(&transaction->objects, id, object, &transaction->arena, err);
}

// Puts a copy in the object's place, for the caller to change.
static bool edit(Transaction *transaction, int64_t id, StoredObject **out, Error *err) {
    const StoredObject *current = objects_find(transaction->objects, id);
    assert(current);
    *out = arena_copy(&transaction->arena, current, sizeof *current, err);
    return *out && replace(transaction, id, *out, err);
}

static bool add_step(Transaction *transaction, StoredObject *table, TableChange **out, Error *err) {
    TableChange step = {.earlier = table->change};
    if (step.earlier) {
        step.definition = step.earlier->definition;
        step.expire_before_ms = step.earlier->expire_before_ms;
    }
    TRY(*out = arena_copy(&transaction->arena, &step, sizeof step, err));
    table->change = *out;
    return true;
}

static bool keep_text(Transaction *transaction, const char *text, const char **out, Error *err) {
    *out = text;
    return arena_keep_text(&transaction->arena, out, err);
}

static bool define(Transaction *transaction, StoredObject *object, const StoredObject *given,
                   const LakeDefinition *definition, Error *err) {
    object->schema_id = given->schema_id;
    object->defined_at = AT_COMMIT;
    TRY(object->name = arena_text(&transaction->arena, given->name, strlen(given->name), err));
    TRY(keep_text(transaction, given->comment, &object->comment, err));
    TRY(keep_text(transaction, given->text, &object->text, err));
    object->owner_id = given->owner_id;
    object->grants = given->grants;
    TRY(grants_keep(&object->grants, &transaction->arena, err));
    if (!definition) return true;
    TableChange *step;
    LakeDefinition *kept = arena_alloc(&transaction->arena, sizeof *kept, err);
    TRY(kept && lake_definition_clone(definition, &transaction->arena, kept, err));
    TRY(add_step(transaction, object, &step, err));
    step->definition = kept;
    return true;
}

// The name is there for people, so only its harmless characters are.
static const char *folder_for(const StoredObject *table, Arena *arena, Error *err) {
    char name[FOLDER_NAME_BYTES + 1] = "";
    for (size_t i = 0; i < FOLDER_NAME_BYTES && table->name[i]; i++) {
        unsigned char byte = (unsigned char)table->name[i];
        name[i] = (char)(isascii(byte) && isalnum(byte) ? byte : '_');
    }
    return arena_format(arena, err, TABLES_FOLDER "/%s-%016" PRIx64, name, (uint64_t)table->id);
}

bool transaction_create(Transaction *transaction, const StoredObject *object,
                        const LakeDefinition *definition, const StoredObject **out, Error *err) {
    StoredObject *made = arena_alloc(&transaction->arena, sizeof *made, err);
    TRY(made && random_id(&made->id, err) && define(transaction, made, object, definition, err));
    made->kind = object->kind;
    if (made->kind == OBJECT_TABLE) TRY(made->folder = folder_for(made, &transaction->arena, err));
    *out = made;
    return replace(transaction, made->id, made, err);
}

bool transaction_alter(Transaction *transaction, const StoredObject *changed,
                       const LakeDefinition *definition, Error *err) {
    StoredObject *object;
    return edit(transaction, changed->id, &object, err) &&
           define(transaction, object, changed, definition, err);
}

bool transaction_drop(Transaction *transaction, const StoredObject *object, Error *err) {
    return replace(transaction, object->id, NULL, err);
}

bool transaction_rely_on(Transaction *transaction, const StoredObject *object, Error *err) {
    StoredObject *edited;
    TRY(edit(transaction, object->id, &edited, err));
    edited->relied_at = AT_COMMIT;
    return true;
}

bool transaction_set_statistics(Transaction *transaction, const StoredObject *table,
                                const char *statistics, Error *err) {
    StoredObject *edited;
    return edit(transaction, table->id, &edited, err) &&
           keep_text(transaction, statistics, &edited->statistics, err);
}

bool transaction_staging(Transaction *transaction, Staging **out, Error *err) {
    TRY(transaction_start_writing(transaction, err));
    TRY(log_check_store(transaction->log, transaction->io, err)); // Before anything is uploaded.
    *out = transaction->staging;
    return true;
}

bool transaction_change_files(Transaction *transaction, const StoredObject *table, DataFiles added,
                              DataFiles removed, bool keeps_rows, Error *err) {
    if (added.count == 0 && removed.count == 0) return true;
    Arena *arena = &transaction->arena;
    StoredObject *edited;
    TableChange *step;
    TRY(edit(transaction, table->id, &edited, err) && add_step(transaction, edited, &step, err));
    if (!keeps_rows) edited->written_at = AT_COMMIT;
    for (uint32_t i = 0; i < added.count; i++) {
        DataFile *file;
        TRY(data_file_copy(added.items[i], arena, &file, err));
        TRY(ARRAY_PUSH(arena, &step->added, file, err));
    }
    for (uint32_t i = 0; i < removed.count; i++) {
        const char *path;
        TRY(keep_text(transaction, removed.items[i]->path, &path, err));
        TRY(ARRAY_PUSH(arena, &step->removed, path, err));
    }
    return true;
}

bool transaction_expire(Transaction *transaction, const StoredObject *table, int64_t before_ms,
                        Error *err) {
    StoredObject *edited;
    TableChange *step;
    TRY(edit(transaction, table->id, &edited, err) && add_step(transaction, edited, &step, err));
    step->expire_before_ms = before_ms;
    return true;
}
