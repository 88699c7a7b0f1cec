// A hash table of entries, and a queue of the idle ones that eviction walks like a clock's hand.
// An entry earns a credit each time it is reused and pays one to be passed over, so data that one
// scan read once leaves before data that queries come back to. One that had to wait for a second
// visit starts with full credits, or a full cache would evict it ahead of all that is older.
// The lock is never held around an allocation, because the pool calls `reclaim` from inside one.
#include "table/cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "base/cancel.h"
#include "base/size.h"
#include "table/columnar/visits.h"

enum { FIRST_BUCKET_COUNT = 256, MAX_CREDITS = 3 };
enum { NANOSECONDS_PER_SECOND = 1000000000, CANCEL_POLL_NANOSECONDS = 10000000 };

// Lives in its own arena.
struct CacheEntry {
    ChunkKey key;
    ColumnCache *cache;
    Account account;
    Arena arena;
    const void *contents;
    const CacheLabel *label; // May be NULL.
    CacheEntry *next_in_bucket;
    CacheEntry *older, *newer; // In the queue, while there are no pins.
    uint64_t earlier_loads;
    uint32_t pins, credits;
    bool loaded;
    bool is_discarded; // It goes with its last pin.
};

struct ColumnCache {
    pthread_mutex_t lock;
    pthread_cond_t load_ended;
    Account account;
    Reclaimer reclaimer;
    CacheEntry **buckets; // `first_buckets` or a piece of the pool.
    size_t bucket_count, entry_count;
    CacheEntry *oldest, *newest;
    atomic_size_t idle_bytes; // Also read without the lock.
    uint64_t load_count;
    CacheEntry *first_buckets[FIRST_BUCKET_COUNT];
    Visits visits;
};

const void *cache_entry_contents(const CacheEntry *entry) {
    return entry->contents;
}

size_t cache_entry_bytes(const CacheEntry *entry) {
    return atomic_load(&entry->account.used_bytes);
}

static CacheEntry *entry_new(ColumnCache *cache, const ChunkKey *key, Error *err) {
    Account account;
    Arena arena;
    account_init(&account, cache->account.pool, &cache->account);
    arena_init(&arena, &account);
    CacheEntry *entry = arena_alloc(&arena, sizeof *entry, err);
    if (!entry) return NULL;
    *entry =
        (CacheEntry){.key = *key, .cache = cache, .account = account, .arena = arena, .pins = 1};
    entry->arena.account = &entry->account;
    return entry;
}

static void entry_free(CacheEntry *entry) {
    Arena arena = entry->arena; // The entry goes with the arena's oldest piece, which is last.
    arena_release(&arena);
}

static uint64_t hash_key(const ChunkKey *key) {
    return hash_bytes(key, sizeof *key, 0);
}

// The link that points to the key's entry, or the empty one at the end of its bucket.
static CacheEntry **find_link(ColumnCache *cache, const ChunkKey *key) {
    uint64_t hash = hash_key(key);
    CacheEntry **link = &cache->buckets[hash >> (64 - log2_up(cache->bucket_count))];
    while (*link && memcmp(&(*link)->key, key, sizeof *key) != 0)
        link = &(*link)->next_in_bucket;
    return link;
}

static void move_to_buckets(ColumnCache *cache, CacheEntry **buckets, size_t count) {
    CacheEntry **old_buckets = cache->buckets;
    size_t old_count = cache->bucket_count;
    cache->buckets = memset(buckets, 0, count * sizeof(CacheEntry *));
    cache->bucket_count = count;
    for (size_t i = 0; i < old_count; i++) {
        while (old_buckets[i]) {
            CacheEntry *entry = old_buckets[i];
            old_buckets[i] = entry->next_in_bucket;
            entry->next_in_bucket = NULL;
            *find_link(cache, &entry->key) = entry;
        }
    }
    if (old_buckets != cache->first_buckets)
        account_give(&cache->account, old_buckets, old_count * sizeof(CacheEntry *));
}

// Failing to grow only makes the chains longer.
static void grow_buckets(ColumnCache *cache, size_t count) {
    Error ignored;
    CacheEntry **buckets = account_take(&cache->account, count * sizeof(CacheEntry *), &ignored);
    if (!buckets) return;
    pthread_mutex_lock(&cache->lock);
    if (count > cache->bucket_count)
        move_to_buckets(cache, buckets, count);
    else
        account_give(&cache->account, buckets, count * sizeof(CacheEntry *));
    pthread_mutex_unlock(&cache->lock);
}

static void remove_entry(ColumnCache *cache, CacheEntry *entry) {
    *find_link(cache, &entry->key) = entry->next_in_bucket;
    entry_free(entry);
    cache->entry_count--;
    if (cache->entry_count == 0 && cache->buckets != cache->first_buckets)
        move_to_buckets(cache, cache->first_buckets, FIRST_BUCKET_COUNT);
}

static void enqueue(ColumnCache *cache, CacheEntry *entry) {
    entry->older = cache->newest;
    entry->newer = NULL;
    *(entry->older ? &entry->older->newer : &cache->oldest) = entry;
    cache->newest = entry;
    cache->idle_bytes += cache_entry_bytes(entry);
}

static void dequeue(ColumnCache *cache, CacheEntry *entry) {
    *(entry->older ? &entry->older->newer : &cache->oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &cache->newest) = entry->older;
    cache->idle_bytes -= cache_entry_bytes(entry);
}

// Frees under the lock, so that a thread which finds nothing to evict finds the memory in the pool.
static bool reclaim(void *context, size_t wanted_bytes) {
    ColumnCache *cache = context;
    size_t freed_bytes = 0;
    pthread_mutex_lock(&cache->lock);
    while (cache->oldest && freed_bytes < wanted_bytes) {
        CacheEntry *entry = cache->oldest;
        dequeue(cache, entry);
        if (entry->credits > 0) {
            entry->credits--;
            enqueue(cache, entry);
        } else {
            freed_bytes += cache_entry_bytes(entry);
            remove_entry(cache, entry);
        }
    }
    pthread_mutex_unlock(&cache->lock);
    return freed_bytes > 0;
}

bool cache_create(Pool *pool, ColumnCache **out, Error *err) {
    ColumnCache *cache = calloc(1, sizeof *cache);
    if (!cache) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not create the column cache");
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->load_ended, NULL);
    account_init(&cache->account, pool, NULL);
    cache->buckets = cache->first_buckets;
    cache->bucket_count = FIRST_BUCKET_COUNT;
    cache->reclaimer = (Reclaimer){.reclaim = reclaim, .context = cache};
    pool_add_reclaimer(pool, &cache->reclaimer);
    *out = cache;
    return true;
}

void cache_destroy(ColumnCache *cache) {
    cache_drop_since(cache, 0);
    assert(cache->entry_count == 0);
    pool_remove_reclaimer(cache->account.pool, &cache->reclaimer);
    pthread_cond_destroy(&cache->load_ended);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

uint64_t cache_drop_since(ColumnCache *cache, uint64_t loads) {
    uint64_t count = 0;
    pthread_mutex_lock(&cache->lock);
    for (CacheEntry *entry = cache->oldest, *next; entry; entry = next) {
        next = entry->newer;
        if (entry->earlier_loads < loads) continue;
        dequeue(cache, entry);
        remove_entry(cache, entry);
        count++;
    }
    pthread_mutex_unlock(&cache->lock);
    return count;
}

CacheStats cache_stats(ColumnCache *cache) {
    pthread_mutex_lock(&cache->lock);
    CacheStats stats = {.bytes = atomic_load(&cache->account.used_bytes),
                        .entries = cache->entry_count,
                        .loads = cache->load_count};
    pthread_mutex_unlock(&cache->lock);
    return stats;
}

size_t cache_pinned_bytes(ColumnCache *cache) {
    size_t used_bytes = cache->account.used_bytes, idle_bytes = cache->idle_bytes;
    return less_or_zero(used_bytes, idle_bytes);
}

bool cache_contains(ColumnCache *cache, const ChunkKey *key) {
    pthread_mutex_lock(&cache->lock);
    const CacheEntry *entry = *find_link(cache, key);
    bool loaded = entry && entry->loaded;
    pthread_mutex_unlock(&cache->lock);
    return loaded;
}

bool cache_is_first_visit(ColumnCache *cache, const ChunkKey *key, uint32_t scan) {
    pthread_mutex_lock(&cache->lock);
    bool is_first = visits_is_first(&cache->visits, hash_key(key), scan);
    pthread_mutex_unlock(&cache->lock);
    return is_first;
}

void cache_forget_visits(ColumnCache *cache) {
    pthread_mutex_lock(&cache->lock);
    memset(&cache->visits, 0, sizeof cache->visits);
    pthread_mutex_unlock(&cache->lock);
}

static void add_pin(ColumnCache *cache, CacheEntry *entry) {
    if (entry->pins++ == 0) dequeue(cache, entry);
    entry->credits = MIN(entry->credits + 1, MAX_CREDITS);
}

CacheEntry *cache_try_pin(ColumnCache *cache, const ChunkKey *key) {
    pthread_mutex_lock(&cache->lock);
    CacheEntry *entry = *find_link(cache, key);
    if (entry && !entry->loaded) entry = NULL;
    if (entry) add_pin(cache, entry);
    pthread_mutex_unlock(&cache->lock);
    return entry;
}

void cache_unpin(CacheEntry *entry) {
    ColumnCache *cache = entry->cache;
    pthread_mutex_lock(&cache->lock);
    if (--entry->pins == 0) {
        if (entry->is_discarded)
            remove_entry(cache, entry);
        else
            enqueue(cache, entry);
    }
    pthread_mutex_unlock(&cache->lock);
}

void cache_discard(ColumnCache *cache, const ChunkKey *key) {
    CacheEntry *entry = cache_try_pin(cache, key);
    if (!entry) return;
    pthread_mutex_lock(&cache->lock);
    entry->is_discarded = true;
    pthread_mutex_unlock(&cache->lock);
    cache_unpin(entry);
}

// Nobody signals a cancellation, so the wait is short.
static void wait_for_a_load(ColumnCache *cache) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += CANCEL_POLL_NANOSECONDS;
    deadline.tv_sec += deadline.tv_nsec / NANOSECONDS_PER_SECOND;
    deadline.tv_nsec %= NANOSECONDS_PER_SECOND;
    pthread_cond_timedwait(&cache->load_ended, &cache->lock, &deadline);
}

// Returns the loaded entry that has the candidate's key, pinned; or the candidate, now in the
// table for the caller to load; or NULL if cancelled. A load keeps its thread until it ends, so a
// wait for one cannot deadlock.
static CacheEntry *claim(ColumnCache *cache, CacheEntry *candidate, const atomic_bool *cancelled,
                         Error *err) {
    for (;;) {
        CacheEntry **link = find_link(cache, &candidate->key);
        if (!*link) {
            cache->entry_count++;
            if (visits_contain(&cache->visits, hash_key(&candidate->key)))
                candidate->credits = MAX_CREDITS;
            candidate->earlier_loads = cache->load_count++;
            *link = candidate;
            return candidate;
        }
        if ((*link)->loaded) {
            add_pin(cache, *link);
            return *link;
        }
        if (!cancel_check(cancelled, err)) return NULL;
        wait_for_a_load(cache);
    }
}

static bool load_entry(CacheEntry *entry, CacheLoader *load, void *context, Error *err) {
    ColumnCache *cache = entry->cache;
    bool loaded = load(context, &entry->arena, &entry->contents, err);
    pthread_mutex_lock(&cache->lock);
    entry->loaded = loaded;
    if (!loaded) remove_entry(cache, entry);
    size_t bucket_count = cache->bucket_count;
    bool crowded = loaded && cache->entry_count > bucket_count;
    pthread_cond_broadcast(&cache->load_ended);
    pthread_mutex_unlock(&cache->lock);
    if (crowded) grow_buckets(cache, bucket_count * 2);
    return loaded;
}

bool cache_pin(ColumnCache *cache, const ChunkKey *key, CacheLoader *load, void *context,
               const atomic_bool *cancelled, CacheEntry **out, Error *err) {
    *out = cache_try_pin(cache, key);
    if (*out) return true;

    CacheEntry *candidate = entry_new(cache, key, err);
    TRY(candidate);
    pthread_mutex_lock(&cache->lock);
    CacheEntry *entry = claim(cache, candidate, cancelled, err);
    pthread_mutex_unlock(&cache->lock);
    if (entry == candidate)
        TRY(load_entry(entry, load, context, err));
    else
        entry_free(candidate);
    *out = entry;
    return entry != NULL;
}

static void unpin_deferred(void *entry) {
    cache_unpin(entry);
}

bool cache_unpin_with(Arena *holder, CacheEntry *entry, Error *err) {
    return arena_defer(holder, unpin_deferred, entry, err);
}

bool cache_fetch(ColumnCache *cache, const ChunkKey *key, CacheLoader *load, void *context,
                 Arena *holder, const void **contents, Error *err) {
    if (!cache) return load(context, holder, contents, err);
    CacheEntry *entry;
    TRY(cache_pin(cache, key, load, context, NULL, &entry, err));
    *contents = entry->contents;
    return cache_unpin_with(holder, entry, err);
}

// ---- Showing the contents

void cache_entry_set_label(CacheEntry *entry, const CacheLabel *label) {
    pthread_mutex_lock(&entry->cache->lock);
    entry->label = label;
    pthread_mutex_unlock(&entry->cache->lock);
}

static const char *kind_of(const CacheEntry *entry) {
    uint64_t flags = CHUNK_KEY_SAMPLE | CHUNK_KEY_ZONES | CHUNK_KEY_DICTIONARY;
    switch (entry->key.words[0] & flags) {
    case CHUNK_KEY_SAMPLE: return "sample";
    case CHUNK_KEY_ZONES: return "page index";
    case CHUNK_KEY_DICTIONARY: return "dictionary";
    case CHUNK_KEY_EXCERPT: return "excerpt";
    case CHUNK_KEY_BLOCK: return "file block";
    default: return entry->label ? "chunk" : "metadata";
    }
}

// Nothing can be allocated under the lock, so a listing is written into room that is ready. What
// does not fit is only counted.
typedef struct Listing {
    CacheItem *items;
    char *text;
    size_t item_room, text_room;
    size_t item_count, text_bytes;
} Listing;

static const char *list_text(Listing *listing, const char *text) {
    if (!text) return NULL;
    size_t bytes = strlen(text) + 1;
    listing->text_bytes += bytes;
    if (!listing->text || listing->text_bytes > listing->text_room) return NULL;
    return memcpy(listing->text + listing->text_bytes - bytes, text, bytes);
}

static void list_entry(Listing *listing, const CacheEntry *entry) {
    CacheItem item = {
        .kind = kind_of(entry), .bytes = cache_entry_bytes(entry), .pins = entry->pins};
    if (entry->label) item.label = *entry->label;
    item.label.file = list_text(listing, item.label.file);
    item.label.column = list_text(listing, item.label.column);
    item.label.encoding = list_text(listing, item.label.encoding);
    if (listing->item_count < listing->item_room) listing->items[listing->item_count] = item;
    listing->item_count++;
}

// Returns whether all fitted.
static bool list_entries(ColumnCache *cache, Listing *listing) {
    pthread_mutex_lock(&cache->lock);
    for (size_t i = 0; i < cache->bucket_count; i++)
        for (const CacheEntry *entry = cache->buckets[i]; entry; entry = entry->next_in_bucket)
            if (entry->loaded) list_entry(listing, entry);
    pthread_mutex_unlock(&cache->lock);
    return listing->item_count <= listing->item_room && listing->text_bytes <= listing->text_room;
}

bool cache_list(ColumnCache *cache, Arena *arena, CacheItems *out, Error *err) {
    Listing listing = {0};
    while (!list_entries(cache, &listing)) {
        // With room to spare, as other queries may be adding entries.
        listing = (Listing){.item_room = listing.item_count + listing.item_count / 4,
                            .text_room = listing.text_bytes + listing.text_bytes / 4};
        TRY(listing.items = arena_array(arena, listing.item_room, sizeof(CacheItem), err));
        TRY(listing.text = arena_bytes(arena, listing.text_room, err));
    }
    *out = (CacheItems){.items = listing.items, .count = listing.item_count};
    return true;
}
