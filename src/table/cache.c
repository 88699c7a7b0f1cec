// A hash table of entries, and a queue of the idle ones that eviction walks like a clock's hand.
// An entry earns a credit each time it is reused and pays one to be passed over, so data that one
// scan read once leaves before data that queries come back to. One that had to wait for a second
// visit starts with full credits, or a full cache would evict it ahead of all that is older.
// Every morsel pins and unpins its chunks, so table and queue are divided into stripes by hash,
// each with a lock. The time at which an entry joined its queue tells which of their heads is
// first. No lock is ever held around an allocation, because the pool calls `reclaim` from inside
// one.
#include "table/cache.h"

#include <pthread.h>
#include <sys/mman.h>

#include "base/cancel.h"
#include "base/clock.h"
#include "base/short_lock.h"
#include "base/size.h"
#include "table/columnar/visits.h"

enum { STRIPE_BITS = 5, STRIPE_COUNT = 1 << STRIPE_BITS, FIRST_BUCKET_COUNT = 32 };
enum { MAX_CREDITS = 3, CANCEL_POLL_MS = 10 };
#define NEVER UINT64_MAX

typedef struct Stripe {
    _Alignas(CACHE_LINE_BYTES) pthread_mutex_t lock;
    CacheEntry *oldest, *newest;
    _Atomic uint64_t oldest_queued_ns; // NEVER if the queue is empty. Also read without the lock.
    CacheEntry **buckets;              // `first_buckets` or a piece of the pool.
    size_t bucket_count, entry_count;
    pthread_cond_t load_ended;
    ColumnCache *cache;
    CacheEntry *first_buckets[FIRST_BUCKET_COUNT];
} Stripe;

// Lives in its own arena.
struct CacheEntry {
    ChunkKey key;
    Stripe *stripe;
    Account account;
    Arena arena;
    const void *contents;
    const CacheLabel *label; // May be NULL.
    CacheEntry *next_in_bucket;
    CacheEntry *older, *newer; // In the queue, while there are no pins.
    uint64_t queued_ns, earlier_loads;
    uint32_t pins, credits;
    bool loaded;
    bool is_discarded; // It goes with its last pin.
};

struct ColumnCache {
    Stripe stripes[STRIPE_COUNT];
    Account account;
    atomic_size_t idle_bytes, entry_count;
    _Atomic uint64_t load_count;
    Reclaimer reclaimer;
    // It comes before a stripe's lock. A thread that has waited for it and then finds nothing to
    // evict finds the memory in the pool.
    pthread_mutex_t eviction_lock;
    pthread_mutex_t visits_lock; // It comes after a stripe's lock.
    Visits visits;
};

const void *cache_entry_contents(const CacheEntry *entry) {
    return entry->contents;
}

size_t cache_entry_bytes(const CacheEntry *entry) {
    return atomic_load(&entry->account.used_bytes);
}

static CacheEntry *entry_new(Stripe *stripe, const ChunkKey *key, Error *err) {
    Account account;
    Arena arena;
    account_init(&account, stripe->cache->account.pool, &stripe->cache->account);
    arena_init(&arena, &account);
    CacheEntry *entry = arena_alloc(&arena, sizeof *entry, err);
    if (!entry) return NULL;
    *entry =
        (CacheEntry){.key = *key, .stripe = stripe, .account = account, .arena = arena, .pins = 1};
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

static Stripe *stripe_of(ColumnCache *cache, uint64_t hash) {
    return &cache->stripes[hash >> (64 - STRIPE_BITS)];
}

// The link that points to the key's entry, or the empty one at the end of its bucket.
static CacheEntry **find_link(Stripe *stripe, const ChunkKey *key, uint64_t hash) {
    size_t bucket = hash << STRIPE_BITS >> (64 - log2_up(stripe->bucket_count));
    CacheEntry **link = &stripe->buckets[bucket];
    while (*link && memcmp(&(*link)->key, key, sizeof *key) != 0)
        link = &(*link)->next_in_bucket;
    return link;
}

static CacheEntry **link_for(const CacheEntry *entry) {
    return find_link(entry->stripe, &entry->key, hash_key(&entry->key));
}

static void move_to_buckets(Stripe *stripe, CacheEntry **buckets, size_t count) {
    CacheEntry **old_buckets = stripe->buckets;
    size_t old_count = stripe->bucket_count;
    stripe->buckets = memset(buckets, 0, count * sizeof(CacheEntry *));
    stripe->bucket_count = count;
    for (size_t i = 0; i < old_count; i++) {
        while (old_buckets[i]) {
            CacheEntry *entry = old_buckets[i];
            old_buckets[i] = entry->next_in_bucket;
            entry->next_in_bucket = NULL;
            *link_for(entry) = entry;
        }
    }
    if (old_buckets != stripe->first_buckets)
        account_give(&stripe->cache->account, old_buckets, old_count * sizeof(CacheEntry *));
}

// Failing to grow only makes the chains longer.
static void grow_buckets(Stripe *stripe, size_t count) {
    Account *account = &stripe->cache->account;
    Error ignored;
    CacheEntry **buckets = account_take(account, count * sizeof(CacheEntry *), &ignored);
    if (!buckets) return;
    pthread_mutex_lock(&stripe->lock);
    if (count > stripe->bucket_count)
        move_to_buckets(stripe, buckets, count);
    else
        account_give(account, buckets, count * sizeof(CacheEntry *));
    pthread_mutex_unlock(&stripe->lock);
}

static void remove_entry(CacheEntry *entry) {
    Stripe *stripe = entry->stripe;
    *link_for(entry) = entry->next_in_bucket;
    entry_free(entry);
    stripe->entry_count--;
    stripe->cache->entry_count--;
    if (stripe->entry_count == 0 && stripe->buckets != stripe->first_buckets)
        move_to_buckets(stripe, stripe->first_buckets, FIRST_BUCKET_COUNT);
}

static void note_oldest(Stripe *stripe) {
    uint64_t queued_ns = stripe->oldest ? stripe->oldest->queued_ns : NEVER;
    atomic_store_explicit(&stripe->oldest_queued_ns, queued_ns, memory_order_relaxed);
}

static void enqueue(CacheEntry *entry) {
    Stripe *stripe = entry->stripe;
    entry->queued_ns = clock_now_ns();
    entry->older = stripe->newest;
    entry->newer = NULL;
    *(entry->older ? &entry->older->newer : &stripe->oldest) = entry;
    stripe->newest = entry;
    if (!entry->older) note_oldest(stripe);
    stripe->cache->idle_bytes += cache_entry_bytes(entry);
}

static void dequeue(CacheEntry *entry) {
    Stripe *stripe = entry->stripe;
    *(entry->older ? &entry->older->newer : &stripe->oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &stripe->newest) = entry->older;
    if (!entry->older) note_oldest(stripe);
    stripe->cache->idle_bytes -= cache_entry_bytes(entry);
}

// NULL if no entry is idle.
static Stripe *stripe_with_oldest(ColumnCache *cache) {
    Stripe *found = NULL;
    uint64_t earliest_ns = NEVER;
    for (Stripe *stripe = cache->stripes; stripe < cache->stripes + STRIPE_COUNT; stripe++) {
        uint64_t queued_ns = atomic_load_explicit(&stripe->oldest_queued_ns, memory_order_relaxed);
        if (queued_ns < earliest_ns) found = stripe;
        earliest_ns = MIN(earliest_ns, queued_ns);
    }
    return found;
}

// Evicts the oldest entry, or passes it over. Returns the bytes freed.
static size_t visit_oldest(Stripe *stripe) {
    CacheEntry *entry = stripe->oldest;
    if (!entry) return 0;
    dequeue(entry);
    if (entry->credits > 0) {
        entry->credits--;
        enqueue(entry);
        return 0;
    }
    size_t bytes = cache_entry_bytes(entry);
    remove_entry(entry);
    return bytes;
}

static bool reclaim(void *context, size_t wanted_bytes) {
    ColumnCache *cache = context;
    size_t freed_bytes = 0;
    pthread_mutex_lock(&cache->eviction_lock);
    for (Stripe *stripe; freed_bytes < wanted_bytes && (stripe = stripe_with_oldest(cache));) {
        pthread_mutex_lock(&stripe->lock);
        freed_bytes += visit_oldest(stripe);
        pthread_mutex_unlock(&stripe->lock);
    }
    pthread_mutex_unlock(&cache->eviction_lock);
    return freed_bytes > 0;
}

bool cache_create(Pool *pool, ColumnCache **out, Error *err) {
    // Fresh pages are aligned and zeroed, and most of the visits' are never touched.
    ColumnCache *cache =
        mmap(NULL, sizeof *cache, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (cache == MAP_FAILED)
        return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "could not create the column cache");
    for (Stripe *stripe = cache->stripes; stripe < cache->stripes + STRIPE_COUNT; stripe++) {
        short_lock_init(&stripe->lock);
        pthread_cond_init(&stripe->load_ended, NULL);
        stripe->cache = cache;
        stripe->buckets = stripe->first_buckets;
        stripe->bucket_count = FIRST_BUCKET_COUNT;
        note_oldest(stripe);
    }
    pthread_mutex_init(&cache->eviction_lock, NULL);
    short_lock_init(&cache->visits_lock);
    account_init(&cache->account, pool, NULL);
    cache->account.is_lasting = true;
    cache->reclaimer = (Reclaimer){.reclaim = reclaim, .context = cache};
    pool_add_reclaimer(pool, &cache->reclaimer);
    *out = cache;
    return true;
}

void cache_destroy(ColumnCache *cache) {
    cache_drop_since(cache, 0);
    pool_remove_reclaimer(cache->account.pool, &cache->reclaimer);
    for (Stripe *stripe = cache->stripes; stripe < cache->stripes + STRIPE_COUNT; stripe++) {
        assert(stripe->entry_count == 0);
        pthread_cond_destroy(&stripe->load_ended);
        pthread_mutex_destroy(&stripe->lock);
    }
    pthread_mutex_destroy(&cache->eviction_lock);
    pthread_mutex_destroy(&cache->visits_lock);
    munmap(cache, sizeof *cache);
}

uint64_t cache_drop_since(ColumnCache *cache, uint64_t loads) {
    uint64_t count = 0;
    pthread_mutex_lock(&cache->eviction_lock);
    for (Stripe *stripe = cache->stripes; stripe < cache->stripes + STRIPE_COUNT; stripe++) {
        pthread_mutex_lock(&stripe->lock);
        for (CacheEntry *entry = stripe->oldest, *next; entry; entry = next) {
            next = entry->newer;
            if (entry->earlier_loads < loads) continue;
            dequeue(entry);
            remove_entry(entry);
            count++;
        }
        pthread_mutex_unlock(&stripe->lock);
    }
    pthread_mutex_unlock(&cache->eviction_lock);
    return count;
}

CacheStats cache_stats(ColumnCache *cache) {
    return (CacheStats){.bytes = cache->account.used_bytes,
                        .entries = cache->entry_count,
                        .loads = cache->load_count};
}

size_t cache_pinned_bytes(ColumnCache *cache) {
    size_t used_bytes = cache->account.used_bytes, idle_bytes = cache->idle_bytes;
    return less_or_zero(used_bytes, idle_bytes);
}

// Locks the key's stripe, and gives its entry if that is loaded.
static CacheEntry *lock_and_find(ColumnCache *cache, const ChunkKey *key, Stripe **stripe) {
    uint64_t hash = hash_key(key);
    *stripe = stripe_of(cache, hash);
    pthread_mutex_lock(&(*stripe)->lock);
    CacheEntry *entry = *find_link(*stripe, key, hash);
    return entry && entry->loaded ? entry : NULL;
}

bool cache_contains(ColumnCache *cache, const ChunkKey *key) {
    Stripe *stripe;
    bool loaded = lock_and_find(cache, key, &stripe) != NULL;
    pthread_mutex_unlock(&stripe->lock);
    return loaded;
}

bool cache_is_first_visit(ColumnCache *cache, const ChunkKey *key, uint32_t scan) {
    uint64_t hash = hash_key(key);
    pthread_mutex_lock(&cache->visits_lock);
    bool is_first = visits_is_first(&cache->visits, hash, scan);
    pthread_mutex_unlock(&cache->visits_lock);
    return is_first;
}

static bool has_had_visit(ColumnCache *cache, const ChunkKey *key) {
    uint64_t hash = hash_key(key);
    pthread_mutex_lock(&cache->visits_lock);
    bool is_known = visits_contain(&cache->visits, hash);
    pthread_mutex_unlock(&cache->visits_lock);
    return is_known;
}

void cache_forget_visits(ColumnCache *cache) {
    pthread_mutex_lock(&cache->visits_lock);
    memset(&cache->visits, 0, sizeof cache->visits);
    pthread_mutex_unlock(&cache->visits_lock);
}

static void add_pin(CacheEntry *entry) {
    if (entry->pins++ == 0) dequeue(entry);
    entry->credits = MIN(entry->credits + 1, MAX_CREDITS);
}

CacheEntry *cache_try_pin(ColumnCache *cache, const ChunkKey *key) {
    Stripe *stripe;
    CacheEntry *entry = lock_and_find(cache, key, &stripe);
    if (entry) add_pin(entry);
    pthread_mutex_unlock(&stripe->lock);
    return entry;
}

void cache_unpin(CacheEntry *entry) {
    Stripe *stripe = entry->stripe;
    pthread_mutex_lock(&stripe->lock);
    if (--entry->pins == 0) {
        if (entry->is_discarded)
            remove_entry(entry);
        else
            enqueue(entry);
    }
    pthread_mutex_unlock(&stripe->lock);
}

void cache_discard(ColumnCache *cache, const ChunkKey *key) {
    CacheEntry *entry = cache_try_pin(cache, key);
    if (!entry) return;
    pthread_mutex_lock(&entry->stripe->lock);
    entry->is_discarded = true;
    pthread_mutex_unlock(&entry->stripe->lock);
    cache_unpin(entry);
}

// Returns the loaded entry that has the candidate's key, pinned; or the candidate, now in the
// table for the caller to load; or NULL if cancelled. A load keeps its thread until it ends, so a
// wait for one cannot deadlock.
static CacheEntry *claim(CacheEntry *candidate, const atomic_bool *cancelled, Error *err) {
    Stripe *stripe = candidate->stripe;
    for (;;) {
        CacheEntry **link = link_for(candidate);
        if (!*link) {
            stripe->entry_count++;
            stripe->cache->entry_count++;
            if (has_had_visit(stripe->cache, &candidate->key)) candidate->credits = MAX_CREDITS;
            candidate->earlier_loads = stripe->cache->load_count++;
            *link = candidate;
            return candidate;
        }
        if ((*link)->loaded) {
            add_pin(*link);
            return *link;
        }
        if (!cancel_check(cancelled, err)) return NULL;
        // Nobody signals a cancellation, so the wait is short.
        struct timespec until = clock_after_ms(CANCEL_POLL_MS);
        pthread_cond_clockwait(&stripe->load_ended, &stripe->lock, CLOCK_MONOTONIC, &until);
    }
}

static bool load_entry(CacheEntry *entry, CacheLoader *load, void *context, Error *err) {
    Stripe *stripe = entry->stripe;
    bool loaded = load(context, &entry->arena, &entry->contents, err);
    pthread_mutex_lock(&stripe->lock);
    entry->loaded = loaded;
    if (!loaded) remove_entry(entry);
    size_t bucket_count = stripe->bucket_count;
    bool crowded = loaded && stripe->entry_count > bucket_count;
    pthread_cond_broadcast(&stripe->load_ended);
    pthread_mutex_unlock(&stripe->lock);
    if (crowded)
        grow_buckets(stripe, MAX(bucket_count * 2, POOL_PAGE_BYTES / sizeof(CacheEntry *)));
    return loaded;
}

bool cache_pin(ColumnCache *cache, const ChunkKey *key, CacheLoader *load, void *context,
               const atomic_bool *cancelled, CacheEntry **out, Error *err) {
    *out = cache_try_pin(cache, key);
    if (*out) return true;

    Stripe *stripe = stripe_of(cache, hash_key(key));
    CacheEntry *candidate = entry_new(stripe, key, err);
    TRY(candidate);
    pthread_mutex_lock(&stripe->lock);
    CacheEntry *entry = claim(candidate, cancelled, err);
    pthread_mutex_unlock(&stripe->lock);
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
    pthread_mutex_lock(&entry->stripe->lock);
    entry->label = label;
    pthread_mutex_unlock(&entry->stripe->lock);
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

// Nothing can be allocated under a lock, so a listing is written into room that is ready. What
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
    for (Stripe *stripe = cache->stripes; stripe < cache->stripes + STRIPE_COUNT; stripe++) {
        pthread_mutex_lock(&stripe->lock);
        for (size_t i = 0; i < stripe->bucket_count; i++)
            for (const CacheEntry *entry = stripe->buckets[i]; entry; entry = entry->next_in_bucket)
                if (entry->loaded) list_entry(listing, entry);
        pthread_mutex_unlock(&stripe->lock);
    }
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
