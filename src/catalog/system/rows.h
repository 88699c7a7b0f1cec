// Gathers a system table's rows for one scan, and only the columns that it reads.
#pragma once

#include "catalog/system/system.h"

typedef struct SystemLayout {
    const TableColumn *columns;
    const Value *defaults;
    uint32_t count;
} SystemLayout;

MUST_USE bool system_rows_new(SystemLayout layout, const ScanRequest *request, Arena *arena,
                              SystemRows **out, Error *err);

// The table has the request's columns, in that order.
MUST_USE bool system_rows_finish(SystemRows *rows, const char *label, const Table **out,
                                 Error *err);

MUST_USE bool system_layout(const Catalog *catalog, const SystemTable *table, Arena *arena,
                            SystemLayout *out, Error *err);

// Gives a cell its column's type.
MUST_USE bool system_cell_convert(Value cell, Type type, Arena *arena, Value *out, Error *err);
