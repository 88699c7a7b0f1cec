#include "engine/prepare/set.h"

#include "base/hash.h"

bool prepared_entry_new(Account *account, PreparedEntry **out, Error *err) {
    Arena arena;
    arena_init(&arena, account);
    TRY(*out = arena_alloc(&arena, sizeof **out, err));
    (*out)->arena = arena;
    (*out)->holders = 1;
    return true;
}

void prepared_entry_release(PreparedEntry *entry) {
    if (--entry->holders > 0) return;
    Arena arena = entry->arena;
    arena_release(&arena);
}

static void release_held(void *entry) {
    prepared_entry_release(entry);
}

bool prepared_hold(const Prepared *prepared, Arena *arena, Error *err) {
    PreparedEntry *entry = prepared_entry(prepared);
    entry->holders++;
    return arena_defer(arena, release_held, entry, err);
}

// The link to the entry of that name, or the one that ends its bucket.
static PreparedEntry **find_link(PreparedSet *set, const char *name) {
    uint64_t hash = hash_bytes(name, strlen(name), hash_process_seed);
    PreparedEntry **link = &set->buckets[(hash >> 32) % PREPARED_BUCKETS];
    while (*link && strcmp((*link)->prepared.name, name) != 0)
        link = &(*link)->next;
    return link;
}

static void remove_entry(PreparedEntry **link) {
    PreparedEntry *entry = *link;
    *link = entry->next;
    prepared_entry_release(entry);
}

bool prepared_set_add(PreparedSet *set, PreparedEntry *entry, Error *err) {
    PreparedEntry **link = find_link(set, entry->prepared.name);
    if (*link)
        return FAIL(err, SQLSTATE_DUPLICATE_PREPARED_STATEMENT,
                    "prepared statement \"%s\" already exists", entry->prepared.name);
    *link = entry;
    return true;
}

const Prepared *prepared_set_find(PreparedSet *set, const char *name) {
    const PreparedEntry *entry = *find_link(set, name);
    return entry ? &entry->prepared : NULL;
}

bool prepared_find(const Connection *connection, const char *name, const Prepared **out,
                   Error *err) {
    *out = prepared_set_find(connection->prepared, name);
    if (*out) return true;
    if (!name[0])
        return FAIL(err, SQLSTATE_UNDEFINED_PREPARED_STATEMENT,
                    "unnamed prepared statement does not exist");
    return FAIL(err, SQLSTATE_UNDEFINED_PREPARED_STATEMENT,
                "prepared statement \"%s\" does not exist", name);
}

void prepared_close(Connection *connection, const char *name) {
    PreparedEntry **link = find_link(connection->prepared, name);
    if (*link) remove_entry(link);
}

void prepared_set_close_named(PreparedSet *set) {
    for (size_t i = 0; i < PREPARED_BUCKETS; i++) {
        PreparedEntry **link = &set->buckets[i];
        while (*link) {
            if ((*link)->prepared.name[0])
                remove_entry(link);
            else
                link = &(*link)->next;
        }
    }
}

static void close_all(void *context) {
    PreparedSet *set = context;
    for (size_t i = 0; i < PREPARED_BUCKETS; i++)
        while (set->buckets[i])
            remove_entry(&set->buckets[i]);
}

bool prepared_set_new(Arena *arena, PreparedSet **out, Error *err) {
    TRY(*out = arena_alloc(arena, sizeof **out, err));
    return arena_defer(arena, close_all, *out, err);
}
