// Turns the storage settings and credentials that come with a REST catalog's table into secrets
// for that table.
#pragma once

#include "catalog/foreign/keeper.h"
#include "catalog/foreign/rest_client.h"

// `reply` is a LoadTableResult. `table` has its folder, and gets `secrets` and `good_until_ms`.
MUST_USE bool rest_read_storage(const Document *document, const RestSetup *setup, const Node *reply,
                                KeptTable *table);
