// Copies one snapshot of a datastore's schemas, tables and views, while others go on using it. The
// copy is a datastore itself, with the tables' history.
#pragma once

#include "catalog/transaction/transaction.h"

// `destination` is a folder that is empty or missing. The copy is durable on return.
MUST_USE bool catalog_back_up(CatalogLog *log, const char *destination, Arena *arena, Error *err);
