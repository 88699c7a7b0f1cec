// The last step of a cast to regclass or one of its kin, which asks the catalog for the OID of a
// name or the name of an OID.
#pragma once

#include "expr/build/build.h"

typedef enum IfUnknown { UNKNOWN_FAILS, UNKNOWN_GIVES_NULL } IfUnknown;

// Completes the reg* values in `arg`, at any depth, and a constant at once. Returns `arg` itself if
// it is NULL or its type holds none.
MUST_USE const Expr *build_identified(const ExprBuilder *builder, const Expr *arg,
                                      IfUnknown if_unknown);
