// Where a result's column comes from, as pg_class and pg_attribute number things.
#pragma once

#include <stdint.h>

// Both are 0 unless the result is a relation's column, unchanged.
typedef struct ColumnSource {
    uint32_t relation_oid;
    int16_t column_number;
} ColumnSource;
