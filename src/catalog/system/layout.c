// Reads the text that lists a system table's columns.
#include "base/c_string.h"
#include "catalog/datastore.h"
#include "catalog/system/rows.h"

// The length of the first entry, which ends at a comma outside parentheses.
static size_t entry_length(const char *text) {
    size_t length = 0;
    for (int depth = 0; text[length] && (depth > 0 || text[length] != ','); length++)
        depth += (text[length] == '(') - (text[length] == ')');
    return length;
}

typedef struct Reader {
    const Catalog *catalog;
    ARRAY(TableColumn) columns;
    ARRAY(Value) defaults;
    Arena *arena;
    Error *err;
} Reader;

static bool add_column(Reader *reader, const char *name, const char *type_text,
                       const char *default_text) {
    Arena *arena = reader->arena;
    Error *err = reader->err;
    TableColumn column = {.name = name};
    Value fallback;
    return catalog_read_type(reader->catalog, type_text, arena, &column.type, err) &&
           system_cell_convert(system_text(default_text), column.type, arena, &fallback, err) &&
           ARRAY_PUSH(arena, &reader->columns, column, err) &&
           ARRAY_PUSH(arena, &reader->defaults, fallback, err);
}

static bool add_qualified_name(Reader *reader, const char *prefix) {
    static const char *const parts[] = {"catalog", "schema", "name"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *name = arena_format(reader->arena, reader->err, "%s_%s", prefix, parts[i]);
        TRY(name && add_column(reader, name, "name", NULL));
    }
    return true;
}

static bool read_entry(Reader *reader, char *entry) {
    const char *default_text = text_cut(entry, " = ");
    if (text_cut(entry, "_*")) return add_qualified_name(reader, entry);
    const char *type_text = text_cut(entry, " ");
    assert(type_text);
    return add_column(reader, entry, type_text, default_text);
}

// The two of PostgreSQL's system columns that tools read from its catalogs. No row has an age, so
// `xmin` is that of a frozen one.
static bool add_hidden_columns(Reader *reader, uint32_t table_oid) {
    const char *oid = arena_format(reader->arena, reader->err, "%u", table_oid);
    uint32_t first = reader->columns.count;
    TRY(oid && add_column(reader, "tableoid", "oid", oid) &&
        add_column(reader, "xmin", "xid", "2"));
    for (uint32_t i = first; i < reader->columns.count; i++)
        reader->columns.items[i].is_hidden = true;
    return true;
}

bool system_layout(const Catalog *catalog, const SystemTable *table, Arena *arena,
                   SystemLayout *out, Error *err) {
    Reader reader = {.catalog = catalog, .arena = arena, .err = err};
    for (const char *rest = table->layout; *rest; rest += strspn(rest, ", ")) {
        size_t length = entry_length(rest);
        char *entry = arena_text(arena, rest, length, err);
        TRY(entry && read_entry(&reader, entry));
        rest += length;
    }
    if (table->oid != 0) TRY(add_hidden_columns(&reader, table->oid));
    *out = (SystemLayout){reader.columns.items, reader.defaults.items, reader.columns.count};
    return true;
}
