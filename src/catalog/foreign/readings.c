#include "catalog/foreign/readings.h"

#include "base/clock.h"
#include "base/hash.h"
#include "catalog/datastore.h"
#include "table/cache.h"

enum { KEY_KEPT_LISTING = 0x4B4C5354, KEY_KEPT_TABLE = 0x4B54424C };
enum { PIN_CHAINS = 64 };

// An answer that the transaction holds. Its entry lies in another such answer, so has one address.
typedef struct Pin {
    struct Pin *next;
    const KeptEntry *entry;
    const void *answer;
    const Error *failure; // Instead of an answer.
    bool has_warned;
} Pin;

struct Readings {
    Readings *next;
    const Datastore *datastore;
    pthread_mutex_t lock; // Guards the rest.
    Arena arena;
    Pin *pins[PIN_CHAINS];
};

// ---- Lifetime

bool readings_open(AllReadings *all, const Datastore *datastore, Account *account, Readings **out,
                   Error *err) {
    for (*out = all->open; *out; *out = (*out)->next)
        if ((*out)->datastore == datastore) return true;
    Arena arena;
    arena_init(&arena, account);
    TRY(*out = arena_alloc(&arena, sizeof **out, err));
    **out = (Readings){all->open, datastore, PTHREAD_MUTEX_INITIALIZER, arena};
    all->open = *out;
    return true;
}

void readings_end(AllReadings *all) {
    while (all->open) {
        Readings *readings = all->open;
        all->open = readings->next;
        readings->next = all->ended;
        all->ended = readings;
    }
}

void readings_free_ended(AllReadings *all) {
    while (all->ended) {
        Arena arena = all->ended->arena; // The readings lie within it.
        all->ended = all->ended->next;
        arena_release(&arena);
    }
}

const Keeper *readings_keeper(const Readings *readings) {
    return readings->datastore->keeper;
}

// ---- Asking the keeper

typedef struct Question {
    const Datastore *datastore;
    const CatalogSession *session;
    const KeptEntry *entry;
    bool is_about_table;
    bool was_asked;
} Question;

static bool ask_with(const Question *question, Arena *scratch, Arena *arena, const void **out,
                     Error *err) {
    Keeper *keeper = question->datastore->keeper;
    const IoContext *io = question->session->io;
    if (question->is_about_table) {
        KeptTable *table = arena_alloc(arena, sizeof *table, err);
        *out = table;
        return table &&
               keeper->ops->find_table(keeper, io, question->entry, scratch, arena, table, err);
    }
    KeptListing *listing = arena_alloc(arena, sizeof *listing, err);
    *out = listing;
    return listing && keeper->ops->list(keeper, io, question->entry, scratch, arena, listing, err);
}

static bool ask(void *context, Arena *arena, const void **out, Error *err) {
    Question *question = context;
    question->was_asked = true;
    Arena scratch;
    arena_init(&scratch, arena->account);
    bool is_answered = ask_with(question, &scratch, arena, out, err);
    arena_release(&scratch);
    if (!is_answered && !error_ends_statement(err))
        error_context(err, "datastore \"%s\"", question->datastore->name);
    return is_answered;
}

// Time is cut into refresh intervals, and each has its own answers.
static ChunkKey key_of(const Question *question, uint64_t interval) {
    const char *key = question->entry ? question->entry->key : "";
    size_t length = strlen(key);
    return (ChunkKey){{question->is_about_table ? KEY_KEPT_TABLE : KEY_KEPT_LISTING,
                       (uintptr_t)question->datastore, interval, question->entry != NULL,
                       hash_bytes(key, length, hash_process_seed),
                       hash_bytes(key, length, hash_word(hash_process_seed))}};
}

static bool is_stale(const Question *question, const void *answer) {
    return question->is_about_table && !question->was_asked &&
           clock_unix_ms() >= ((const KeptTable *)answer)->good_until_ms;
}

static bool fetch(Question *question, Arena *holder, const void **out, Error *err) {
    const CatalogSession *session = question->session;
    bool is_cheap = !question->is_about_table && question->datastore->keeper->lists_cheaply;
    if (!session->cache || is_cheap) return ask(question, holder, out, err);

    uint64_t interval = clock_now_ms() / refresh_interval_ms(&question->datastore->options);
    ChunkKey key = key_of(question, interval), last = key_of(question, interval - 1);
    CacheEntry *entry;
    cache_discard(session->cache, &last);
    TRY(cache_pin(session->cache, &key, ask, question, session->workers.cancelled, &entry, err));
    *out = cache_entry_contents(entry);
    if (!is_stale(question, *out)) return cache_unpin_with(holder, entry, err);
    cache_unpin(entry);
    cache_discard(session->cache, &key);
    return ask(question, holder, out, err);
}

// ---- Holding on to answers. The first two need the lock.

static Pin **find_link(Readings *readings, const KeptEntry *entry) {
    Pin **link = &readings->pins[(hash_word((uintptr_t)entry) >> 32) % PIN_CHAINS];
    while (*link && (*link)->entry != entry)
        link = &(*link)->next;
    return link;
}

static bool find_or_add_pin(Readings *readings, Question *question, Pin **out, Error *err) {
    Arena *arena = &readings->arena;
    Pin **link = find_link(readings, question->entry);
    if (!*link) {
        Pin pin = {.entry = question->entry};
        if (!fetch(question, arena, &pin.answer, err)) {
            TRY(!question->is_about_table && !error_ends_statement(err));
            TRY(pin.failure = arena_copy(arena, err, sizeof *err, err));
        }
        TRY(*link = arena_copy(arena, &pin, sizeof pin, err));
    }
    *out = *link;
    return true;
}

static bool pin_answer(Readings *readings, Question question, Pin **out, Error *err) {
    question.datastore = readings->datastore;
    pthread_mutex_lock(&readings->lock);
    bool is_pinned = find_or_add_pin(readings, &question, out, err);
    pthread_mutex_unlock(&readings->lock);
    return is_pinned;
}

bool readings_list(Readings *readings, const CatalogSession *session, const KeptEntry *schema,
                   const KeptListing **out, Error *err) {
    if (schema && schema->contents) {
        *out = schema->contents;
        return true;
    }
    Pin *pin;
    TRY(pin_answer(readings, (Question){.session = session, .entry = schema}, &pin, err));
    if (pin->failure) *err = *pin->failure;
    *out = pin->answer;
    return !pin->failure;
}

// The connection's own thread takes the inventory first, so no worker sends a warning.
bool warn_of_unlisted(const CatalogSession *session, Error *err) {
    Error warning = *err;
    memcpy(warning.sqlstate, SQLSTATE_WARNING, sizeof warning.sqlstate);
    error_context(&warning, "some tables are not listed");
    return notifier_send(session->notifier, &warning, err);
}

bool readings_survey(Readings *readings, const CatalogSession *session, const KeptEntry *schema,
                     const KeptListing **out, Error *err) {
    static const KeptListing nothing = {0};
    if (readings_list(readings, session, schema, out, err)) return true;
    TRY(!error_ends_statement(err));
    *out = &nothing;
    pthread_mutex_lock(&readings->lock);
    Pin *pin = *find_link(readings, schema);
    bool has_warned = !pin || pin->has_warned;
    if (pin) pin->has_warned = true;
    pthread_mutex_unlock(&readings->lock);
    return has_warned || warn_of_unlisted(session, err);
}

bool readings_pin_table(Readings *readings, const CatalogSession *session, const KeptEntry *table,
                        Error *err) {
    Question question = {.session = session, .entry = table, .is_about_table = true};
    return pin_answer(readings, question, &(Pin *){0}, err);
}

bool readings_table(Readings *readings, const CatalogSession *session, const KeptEntry *table,
                    Arena *holder, const KeptTable **out, Error *err) {
    pthread_mutex_lock(&readings->lock);
    const Pin *pin = *find_link(readings, table);
    pthread_mutex_unlock(&readings->lock);
    const void *answer = pin ? pin->answer : NULL;
    Question question = {readings->datastore, session, table, .is_about_table = true};
    if (!pin) TRY(fetch(&question, holder, &answer, err));
    *out = answer;
    return true;
}
