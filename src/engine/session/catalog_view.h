// Answers what a statement's functions ask through expr/session/catalog_view.h.
// Ownership: the statement's arena. Threads: as there.
#pragma once

#include "catalog/inventory/inventory.h"
#include "catalog/inventory/procedures.h"
#include "engine/statement.h"
#include "expr/session/catalog_view.h"

// The context of the view. A list is there once its kind has been expected.
typedef struct KnownObjects {
    const CatalogSession *session;
    Arena *arena;
    const ListedObjects *listed;
    Procedures procedures;
} KnownObjects;

// ---- catalog_view.c

MUST_USE bool statement_offer_catalog(Statement *statement, Error *err);

// ---- object_names.c

// The view's `identify`.
MUST_USE bool object_identify(const void *context, SystemType kind, Reg *reg, Arena *arena,
                              Error *err);

// NULL if there is none.
const User *user_with_oid(const Users *users, uint32_t oid);
