#include "catalog/transaction/transactions.h"

#include "base/clock.h"
#include "catalog/foreign/readings.h"
#include "catalog/log/bucket.h"
#include "catalog/log/horizon.h"
#include "catalog/transaction/pending.h"
#include "io/system.h"

struct Transactions {
    Account *account;
    const IoContext *io;
    bool wants_newest, is_read_only;
    Transaction *open, *ended; // Lists.
    AllReadings readings;
    Transaction *writer; // The open one that has changed something, or NULL.
};

static void close_all(void *context) {
    transactions_roll_back(context);
    transactions_free_ended(context);
}

bool transactions_new(const IoContext *io, Arena *arena, Transactions **out, Error *err) {
    TRY(*out = arena_alloc(arena, sizeof **out, err));
    **out = (Transactions){.account = arena->account, .io = io};
    return arena_defer(arena, close_all, *out, err);
}

void transactions_forbid_changes(Transactions *transactions) {
    transactions->is_read_only = true;
}

bool transactions_check_may_change(const Transactions *transactions, Error *err) {
    return !transactions->is_read_only ||
           FAIL(err, SQLSTATE_READ_ONLY_TRANSACTION,
                "cannot change a datastore that was opened read-only");
}

// ---- Beginning

static void free_transaction(Transaction *transaction) {
    claims_close(&transaction->claims);
    snapshot_release(transaction->snapshot);
    Arena arena = transaction->arena; // The transaction lies within it.
    arena_release(&arena);
}

void transactions_want_newest(Transactions *transactions) {
    transactions->wants_newest = true;
}

static bool take_snapshot(Transaction *transaction, Error *err) {
    CatalogLog *log = transaction->log;
    uint64_t max_age_ms = transaction->owner->wants_newest ? 0 : refresh_interval_ms(&log->options);
    TRY(log_refresh(log, transaction->io, max_age_ms, err));
    TRY(claims_open(&log->claim_place, &transaction->claims, err));
    if (transaction->claims.place)
        TRY(log_pin_latest(log, &transaction->claims, -1, &transaction->snapshot, err));
    transaction->objects = transaction->snapshot->objects;
    return true;
}

bool transaction_of(Transactions *transactions, CatalogLog *log, Transaction **out, Error *err) {
    for (*out = transactions->open; *out; *out = (*out)->next)
        if ((*out)->log == log) return true;
    Arena arena;
    arena_init(&arena, transactions->account);
    Transaction *transaction = arena_alloc(&arena, sizeof *transaction, err);
    TRY(transaction);
    *transaction = (Transaction){.arena = arena,
                                 .owner = transactions,
                                 .next = transactions->open,
                                 .log = log,
                                 .io = transactions->io,
                                 .began_ms = clock_now_ms(),
                                 .snapshot = snapshot_initial()};
    if (!take_snapshot(transaction, err)) {
        free_transaction(transaction);
        return false;
    }
    *out = transactions->open = transaction;
    return true;
}

bool transactions_readings(Transactions *transactions, const struct Datastore *datastore,
                           Readings **out, Error *err) {
    return readings_open(&transactions->readings, datastore, transactions->account, out, err);
}

bool random_id(int64_t *out, Error *err) {
    uint64_t word;
    TRY(random_fill(&word, sizeof word, err));
    *out = (int64_t)(word % (uint64_t)(FIRST_WRITER - 2)) + 2;
    return true;
}

static bool open_for_writing(Transaction *transaction, Error *err) {
    CatalogLog *log = transaction->log;
    if (transaction->snapshot->number == 0) TRY(log_make_folders(log, &transaction->arena, err));
    if (!transaction->claims.place) TRY(claims_open(&log->claim_place, &transaction->claims, err));
    return claims_hold(&transaction->claims, transaction->snapshot->number, err);
}

bool transaction_start_writing(Transaction *transaction, Error *err) {
    Transactions *owner = transaction->owner;
    if (owner->writer == transaction) return true;
    TRY(transactions_check_may_change(owner, err));
    if (owner->writer) {
        error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED,
                  "a transaction cannot change more than one datastore");
        error_hint(err, "Commit the changes to one before changing the next.");
        return false;
    }
    Arena *arena = &transaction->arena;
    Writer writer = {.start = transaction->log->is_in_bucket ? transaction->snapshot->number : 0};
    TRY(open_for_writing(transaction, err) && random_id(&writer.id, err));
    transaction->writer_id = writer.id += FIRST_WRITER;
    TRY(claims_hold(&transaction->claims, writer.id, err));
    StoredObjects objects;
    TRY(objects_apply(transaction->objects, &(LogEntry){0}, arena, &objects, err));
    TRY(staging_new(transaction->io, writer, transaction->log->syncs, arena, &transaction->staging,
                    err));
    transaction->objects = objects;
    owner->writer = transaction;
    return true;
}

// ---- Savepoints

ChangeMark transactions_mark(const Transactions *transactions) {
    const Transaction *writer = transactions->writer;
    if (!writer) return (ChangeMark){0};
    return (ChangeMark){writer->undos.count, staging_mark(writer->staging)};
}

void transactions_undo(Transactions *transactions, ChangeMark mark) {
    Transaction *writer = transactions->writer;
    if (!writer) return;
    staging_undo(writer->staging, mark.staged_files);
    while (writer->undos.count > mark.object_changes) {
        Undo undo = writer->undos.items[--writer->undos.count];
        Error unused;
        bool had_room =
            objects_set(&writer->objects, undo.id, undo.before, &writer->arena, &unused);
        assert(had_room); // The list has been this long before.
        UNUSED(had_room);
    }
}

// ---- Ending

void transactions_roll_back(Transactions *transactions) {
    if (transactions->writer) staging_undo(transactions->writer->staging, 0);
    transactions->writer = NULL;
    transactions->wants_newest = false;
    readings_end(&transactions->readings);
    while (transactions->open) {
        Transaction *transaction = transactions->open;
        claims_close(&transaction->claims);
        transactions->open = transaction->next;
        transaction->next = transactions->ended;
        transactions->ended = transaction;
    }
}

void transactions_explain_failure(Transactions *transactions, Error *err) {
    for (Transaction *open = transactions->open; open; open = open->next)
        horizon_explain_failure(open, err);
}

bool transactions_commit(Transactions *transactions, Error *err) {
    Transaction *writer = transactions->writer;
    bool ok = !writer || writer->undos.count == 0 || transaction_commit(writer, err);
    if (!ok) horizon_explain_failure(writer, err);
    transactions_roll_back(transactions); // What was committed is no longer theirs to undo.
    return ok;
}

void transactions_free_ended(Transactions *transactions) {
    readings_free_ended(&transactions->readings);
    while (transactions->ended) {
        Transaction *transaction = transactions->ended;
        transactions->ended = transaction->next;
        free_transaction(transaction);
    }
}
