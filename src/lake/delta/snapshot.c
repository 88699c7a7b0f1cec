#include "lake/delta/snapshot.h"

#include "base/cancel.h"
#include "base/hash.h"
#include "lake/delta/partition_values.h"
#include "lake/delta/statistics.h"
#include "parquet/bytes.h"

enum { LIVE_PER_DEAD_ACTION = 4 };

// The newest `add` of a path.
typedef struct Entry {
    const FileAction *action;
    bool is_removed;
} Entry;

// Paths keep the order in which they first came, which is that of the table's rows.
typedef struct Replay {
    Entry *entries;
    uint32_t count, action_count;
    uint32_t *slots; // An open hash table. Each holds an entry's place plus one, or 0.
    size_t mask;
} Replay;

static bool replay_init(ActionRuns runs, Arena *scratch, Replay *out, Error *err) {
    uint64_t most = 0;
    for (uint32_t i = 0; i < runs.count; i++)
        most += runs.items[i].files.count;
    if (most > INT32_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "its log names too many files");
    *out = (Replay){.action_count = (uint32_t)most, .mask = ((size_t)2 << log2_up(most)) - 1};
    out->entries = arena_array(scratch, most, sizeof *out->entries, err);
    out->slots = arena_array(scratch, out->mask + 1, sizeof *out->slots, err);
    return out->entries && out->slots;
}

static uint32_t *find_slot(const Replay *replay, const char *path) {
    size_t slot = hash_word(hash_bytes(path, strlen(path), hash_process_seed)) >> 32 & replay->mask;
    while (replay->slots[slot] &&
           strcmp(replay->entries[replay->slots[slot] - 1].action->path, path) != 0)
        slot = (slot + 1) & replay->mask;
    return &replay->slots[slot];
}

static bool is_same_vector(const VectorDescriptor *a, const VectorDescriptor *b) {
    if (!a || !b) return a == b;
    return a->storage == b->storage && a->offset == b->offset && strcmp(a->text, b->text) == 0;
}

// A commit that gives a file a new vector adds it with that and removes it with the old one, in
// either order.
static void apply(Replay *replay, const FileAction *action) {
    uint32_t *slot = find_slot(replay, action->path);
    if (!action->is_removal) {
        if (*slot == 0) *slot = ++replay->count;
        replay->entries[*slot - 1] = (Entry){action};
    } else if (*slot != 0) {
        Entry *entry = &replay->entries[*slot - 1];
        entry->is_removed |= is_same_vector(entry->action->vector, action->vector);
    }
}

static bool find_newest_schema(ActionRuns runs, Actions *out, Arena *arena, Error *err) {
    for (uint32_t r = 0; r < runs.count; r++) {
        const Actions *run = &runs.items[r];
        if (!cursor_done(&run->protocol)) out->protocol = run->protocol;
        if (!cursor_done(&run->metadata)) out->metadata = run->metadata;
    }
    if (cursor_done(&out->protocol)) return DAMAGED(err, "its log has no protocol action");
    if (cursor_done(&out->metadata)) return DAMAGED(err, "its log has no metaData action");
    return cursor_keep(&out->protocol, arena, err) && cursor_keep(&out->metadata, arena, err);
}

static uint32_t count_live(const Replay *replay) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < replay->count; i++)
        count += !replay->entries[i].is_removed;
    return count;
}

static bool add_file(DeltaSnapshot *snapshot, const FileAction *given, Arena *arena, Error *err) {
    uint32_t place = snapshot->files.count++;
    FileAction *action = &snapshot->actions.files.items[snapshot->actions.files.count++];
    *action = *given;
    ListedFile *file = &snapshot->files.items[place];
    *file =
        (ListedFile){.path = action->path,
                     .bytes = action->bytes,
                     .rows = delta_stated_rows(action->stats),
                     .deleted_rows = action->vector ? (uint64_t)action->vector->deleted_rows : 0,
                     .constant_count = snapshot->schema.partition_count,
                     .details = action};
    if (file->constant_count == 0) return true;
    if (place > 0 && !cursor_done(&action->partition) &&
        cursor_equal(action->partition, action[-1].partition)) {
        file->constants = file[-1].constants;
        return true;
    }
    if (delta_read_partition(&snapshot->schema, action->partition, arena, &file->constants, err))
        return true;
    error_context(err, "file \"%s\"", action->path);
    return false;
}

bool delta_snapshot_make(ActionRuns runs, bool are_borrowed, const atomic_bool *cancelled,
                         Arena *scratch, Arena *arena, const DeltaSnapshot **out, Error *err) {
    DeltaSnapshot *snapshot = arena_alloc(arena, sizeof *snapshot, err);
    TRY(*out = snapshot);
    Actions *actions = &snapshot->actions;
    TRY(find_newest_schema(runs, actions, arena, err));
    TRY(delta_schema_read(actions->protocol, actions->metadata, scratch, arena, &snapshot->schema,
                          err));
    Replay replay;
    TRY(replay_init(runs, scratch, &replay, err));
    for (uint32_t r = 0; r < runs.count; r++) {
        const Actions *run = &runs.items[r];
        TRY(cancel_check(cancelled, err));
        for (uint32_t i = 0; i < run->files.count; i++)
            apply(&replay, &run->files.items[i]);
    }
    uint32_t live = count_live(&replay);
    // Copying sheds the texts of files that have gone, but holds the others twice meanwhile.
    bool copies = are_borrowed || replay.action_count - live > live / LIVE_PER_DEAD_ACTION;
    TRY(actions->files.items = arena_array(arena, live, sizeof(FileAction), err));
    TRY(snapshot->files.items = arena_array(arena, live, sizeof(ListedFile), err));
    for (const Entry *entry = replay.entries; entry < replay.entries + replay.count; entry++) {
        if (entry->is_removed) continue;
        FileAction action = *entry->action;
        TRY(cancel_check(cancelled, err) && (!copies || file_action_keep(&action, arena, err)));
        TRY(add_file(snapshot, &action, arena, err));
    }
    if (copies) arena_release(runs.texts);
    return true;
}
