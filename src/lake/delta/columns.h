// Reads a table's columns from the JSON in which Spark writes a schema. No column is taken to be
// without NULLs, whatever it declares: Pivot's tables break that promise.
#pragma once

#include "lake/document.h"
#include "lake/listed/listing.h"

// How data files know a field: by its name, by a physical name, or by an id.
typedef enum ColumnMapping { MAPPING_NONE, MAPPING_BY_NAME, MAPPING_BY_ID } ColumnMapping;

typedef ARRAY(ListedColumn) ListedColumns;

// The columns lie in the document's arena, and borrow nothing from `schema`.
MUST_USE bool delta_read_columns(const Document *document, const Node *schema,
                                 ColumnMapping mapping, ListedColumns *out);
