// An Iceberg REST catalog, as its OpenAPI specification describes it. Its namespaces are schemas.
#pragma once

#include "catalog/foreign/keeper.h"
#include "catalog/foreign/rest_options.h"

// Sends no request yet. `options` are borrowed.
MUST_USE bool rest_keeper_new(const RestOptions *options, Arena *arena, Keeper **out, Error *err);
