// Sees through a conversion of one column, such as `epoch_ms(seconds * 1000)`, to the column and so
// to its statistics. No function has to declare that it keeps order: what is claimed here is proved
// by the conversion's bounds over stretches of the column's range.
#pragma once

#include "expr/build/build.h"

// It never fails, and is NULL just where the column is.
typedef struct Conversion {
    const Expr *column;
    const Expr *formula; // Reads the column under the id 0.
    Bounds domain;       // The column's.
} Conversion;

// Leaves `out->column` NULL unless `expr` is a conversion. A bare column is not one.
MUST_USE bool conversion_find(const Expr *expr, const ColumnInfo *columns, Arena *arena,
                              Conversion *out, Error *err);

// Bounds on what the values from `low` to `high` become.
Bounds conversion_image(const Conversion *conversion, Int128 low, Int128 high);

// Says `conversion op constant` as a condition on the column, or sets `*out` to NULL.
MUST_USE bool conversion_invert(const ExprBuilder *builder, const Conversion *conversion,
                                CompareOp op, const Value *constant, const Expr **out);

// Does that wherever it can within a condition, to IN lists too.
MUST_USE bool invert_comparisons(const ExprBuilder *builder, const ColumnInfo *columns,
                                 const Expr **condition);
