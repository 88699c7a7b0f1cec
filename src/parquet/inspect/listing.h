// What the inspecting functions share: each lists rows from a footer, one cell after another.
#pragma once

#include "base/buffer.h"
#include "parquet/element.h"
#include "parquet/footer.h"
#include "table/file_reader.h"

typedef struct InspectedFile {
    const File *file;
    const Footer *footer;
    const SchemaElement *elements;
    const ParquetColumn **columns; // For each element, what it is read as. May be NULL.
    const ParquetColumn **leaves;  // For each leaf, likewise.
    const char **leaf_paths;
} InspectedFile;

// As with a Buffer, a lack of memory shows at the end.
typedef struct ListedRow {
    Value *next; // The cells start as NULLs.
    Arena *arena;
    Error *err;
    bool failed;
} ListedRow;

typedef struct Listing {
    const FileReader *reader;
    const TableColumn *columns; // The first is the file's name, which `fill` does not add.
    uint32_t column_count;
    uint64_t (*row_count)(const InspectedFile *file);
    void (*fill)(const InspectedFile *file, uint64_t row, ListedRow *out);
} Listing;

MUST_USE bool listing_open(const Listing *listing, const ReadRequest *request, Arena *arena,
                           FileSource *out, Error *err);

// Each of these adds the next cell. It is NULL if the text or the bytes are, or unless
// `is_present`.
void row_add_integer(ListedRow *row, int64_t number, bool is_present);
void row_add_text(ListedRow *row, const char *text);
void row_add_buffer(ListedRow *row, const Buffer *text, bool is_present);

// In a text column, bytes that are not text are written as a bytea's are.
void row_add_bytes(ListedRow *row, Bytes bytes);
void row_add_foreign_text(ListedRow *row, const char *text);

// Adds the name of a member of one of the specification's enums, or its number if it has none. A
// negative one is NULL.
void row_add_name(ListedRow *row, int32_t number, const char *const *names, size_t name_count);
void row_add_physical_type(ListedRow *row, int32_t physical);
