// json_to_record and its kin, whose columns are given by the query: AS t(a integer, b text).
#pragma once

#include "expr/build/build.h"

bool json_record_function_exists(const char *name);

// A call of such a function, which gives a list of `record`s, one for each row. NULL on failure.
MUST_USE const Expr *build_json_records(const ExprBuilder *builder, const char *name,
                                        const Expr *const *args, uint32_t count, Type record);
