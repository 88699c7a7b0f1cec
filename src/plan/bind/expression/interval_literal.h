// Interval literals with fields, such as INTERVAL '90' DAY. The fields say what a number without a
// unit counts, and anything finer than the last of them is cut off.
#pragma once

#include "sql/ast.h"
#include "vector/text/text_style.h"
#include "vector/value.h"

MUST_USE bool interval_literal_parse(const char *text, const AstType *type, const TextStyle *style,
                                     Arena *arena, Interval *out, Error *err);
