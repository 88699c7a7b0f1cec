#include "table/files/hive.h"

#include <strings.h>

#include "base/ascii.h"
#include "base/stable_sort.h"
#include "base/transient.h"
#include "base/utf8.h"
#include "vector/text/text_cursor.h"
#include "vector/text/text_format.h"

typedef struct Key {
    const char *name;
    const char **texts; // For each file. NULL stands for NULL.
    bool *is_given;     // Likewise.
} Key;

typedef struct Hive {
    FileSet *set;
    const HiveOptions *options;
    const TimeZone *zone;
    ARRAY(Key) keys;
    Arena *arena;
    Error *err;
} Hive;

// ---- Options

static bool read_types(const ReadRequest *request, const FileOption *option, HiveOptions *out) {
    const FileOptions *options = request->options;
    TextList types;
    TRY(option_field_texts(options, option, "a struct of type names, such as {'day': 'date'}",
                           &types));
    for (uint32_t i = 0; i < types.count; i++) {
        Field key = option->value.type.children[i];
        TRY(request->find_type(request->finder_context, types.items[i], &key.type, options->err));
        TRY(ARRAY_PUSH(options->arena, &out->types, key, options->err));
    }
    return true;
}

bool hive_read_options(const ReadRequest *request, HiveOptions *out) {
    FileOptions *options = request->options;
    *out = (HiveOptions){.is_on = true, .infers_types = true};
    const FileOption *choice, *types;
    TRY(option_bool(options, "hive_partitioning", &out->is_on));
    TRY(option_bool(options, "hive_types_autocast", &out->infers_types));
    TRY(option_find(options, "hive_partitioning", &choice));
    TRY(option_find(options, "hive_types", &types));
    out->is_required = out->is_on && (choice || types);
    if (!types) return true;
    if (!out->is_on) return option_fail(options, types, "left out if hive_partitioning is false");
    return read_types(request, types, out);
}

// ---- Reading the paths

static const char *path_of(const Hive *hive, uint32_t file) {
    return file_path(hive->set->files[file].file);
}

// Decodes %XX. A percent sign before anything else stands for itself, as does a plus.
static bool unescape(const Hive *hive, uint32_t file, const char *start, const char *end,
                     const char **out) {
    char *text = arena_alloc(hive->arena, (size_t)(end - start) + 1, hive->err);
    TRY(*out = text);
    size_t length = 0;
    for (const char *at = start; at < end; at++) {
        int byte = *at == '%' && end - at >= 3 ? ascii_hex_byte(at + 1) : -1;
        text[length++] = (char)(byte >= 0 ? byte : *at);
        if (byte >= 0) at += 2;
    }
    if (strlen(text) == length && utf8_is_valid(text, length)) return true;
    error_set(hive->err, 0, SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
              "a partition of file \"%s\" is not valid UTF-8 text", path_of(hive, file));
    error_hint(hive->err, "With hive_partitioning = false, the folders' names are ignored.");
    return false;
}

static Key *find_key(const Hive *hive, const char *name) {
    for (uint32_t i = 0; i < hive->keys.count; i++)
        if (strcasecmp(hive->keys.items[i].name, name) == 0) return &hive->keys.items[i];
    return NULL;
}

static bool add_key(Hive *hive, const char *name, Key **out) {
    uint32_t count = hive->set->file_count;
    Key key = {.name = name};
    TRY(key.texts = (const char **)arena_array(hive->arena, count, sizeof(char *), hive->err));
    TRY(key.is_given = arena_array(hive->arena, count, sizeof(bool), hive->err));
    TRY(ARRAY_PUSH(hive->arena, &hive->keys, key, hive->err));
    *out = &hive->keys.items[hive->keys.count - 1];
    return true;
}

// If a key is repeated, the innermost folder counts.
static bool read_path(Hive *hive, uint32_t file, const char *path) {
    for (const char *end; (end = strchr(path, '/')); path = end + 1) {
        const char *value = path + strcspn(path, "=/") + 1;
        if (value > end || value == path + 1) continue;
        const char *name;
        TRY(unescape(hive, file, path, value - 1, &name));
        Key *key = find_key(hive, name);
        if (!key) TRY(add_key(hive, name, &key));
        key->is_given[file] = true;
        key->texts[file] = NULL;
        if (!cursor_equal((TextCursor){value, end}, cursor_over("__HIVE_DEFAULT_PARTITION__")))
            TRY(unescape(hive, file, value, end, &key->texts[file]));
    }
    return true;
}

// The first file whose path has the key, or lacks it. The number of files if there is none.
static uint32_t first_file(const Hive *hive, const Key *key, bool is_given) {
    uint32_t file = 0;
    while (file < hive->set->file_count && key->is_given[file] != is_given)
        file++;
    return file;
}

// One that some paths lack, or NULL.
static const Key *find_partial_key(const Hive *hive) {
    for (uint32_t i = 0; i < hive->keys.count; i++)
        if (first_file(hive, &hive->keys.items[i], false) < hive->set->file_count)
            return &hive->keys.items[i];
    return NULL;
}

static bool fail_partial(const Hive *hive, const Key *key) {
    error_set(hive->err, 0, SQLSTATE_UNDEFINED_COLUMN,
              "partition key \"%s\" is in the path \"%s\", but not in \"%s\"", key->name,
              path_of(hive, first_file(hive, key, true)),
              path_of(hive, first_file(hive, key, false)));
    error_hint(hive->err, "With union_by_name = true, it is NULL for the files that lack it.");
    return false;
}

// ---- Types

static bool means_null(const char *text, Type type) {
    return !text || (!type_is_text(type) && (!text[0] || strcasecmp(text, "null") == 0));
}

static bool parse_values(const Hive *hive, const Key *key, Type type, Value *out) {
    for (uint32_t file = 0; file < hive->set->file_count; file++) {
        const char *text = key->texts[file];
        out[file] = value_null(type);
        if (means_null(text, type)) continue;
        out[file].is_null = false;
        if (text_parse(type, text, strlen(text), TEXT_STYLE_IN(hive->zone), hive->arena,
                       &out[file].as, hive->err))
            continue;
        error_context(hive->err, "partition key \"%s\"", key->name);
        error_context(hive->err, "file \"%s\"", path_of(hive, file));
        return false;
    }
    return true;
}

// Whether every value is written as the type would write it, so that 007 and "no" stay text.
static bool keep_their_spelling(const Hive *hive, const Key *key, const Value *values,
                                Buffer *written) {
    bool has_values = false;
    for (uint32_t file = 0; file < hive->set->file_count; file++) {
        if (values[file].is_null) continue;
        const char *text = key->texts[file];
        has_values = true;
        if (values[file].type.id == TYPE_BOOL) {
            TRY(strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0);
            continue;
        }
        written->length = 0;
        text_format(values[file].type, &values[file].as, NULL, written);
        if (!ascii_is_digit(text[text[0] == '-']) || written->failed ||
            strncmp(text, written->data, written->length) != 0)
            return false;
        // Writers pad the fraction of a second with zeros.
        const char *padding = type_is_timestamp(values[file].type) ? ".0" : "";
        if (written->length + strspn(text + written->length, padding) != strlen(text)) return false;
    }
    return has_values;
}

// Sets `*fits` unless some value is not of the type.
static bool try_type(const Hive *hive, const Key *key, Type type, Value *out, bool *fits) {
    *fits = parse_values(hive, key, type, out);
    return *fits || !error_is_transient(hive->err);
}

// `stored` is the files' own column of that name, or NULL.
static bool choose_values(const Hive *hive, const Key *key, const TableColumn *stored, Value *out) {
    const HiveOptions *options = hive->options;
    for (uint32_t i = 0; i < options->types.count; i++)
        if (strcasecmp(options->types.items[i].name, key->name) == 0)
            return parse_values(hive, key, options->types.items[i].type, out);

    bool fits = false;
    if (stored && !stored->unsupported) TRY(try_type(hive, key, stored->type, out, &fits));
    static const TypeId guesses[] = {TYPE_INT64, TYPE_DATE, TYPE_TIMESTAMP, TYPE_BOOL};
    Buffer written = buffer_new(hive->arena);
    for (size_t i = 0; !fits && options->infers_types && i < COUNT_OF(guesses); i++) {
        TRY(try_type(hive, key, type_of(guesses[i]), out, &fits));
        fits = fits && keep_their_spelling(hive, key, out, &written);
        TRY(buffer_check(&written, hive->err));
    }
    return fits || parse_values(hive, key, type_of(TYPE_TEXT), out);
}

// ---- Columns

static bool every_file_holds(const FileSet *set, uint32_t column) {
    for (uint32_t i = 0; i < set->file_count; i++)
        if (set->files[i].positions[column] == NO_MATCH) return false;
    return true;
}

// A folder's name replaces what all the files hold only if partitions were asked for: a file in a
// folder that merely happens to be called day=1 keeps its own days.
static bool add_column(const Hive *hive, const Key *key) {
    FileSet *set = hive->set;
    uint32_t column = file_set_find_column(set, key->name);
    bool is_stored = column != NO_MATCH && set->supplies.items[column].role == ROLE_STORED;
    if (column != NO_MATCH && !is_stored)
        return FAIL(hive->err, SQLSTATE_DUPLICATE_COLUMN,
                    "partition key \"%s\" has the name of a column that an option adds", key->name);
    if (is_stored && !hive->options->is_required && every_file_holds(set, column)) return true;

    Value *values = arena_array(hive->arena, set->file_count, sizeof *values, hive->err);
    TRY(values && choose_values(hive, key, is_stored ? &set->columns.items[column] : NULL, values));
    TableColumn described = {.name = key->name, .type = values[0].type};
    ColumnSupply supply = {.role = ROLE_PATH, .values = values};
    if (!is_stored) return file_set_add_column(set, described, supply, hive->arena, hive->err);
    described.name = set->columns.items[column].name;
    set->columns.items[column] = described;
    set->supplies.items[column] = supply;
    return true;
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const Key *)a)->name, ((const Key *)b)->name);
}

bool hive_add_columns(FileSet *set, const HiveOptions *options, size_t root_length,
                      const TimeZone *zone, Arena *arena, Error *err) {
    if (!options->is_on) return true;
    Hive hive = {.set = set, .options = options, .zone = zone, .arena = arena, .err = err};
    for (uint32_t file = 0; file < set->file_count; file++)
        TRY(read_path(&hive, file, path_of(&hive, file) + root_length));
    for (uint32_t i = 0; i < options->types.count; i++)
        if (!find_key(&hive, options->types.items[i].name))
            return FAIL(err, SQLSTATE_UNDEFINED_COLUMN,
                        "hive_types names \"%s\", which is not a partition key",
                        options->types.items[i].name);
    const Key *partial = find_partial_key(&hive);
    if (partial && !set->by_name) return !options->is_required || fail_partial(&hive, partial);

    // DuckDB's order, on which `SELECT *` may count.
    stable_sort(hive.keys.items, hive.keys.count, sizeof(Key), compare_keys);
    for (uint32_t i = 0; i < hive.keys.count; i++)
        TRY(add_column(&hive, &hive.keys.items[i]));
    return true;
}
