// Where a result's column comes from, as pg_class and pg_attribute number things.
#pragma once

#include <stdint.h>

// Both are 0 unless the result is a relation's column, unchanged.
typedef struct ColumnSource {
    uint32_t relation_oid;
    int16_t column_number;
} ColumnSource;

// A relation's OID may be 0, and a file may have more columns than PostgreSQL can number.
static inline ColumnSource column_source(uint32_t relation_oid, int32_t column_number) {
    if (relation_oid == 0 || column_number > INT16_MAX) return (ColumnSource){0};
    return (ColumnSource){relation_oid, (int16_t)column_number};
}
