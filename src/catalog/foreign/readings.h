// What one transaction has learnt from a datastore's keeper. An answer is shared between
// transactions, through the column cache, for at most the refresh interval. A transaction then
// holds on to it, and so sees one state of each schema and table.
// Ownership: the transactions; answers last as long as they and the statement do. Threads: any,
// once opened on the connection's own.
#pragma once

#include "catalog/catalog.h"
#include "catalog/foreign/keeper.h"

typedef struct Readings Readings;

// One connection's. Zeroed, it has none.
typedef struct AllReadings {
    Readings *open, *ended; // Lists.
} AllReadings;

struct Datastore;

// Asks the keeper nothing yet.
MUST_USE bool readings_open(AllReadings *all, const struct Datastore *datastore, Account *account,
                            Readings **out, Error *err);
void readings_end(AllReadings *all);
void readings_free_ended(AllReadings *all);

const Keeper *readings_keeper(const Readings *readings);

// `schema` is NULL for the datastore itself. A keeper that has failed is not asked again.
MUST_USE bool readings_list(Readings *readings, const CatalogSession *session,
                            const KeptEntry *schema, const KeptListing **out, Error *err);

// The same, for a list of all that there is: what cannot be listed is empty, after one warning.
MUST_USE bool readings_survey(Readings *readings, const CatalogSession *session,
                              const KeptEntry *schema, const KeptListing **out, Error *err);

// Sends that warning, with `err` as its reason.
MUST_USE bool warn_of_unlisted(const CatalogSession *session, Error *err);

// Fixes the table's state for the rest of the transaction.
MUST_USE bool readings_pin_table(Readings *readings, const CatalogSession *session,
                                 const KeptEntry *table, Error *err);

// Gives that state, or if there is none, the present one for as long as `holder` lasts. So a look
// at every table's columns does not keep all their metadata in memory.
MUST_USE bool readings_table(Readings *readings, const CatalogSession *session,
                             const KeptEntry *table, Arena *holder, const KeptTable **out,
                             Error *err);

// Whether the error is the statement's own, and says nothing of the keeper.
static inline bool error_ends_statement(const Error *err) {
    return error_is(err, SQLSTATE_QUERY_CANCELED) || error_is(err, SQLSTATE_OUT_OF_MEMORY);
}
