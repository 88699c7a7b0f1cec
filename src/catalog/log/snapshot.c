#include "catalog/log/snapshot.h"

#include "catalog/users/users.h"

static Grant first_grants[] = {{.grantee = PUBLIC_ID, .privileges = PRIVILEGE_USAGE}};
static const StoredObject first_schema = {
    .id = FIRST_SCHEMA_ID, .kind = OBJECT_SCHEMA, .name = "public", .grants = {first_grants, 1, 1}};
static const StoredObject *initial_objects[] = {&first_schema};
static Snapshot initial = {.objects = {initial_objects, 1, 1}};

Snapshot *snapshot_initial(void) {
    return &initial;
}

Snapshot *snapshot_hold(Snapshot *snapshot) {
    if (snapshot != &initial) atomic_fetch_add(&snapshot->holder_count, 1);
    return snapshot;
}

void snapshot_release(Snapshot *snapshot) {
    while (snapshot && snapshot != &initial && atomic_fetch_sub(&snapshot->holder_count, 1) == 1) {
        Arena arena = snapshot->arena; // The snapshot lies within it.
        snapshot = snapshot->earlier;
        arena_release(&arena);
    }
}

static void release(void *snapshot) {
    snapshot_release(snapshot);
}

bool snapshot_give(Snapshot *snapshot, Arena *holder, Error *err) {
    return arena_defer(holder, release, snapshot, err);
}

// ---- Lists of objects

// Where the id is, or belongs.
static uint32_t position_of(StoredObjects objects, int64_t id) {
    uint32_t low = 0;
    for (uint32_t high = objects.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (objects.items[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const StoredObject *objects_find(StoredObjects objects, int64_t id) {
    uint32_t at = position_of(objects, id);
    return at < objects.count && objects.items[at]->id == id ? objects.items[at] : NULL;
}

bool objects_set(StoredObjects *objects, int64_t id, const StoredObject *object, Arena *arena,
                 Error *err) {
    uint32_t at = position_of(*objects, id);
    if (!objects_find(*objects, id)) {
        if (!object) return true;
        TRY(ARRAY_PUSH(arena, objects, object, err));
        for (uint32_t i = objects->count - 1; i > at; i--)
            objects->items[i] = objects->items[i - 1];
    }
    objects->items[at] = object;
    if (object) return true;
    objects->count--;
    for (uint32_t i = at; i < objects->count; i++)
        objects->items[i] = objects->items[i + 1];
    return true;
}

bool objects_apply(StoredObjects before, const LogEntry *entry, Arena *arena, StoredObjects *out,
                   Error *err) {
    *out = (StoredObjects){.capacity = before.count + entry->objects.count};
    out->items = (const StoredObject **)arena_array(arena, out->capacity, sizeof *out->items, err);
    TRY(out->items);
    for (uint32_t i = 0; i < before.count; i++)
        out->items[out->count++] = before.items[i];
    for (uint32_t i = 0; i < entry->dropped.count; i++)
        TRY(objects_set(out, entry->dropped.items[i], NULL, arena, err));
    for (uint32_t i = 0; i < entry->objects.count; i++)
        TRY(objects_set(out, entry->objects.items[i]->id, entry->objects.items[i], arena, err));
    return true;
}

// ---- Reading

static bool fill(Snapshot *snapshot, const StoredFile *file, Error *err) {
    LogEntry entry;
    TRY(log_entry_decode(file->bytes, file->path, snapshot->number, &snapshot->arena, &entry, err));
    snapshot->horizon = entry.horizon;
    StoredObjects before = snapshot->earlier ? snapshot->earlier->objects : (StoredObjects){0};
    return objects_apply(before, &entry, &snapshot->arena, &snapshot->objects, err);
}

bool snapshot_decode(const StoredFile *file, int64_t number, Snapshot *earlier, Account *account,
                     Snapshot **out, Error *err) {
    Arena arena;
    arena_init(&arena, account);
    Snapshot *snapshot = arena_alloc(&arena, sizeof *snapshot, err);
    TRY(snapshot);
    *snapshot = (Snapshot){.number = number, .arena = arena, .holder_count = 1};
    if (number != checkpoint_of(number)) snapshot->earlier = snapshot_hold(earlier);
    if (!fill(snapshot, file, err)) {
        snapshot_release(snapshot);
        return false;
    }
    *out = snapshot;
    return true;
}
