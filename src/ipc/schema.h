// An IPC schema, to and from the fields that it describes.
// Ownership: `arena`. A schema does not borrow the metadata that it was read from.
#pragma once

#include "base/array.h"
#include "ipc/flatbuffer.h"
#include "vector/arrow/arrow.h"

typedef struct IpcDictionary {
    int64_t id;
    const ArrowField *field; // That uses it.
    uint32_t column;         // That holds the field.
} IpcDictionary;

typedef struct IpcSchema {
    ArrowField *fields; // Without their SQL types, but of a sound shape.
    uint32_t field_count;
    // One for each field that holds codes, by ArrowField.dictionary. Several may share an id.
    ARRAY(IpcDictionary) dictionaries;
    bool has_nested_dictionaries; // The values of one hold codes of another.
    bool is_divisible;            // Some rows of a batch can be read without the others.
} IpcSchema;

MUST_USE bool ipc_schema_read(FlatTable table, Arena *arena, IpcSchema *out, Error *err);

// For any fields but unions. A dictionary's id is its ArrowField.dictionary.
void ipc_schema_write(const ArrowField *fields, uint32_t count, size_t link, Buffer *out);
