// Reads the text that lists a system table's columns.
#include "catalog/datastore.h"
#include "catalog/system_rows.h"

// The length of the first entry, which ends at a comma outside parentheses.
static size_t entry_length(const char *text) {
    size_t length = 0;
    for (int depth = 0; text[length] && (depth > 0 || text[length] != ','); length++)
        depth += (text[length] == '(') - (text[length] == ')');
    return length;
}

// Ends `text` at the separator, and gives what follows it, or NULL if there is none.
static char *split(char *text, const char *separator) {
    char *found = strstr(text, separator);
    if (!found) return NULL;
    *found = '\0';
    return found + strlen(separator);
}

static bool read_column(const Catalog *catalog, char *entry, Arena *arena, TableColumn *column,
                        Value *fallback, Error *err) {
    const char *default_text = split(entry, " = ");
    const char *type_text = split(entry, " ");
    assert(type_text);
    *column = (TableColumn){.name = entry};
    TRY(catalog_read_type(catalog, type_text, arena, &column->type, err));
    return system_cell_convert(system_text(default_text), column->type, arena, fallback, err);
}

bool system_layout(const Catalog *catalog, const SystemTable *table, Arena *arena,
                   SystemLayout *out, Error *err) {
    *out = (SystemLayout){.columns = table->columns, .count = table->column_count};
    if (!table->layout) return true;
    ARRAY(TableColumn) columns = {0};
    ARRAY(Value) defaults = {0};
    for (const char *rest = table->layout; *rest; rest += strspn(rest, ", ")) {
        size_t length = entry_length(rest);
        char *entry = arena_text(arena, rest, length, err);
        TableColumn column;
        Value fallback;
        TRY(entry && read_column(catalog, entry, arena, &column, &fallback, err));
        TRY(ARRAY_PUSH(arena, &columns, column, err));
        TRY(ARRAY_PUSH(arena, &defaults, fallback, err));
        rest += length;
    }
    *out = (SystemLayout){columns.items, defaults.items, columns.count};
    return true;
}
