// A table that stores a struct's fields apart may offer each as a field column: a column that SQL
// does not see (it is marked as a twin), whose values are those of `column.field`. A query that
// names only some fields then reads only those. A field column that is a struct may have its own.
#pragma once

#include "table/table.h"

#define FIELD_PREFIX "\x02"

static inline bool column_is_field(const TableColumn *column) {
    return column->is_twin && column->name[0] == FIELD_PREFIX[0];
}

// The lengths keep any two paths apart.
MUST_USE static inline const char *field_column_name(const TableColumn *column, const char *field,
                                                     Arena *arena, Error *err) {
    if (column_is_field(column))
        return arena_format(arena, err, "%s%zu:%s", column->name, strlen(field), field);
    return arena_format(arena, err, FIELD_PREFIX "%zu:%s%zu:%s", strlen(column->name), column->name,
                        strlen(field), field);
}
