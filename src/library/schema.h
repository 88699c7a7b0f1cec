// Fields to and from the ArrowSchema of Arrow's C data interface. A row is a struct of columns.
// Threads: any.
#pragma once

#include <tarn.h>

#include "vector/arrow/arrow.h"

typedef struct ArrowSchema ArrowSchema;
typedef struct ArrowArrayStream ArrowArrayStream;

// The field of a result's rows, which borrows nothing. What Arrow has no type for becomes text.
MUST_USE bool schema_field_of_columns(const Field *columns, uint32_t count, Arena *arena,
                                      ArrowField *out, Error *err);

// The caller releases `out`, which borrows nothing. The field has no dictionaries.
MUST_USE bool schema_export(const ArrowField *field, ArrowSchema *out, Error *err);

// Reads the schema of rows, with the columns' SQL types. `out` borrows nothing.
MUST_USE bool schema_import(const ArrowSchema *schema, Arena *arena, ArrowField *out,
                            uint32_t *dictionary_count, Error *err);
