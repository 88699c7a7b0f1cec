// Names that travel as values, as in quote_ident and 'schema.table'::regclass.
#pragma once

#include "base/buffer.h"
#include "sql/ast.h"
#include "vector/text/text_cursor.h"

// Appends the text between two of `quote`, with any that it holds doubled.
void sql_quote(TextCursor text, char quote, Buffer *out);

// Appends the name as SQL, in double quotes.
void sql_quote_name(const char *name, Buffer *out);
// The same, with the quotes only if it needs them.
void identifier_write(TextCursor name, Buffer *out);

// Reads names with dots between them, for as long as they follow. A name without quotes is a run of
// the characters for which `is_part` holds. `out` is left empty if one is missing or unfinished.
MUST_USE bool identifier_split(TextCursor *text, bool (*is_part)(char), Arena *arena,
                               AstNameList *out, Error *err);
