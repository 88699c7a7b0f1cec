// Equality deletes. All files of a partition that compare the same fields become one set of keys,
// so a row is looked up once however many commits there were. The cache keeps the sets.

#include "base/stable_sort.h"
#include "io/file.h"
#include "lake/iceberg/deletes/deletes.h"
#include "lake/iceberg/deletes/index.h"
#include "table/cache.h"
#include "table/files/deleted_keys.h"

enum { KEY_DELETED_KEYS = 0x4B455953, MAX_EXPECTED_KEYS = 1 << 22 };

// One data file's need of one set.
typedef struct Use {
    DeleteRun run;
    FileDeletes *file;
} Use;

typedef struct Group {
    const DeleteSearch *search;
    DeleteRun run;
    uint32_t *positions;         // In the table, of the keys' fields.
    ARRAY(ListedColumn) columns; // Those that have the fields.
    const KeySet *set;
} Group;

typedef struct Loading {
    ARRAY(Group) groups;
    Arena **arenas; // One for each worker.
} Loading;

static const DeleteDetails *details_of(const Group *group) {
    return group->run.items[0]->deletes;
}

// ---- The keys' fields

static bool refuse_field(const DeleteSearch *search, const char *name, const char *reason) {
    return FAIL(search->err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                "equality deletes by field \"%s\" are not supported, because %s", name, reason);
}

static bool add_field(Group *group, int32_t field_id, uint32_t *position) {
    const DeleteSearch *search = group->search;
    const Listing *listing = &search->lake->listing;
    const ListedColumn *column = listing->columns;
    const ListedColumn *end = column + listing->column_count;
    LakeColumn field = {0};
    while (column < end &&
           !lake_find_field((LakeColumns){(LakeColumn *)column->details, 1}, field_id, &field))
        column++;
    if (column == end || type_is_nested(field.type))
        return FAIL(search->err, SQLSTATE_DATA_CORRUPTED,
                    "delete file \"%s\" compares field %d, which is no simple field of the table",
                    group->run.items[0]->path, field_id);
    if (column->unsupported) return refuse_field(search, field.name, column->unsupported);
    if (lake_note(&field).form == FORM_NANOSECONDS)
        return refuse_field(search, field.name, "it has nanoseconds");
    *position = listed_table_position(search->table, field_id);
    if (*position == NO_MATCH)
        return refuse_field(search, field.name, "it is nested and has an initial default");
    for (uint32_t i = 0; i < group->columns.count; i++)
        if (group->columns.items[i].details == column->details) return true;
    return ARRAY_PUSH(search->scratch, &group->columns, *column, search->err);
}

static bool group_init(const DeleteSearch *search, DeleteRun run, Group *out) {
    *out = (Group){search, run};
    const DeleteDetails *details = details_of(out);
    TRY(out->positions =
            arena_array(search->arena, details->key_ids.count, sizeof(uint32_t), search->err));
    for (uint32_t i = 0; i < details->key_ids.count; i++)
        TRY(add_field(out, details->key_ids.items[i], &out->positions[i]));
    return true;
}

// ---- Loading the sets

static bool add_keys(void *context, const DataFile *file, const Batch *batch, Arena *scratch,
                     Error *err) {
    return key_set_add(context, batch, file->sequence, scratch, err);
}

static bool load_set(void *context, Arena *arena, const void **contents, Error *err) {
    const Group *group = context;
    uint64_t expected = 0;
    for (uint32_t i = 0; i < group->run.count; i++)
        expected = MIN(expected + group->run.items[i]->rows, MAX_EXPECTED_KEYS);
    KeySet *set;
    TRY(key_set_new(expected, arena, &set, err));
    *contents = set;
    DeleteScan scan = {.place = group->search->lake->place,
                       .files = {(const DataFile **)group->run.items, group->run.count},
                       .columns = group->columns.items,
                       .column_count = group->columns.count,
                       .field_ids = details_of(group)->key_ids.items,
                       .field_count = details_of(group)->key_ids.count,
                       .workers = group->search->workers,
                       .visit = add_keys,
                       .context = set};
    scan.place.cache = NULL; // The set stands for them.
    scan.workers.scheduler = NULL;
    scan.workers.count = 1;
    Arena scratch;
    arena_init(&scratch, arena->account);
    bool was_loaded = delete_scan_run(&scan, &scratch, err);
    arena_release(&scratch);
    return was_loaded;
}

static void mix(ChunkKey *key, const void *data, size_t bytes) {
    key->words[1] = hash_more_bytes(data, bytes, key->words[1], hash_process_seed);
    key->words[2] = hash_more_bytes(data, bytes, key->words[2], ~hash_process_seed);
}

// Finding the files also puts their paths to the guard, even if the set is cached.
static bool find_key(const Group *group, Arena *scratch, ChunkKey *key, Error *err) {
    const LakePlace *place = &group->search->lake->place;
    const DeleteDetails *details = details_of(group);
    *key = (ChunkKey){{KEY_DELETED_KEYS}};
    for (uint32_t i = 0; i < details->key_ids.count; i++) {
        Type type = group->search->table->columns[group->positions[i]].type;
        int32_t field[] = {details->key_ids.items[i], type.id, type.precision, type.scale};
        mix(key, field, sizeof field);
    }
    for (uint32_t i = 0; i < group->run.count; i++) {
        const DataFile *listed = group->run.items[i];
        const char *path = lake_full_path(place, listed->path, scratch, err);
        File *file;
        TRY(path &&
            file_find_known(place->io, path, (ObjectInfo){listed->bytes}, scratch, &file, err));
        FileIdentity identity = file_identity(file);
        mix(key, &identity, sizeof identity);
        mix(key, &listed->sequence, sizeof listed->sequence);
    }
    return true;
}

static bool fetch_set(void *context, uint32_t member, uint64_t index, Error *err) {
    const Loading *loading = context;
    Group *group = &loading->groups.items[index];
    Arena *arena = loading->arenas[member];
    ChunkKey key;
    return find_key(group, arena, &key, err) &&
           cache_fetch(group->search->lake->place.cache, &key, load_set, group, arena,
                       (const void **)&group->set, err);
}

static bool load_sets(const DeleteSearch *search, Loading *loading) {
    Error *err = search->err;
    uint32_t count = search->workers.count;
    TRY(loading->arenas = (Arena **)arena_array(search->scratch, count, sizeof(Arena *), err));
    for (uint32_t i = 0; i < count; i++)
        TRY(loading->arenas[i] = arena_child(search->arena, NULL, err));
    return parallel_for(&search->workers, loading->groups.count, fetch_set, loading,
                        search->scratch, err);
}

// ---- Giving them to the files

typedef ARRAY(Use) Uses;

static int compare_uses(const void *a, const void *b) {
    const Use *left = a, *right = b;
    return (left->run.items > right->run.items) - (left->run.items < right->run.items);
}

// Those of one set lie together.
static bool list_uses(const DeleteSearch *search, Uses *out) {
    DeleteRuns runs = {0};
    for (FileDeletes *deletes = search->files; deletes < search->files + search->count; deletes++) {
        const LakeFile *file = lake_file_of(deletes->file);
        runs.count = 0;
        TRY(delete_index_equalities(file->deletes, file->data, search->scratch, &runs,
                                    search->err));
        for (uint32_t i = 0; i < runs.count; i++)
            TRY(ARRAY_PUSH(search->scratch, out, ((Use){runs.items[i], deletes}), search->err));
    }
    stable_sort(out->items, out->count, sizeof(Use), compare_uses);
    return true;
}

bool deletes_read_equalities(const DeleteSearch *search) {
    Uses uses = {0};
    TRY(list_uses(search, &uses));
    if (uses.count == 0) return true;
    Loading loading = {0};
    for (uint32_t i = 0; i < uses.count; i++) {
        if (i > 0 && compare_uses(&uses.items[i - 1], &uses.items[i]) == 0) continue;
        Group group;
        TRY(group_init(search, uses.items[i].run, &group));
        TRY(ARRAY_PUSH(search->scratch, &loading.groups, group, search->err));
    }
    DeletedKeys *keys = arena_array(search->arena, uses.count, sizeof *keys, search->err);
    TRY(keys && load_sets(search, &loading));
    const Group *group = loading.groups.items;
    for (const Use *use = uses.items; use < uses.items + uses.count; use++) {
        if (use->run.items != group->run.items) group++;
        *keys = (DeletedKeys){group->set, group->positions, details_of(group)->key_ids.count,
                              lake_file_of(use->file->file)->data->sequence, use->file->keys};
        use->file->keys = keys++;
    }
    return true;
}
