#include "table/files/file_set.h"

#include <strings.h>

#include "table/field_column.h"
#include "table/files/widen.h"
#include "table/origin.h"

bool file_set_add_column(FileSet *set, TableColumn column, ColumnSupply supply, Arena *arena,
                         Error *err) {
    return ARRAY_PUSH(arena, &set->columns, column, err) &&
           ARRAY_PUSH(arena, &set->supplies, supply, err);
}

uint32_t file_set_find_column(const FileSet *set, const char *name) {
    uint32_t found = NO_MATCH;
    for (uint32_t i = 0; i < set->columns.count; i++) {
        const char *other = set->columns.items[i].name;
        if (strcmp(other, name) == 0) return i;
        if (found == NO_MATCH && strcasecmp(other, name) == 0) found = i;
    }
    return found;
}

// ---- Uniting the files' columns

// Neighbouring files with the same columns are matched once.
typedef struct Schema {
    TableFile *first_file;
    uint32_t file_count;
    NameList names;
} Schema;

typedef ARRAY(Schema) Schemas;

static bool have_same_columns(const FileSource *a, const FileSource *b) {
    if (a->column_count != b->column_count) return false;
    for (uint32_t i = 0; a->columns != b->columns && i < a->column_count; i++) {
        const TableColumn *left = &a->columns[i];
        const TableColumn *right = &b->columns[i];
        if (strcmp(left->name, right->name) != 0 || !type_equal(left->type, right->type) ||
            !left->unsupported != !right->unsupported || left->is_twin != right->is_twin)
            return false;
    }
    return true;
}

static bool list_schemas(const FileSet *set, Arena *arena, Schemas *out, Error *err) {
    for (uint32_t i = 0; i < set->file_count; i++) {
        const FileSource *source = &set->files[i].source;
        if (i > 0 && have_same_columns(source, &set->files[i - 1].source)) {
            out->items[out->count - 1].file_count++;
            continue;
        }
        Schema schema = {.first_file = &set->files[i], .file_count = 1};
        for (uint32_t column = 0; column < source->column_count; column++)
            TRY(ARRAY_PUSH(arena, &schema.names, source->columns[column].name, err));
        TRY(ARRAY_PUSH(arena, out, schema, err));
    }
    return true;
}

// NULL if the file lacks it.
static const TableColumn *stored_column(const TableFile *file, uint32_t column) {
    uint32_t position = file->positions[column];
    return position == NO_MATCH ? NULL : &file->source.columns[position];
}

static bool has_type(const TableColumn *stored) {
    return stored && !stored->unsupported && stored->type.id != TYPE_UNKNOWN;
}

// A part that is always NULL takes any type without being changed.
static bool is_widened(Type stored, Type type) {
    if (stored.id == TYPE_UNKNOWN) return false;
    if (!type_is_nested(type) || stored.id != type.id) return !type_equal(stored, type);
    if (stored.child_count != type.child_count) return true;
    for (uint32_t i = 0; i < type.child_count; i++) {
        const Field *child = &stored.children[i];
        if (type.id == TYPE_STRUCT && strcmp(child->name, type.children[i].name) != 0) return true;
        if (is_widened(child->type, type.children[i].type)) return true;
    }
    return false;
}

// What every file says alike about how it stored the column.
static bool merge_origins(const FileSet *set, uint32_t number, TableColumn *column, Arena *arena,
                          Error *err) {
    bool has_gaps = false;
    for (const TableFile *file = set->files; column->origin && file < set->files + set->file_count;
         file++) {
        const TableColumn *stored = stored_column(file, number);
        if (!has_type(stored))
            has_gaps = true;
        else if (is_widened(stored->type, column->type))
            column->origin = NULL;
        else
            TRY(origin_merge(column->type, column->origin, stored->origin, arena, &column->origin,
                             err));
    }
    if (!has_gaps || !column->origin) return true;
    Origin *optional = arena_copy(arena, column->origin, sizeof *optional, err);
    TRY(column->origin = optional);
    optional->is_required = false;
    return true;
}

static ColumnWitness witness(const TableFile *file, uint32_t column) {
    return (ColumnWitness){file_path(file->file), stored_column(file, column)->type};
}

// `types` has room for one of each schema.
static bool add_column(FileSet *set, Schemas schemas, const char *name, Type *types, Arena *arena,
                       Error *err) {
    uint32_t number = set->columns.count;
    ColumnSupply supply = {.role = ROLE_STORED};
    const TableColumn *model = NULL;
    for (uint32_t i = 0; i < schemas.count; i++) {
        const TableColumn *stored = stored_column(schemas.items[i].first_file, number);
        types[i] = has_type(stored) ? stored->type : type_of(TYPE_UNKNOWN);
        if (model && (has_type(model) || !has_type(stored))) continue;
        model = stored;
        supply.holder = file_path(schemas.items[i].first_file->file);
    }
    assert(model);
    Widening widening;
    WideningRule rule = set->by_name ? WIDEN_ACROSS_KINDS : WIDEN_WITHIN_KINDS;
    TRY(widen_types(types, schemas.count, rule, arena, &widening, err));
    if (widening.has_conflict) {
        supply.clashes[0] = witness(schemas.items[widening.first].first_file, number);
        supply.clashes[1] = witness(schemas.items[widening.second].first_file, number);
        TRY(widen_types(&model->type, 1, rule, arena, &widening, err));
    }
    TableColumn column = *model;
    column.name = name;
    column.type = widening.type;
    column.is_hidden = !set->by_name && !stored_column(&set->files[0], number);
    TRY(merge_origins(set, number, &column, arena, err));
    return file_set_add_column(set, column, supply, arena, err);
}

static bool match_schemas(Schemas schemas, NameList names, Arena *arena, Error *err) {
    for (uint32_t i = 0; i < schemas.count; i++) {
        const Schema *schema = &schemas.items[i];
        uint32_t *positions;
        TRY(names_match(names, schema->names, arena, &positions, err));
        for (uint32_t file = 0; file < schema->file_count; file++)
            schema->first_file[file].positions = positions;
    }
    return true;
}

// A twin stands in for its column only if every file that has the column stores it alike.
static bool is_useless_twin(const FileSet *set, Schemas schemas, NameList names, uint32_t twin) {
    const char *name = names.items[twin];
    if (name[0] != TWIN_PREFIX[0]) return false;
    uint32_t column = 0;
    while (column < names.count && strcmp(names.items[column], name + 1) != 0)
        column++;
    const TableFile *model = NULL;
    bool is_twin = false;
    bool differs = column == names.count;
    for (uint32_t i = 0; i < schemas.count; i++) {
        const TableFile *file = schemas.items[i].first_file;
        const TableColumn *stored = stored_column(file, twin);
        is_twin |= stored && stored->is_twin;
        if (differs) continue;
        if (!stored || !stored_column(file, column)) {
            differs = stored || !set->by_name || has_type(stored_column(file, column));
            continue;
        }
        if (!model) model = file;
        differs =
            !type_equal(stored->type, stored_column(model, twin)->type) ||
            !type_equal(stored_column(file, column)->type, stored_column(model, column)->type);
    }
    return is_twin && differs;
}

// Where a file lacks a field or spells it otherwise, only the whole struct says what it holds.
static bool is_useless_field(Schemas schemas, NameList names, uint32_t field) {
    if (names.items[field][0] != FIELD_PREFIX[0]) return false;
    bool is_field = false;
    bool is_everywhere = true;
    for (uint32_t i = 0; i < schemas.count; i++) {
        const TableColumn *stored = stored_column(schemas.items[i].first_file, field);
        is_field |= stored && column_is_field(stored);
        is_everywhere &= stored && stored->is_twin && strcmp(stored->name, names.items[field]) == 0;
    }
    return is_field && !is_everywhere;
}

bool file_set_unite_columns(FileSet *set, Arena *arena, Error *err) {
    Schemas schemas = {0};
    TRY(list_schemas(set, arena, &schemas, err));
    NameList all = {0};
    for (uint32_t i = 0; i < schemas.count; i++)
        TRY(names_unite(&all, schemas.items[i].names, arena, err));
    TRY(match_schemas(schemas, all, arena, err));
    NameList names = {0};
    for (uint32_t i = 0; i < all.count; i++)
        if (!is_useless_twin(set, schemas, all, i) && !is_useless_field(schemas, all, i))
            TRY(ARRAY_PUSH(arena, &names, all.items[i], err));
    if (names.count < all.count) TRY(match_schemas(schemas, names, arena, err));

    Type *types = arena_array(arena, schemas.count, sizeof *types, err);
    TRY(types);
    for (uint32_t i = 0; i < names.count; i++)
        TRY(add_column(set, schemas, names.items[i], types, arena, err));
    return true;
}

// ---- One column of one file

Feed file_set_feed(const FileSet *set, const TableFile *file, uint32_t column) {
    const ColumnSupply *supply = &set->supplies.items[column];
    if (supply->role != ROLE_STORED) {
        Feed feed = {.kind = supply->role == ROLE_PATH ? FEED_CONSTANT : FEED_ROW_NUMBER};
        if (supply->values) feed.constant = supply->values[file - set->files];
        return feed;
    }

    const TableColumn *stored = stored_column(file, column);
    Type type = set->columns.items[column].type;
    if (stored ? stored->unsupported != NULL : !set->by_name)
        return (Feed){.kind = FEED_UNREADABLE};
    ColumnReading reading = file->readings ? file->readings[column] : (ColumnReading){0};
    if (!stored && reading.fill) return (Feed){.kind = FEED_CONSTANT, .constant = *reading.fill};
    if (!has_type(stored)) return (Feed){.kind = FEED_CONSTANT, .constant = value_null(type)};
    Feed feed = {
        .kind = FEED_STORED, .position = file->positions[column], .members = reading.members};
    if (feed.members || !type_equal(stored->type, type))
        feed.kind = supply->clashes[0].path ? FEED_UNREADABLE : FEED_WIDENED;
    return feed;
}

void file_set_locate_error(const FileSet *set, const TableFile *file, uint32_t column, Error *err) {
    // Two steps, so that a long path cannot crowd out the rest.
    error_context(err, "column \"%s\"", set->columns.items[column].name);
    error_context(err, "file \"%s\"", file_path(file->file));
}

bool file_set_fail_unreadable(const FileSet *set, const TableFile *file, uint32_t column,
                              Error *err) {
    const ColumnSupply *supply = &set->supplies.items[column];
    const char *name = set->columns.items[column].name;
    const TableColumn *stored = stored_column(file, column);
    if (!stored) {
        error_set(err, 0, SQLSTATE_UNDEFINED_COLUMN,
                  "column \"%s\" is in file \"%s\", but not in file \"%s\"", name, supply->holder,
                  file_path(file->file));
        error_hint(err, "With union_by_name = true, it is NULL in the files that lack it.");
    } else if (stored->unsupported) {
        error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED, "%s", stored->unsupported);
        file_set_locate_error(set, file, column, err);
    } else {
        const ColumnWitness *clashes = supply->clashes;
        error_set(err, 0, SQLSTATE_DATATYPE_MISMATCH,
                  "column \"%s\" is %s in file \"%s\", but %s in file \"%s\"", name,
                  type_name(clashes[0].type).text, clashes[0].path, type_name(clashes[1].type).text,
                  clashes[1].path);
        error_hint(err, "%s the files apart, cast the column, and join them with UNION ALL.",
                   set->by_name ? "Read" : "Try union_by_name = true, or read");
    }
    return false;
}
