// Reads the small documents of cloud services: replies in XML and JSON, and files of settings. No
// error quotes one, since they hold secrets.
// Ownership: results belong to the arena given. Threads: any.
#pragma once

#include "base/array.h"

typedef struct FlatField {
    const char *parent; // The element or section that it lies in. Empty if there is none.
    const char *name;
    char *text;
} FlatField;

typedef ARRAY(FlatField) FlatDocument;

// Every element, as it ends: so one with children follows them, and has no text.
MUST_USE bool flat_document_read_xml(const char *data, size_t bytes, Arena *arena,
                                     FlatDocument *out, Error *err);

// The strings and numbers that are members of the outermost object.
MUST_USE bool flat_document_read_json(const char *data, size_t bytes, Arena *arena,
                                      FlatDocument *out, Error *err);

// The lines `name = text` of AWS's files. An indented one belongs to a nested setting, and is left
// out.
MUST_USE bool flat_document_read_ini(const char *text, Arena *arena, FlatDocument *out, Error *err);

// The last with that name, or NULL if there is none or it is empty.
const char *flat_document_find(FlatDocument document, const char *parent, const char *name);

// Seconds since 1970 for a time such as 2025-03-01T12:00:00.000Z, or 0. The text may be NULL.
int64_t flat_document_time(const char *text);
