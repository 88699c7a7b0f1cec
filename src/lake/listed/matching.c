// Finds a table's columns in a file, and their members at every depth.
#include <strings.h>

#include "lake/iceberg/open_files.h"
#include "lake/listed/layout.h"
#include "parquet/bytes.h"
#include "parquet/nested/variant.h"
#include "parquet/parquet.h"
#include "parquet/schema.h"

// The fields of a struct, or the columns of a table, and those that a file has there.
typedef struct Siblings {
    const ListedColumn *wanted;
    uint32_t wanted_count;
    const ParquetColumn *found;
    uint32_t found_count;
} Siblings;

typedef struct Matching {
    const Layout *layout;
    TableFile *file;
    uint32_t *positions;
    ColumnReading *readings; // NULL until one is needed.
    Arena *scratch, *arena;
    Error *err;
} Matching;

typedef int NameOrder(const char *, const char *);

static bool is_match(const ListedColumn *wanted, const ParquetColumn *found, NameOrder *order) {
    if (wanted->field_id >= 0 && found->field_id >= 0) return wanted->field_id == found->field_id;
    for (uint32_t i = 0; i < wanted->stored_names.count; i++)
        if (order(wanted->stored_names.items[i], found->name) == 0) return true;
    return false;
}

static bool is_claimed(Siblings siblings, const ParquetColumn *found) {
    for (uint32_t i = 0; i < siblings.wanted_count; i++)
        if (is_match(&siblings.wanted[i], found, strcmp)) return true;
    return false;
}

// Its place among those found, or NO_MATCH. Most files have the table's order.
static uint32_t find_sibling(Siblings siblings, uint32_t index) {
    const ListedColumn *wanted = &siblings.wanted[index];
    for (uint32_t step = 0; step < siblings.found_count; step++) {
        uint32_t at = (index + step) % siblings.found_count;
        if (is_match(wanted, &siblings.found[at], strcmp)) return at;
    }
    for (uint32_t at = 0; wanted->ignores_case && at < siblings.found_count; at++)
        if (is_match(wanted, &siblings.found[at], strcasecmp) &&
            !is_claimed(siblings, &siblings.found[at]))
            return at;
    return NO_MATCH;
}

static Siblings fields_of(const ListedColumn *wanted, const ParquetColumn *found) {
    return (Siblings){wanted->members, wanted->type.child_count, found->children,
                      found->child_count};
}

// ---- Members

static bool match_value(const Matching *matching, const ListedColumn *wanted,
                        const ParquetColumn *found, const MemberSource **out);

// `*out` stays NULL if the file holds the members just as the table has them.
static bool match_members(const Matching *matching, Siblings siblings, bool is_struct,
                          const MemberSource **out) {
    MemberSource *members =
        arena_array(matching->scratch, siblings.wanted_count, sizeof *members, matching->err);
    TRY(members);
    bool is_alike = siblings.wanted_count == siblings.found_count;
    for (uint32_t i = 0; i < siblings.wanted_count; i++) {
        const ListedColumn *wanted = &siblings.wanted[i];
        uint32_t at = is_struct ? find_sibling(siblings, i) : i;
        members[i] = (MemberSource){at, at == NO_MATCH ? wanted->fill : NULL};
        if (at != NO_MATCH)
            TRY(match_value(matching, wanted, &siblings.found[at], &members[i].members));
        is_alike = is_alike && at == i && !members[i].members &&
                   (!is_struct || strcmp(wanted->name, siblings.found[i].name) == 0);
    }
    if (is_alike) return true;
    *out = arena_copy(matching->arena, members, siblings.wanted_count * sizeof *members,
                      matching->err);
    return *out != NULL;
}

// A map is a list of structs of a key and a value.
static bool match_entries(const Matching *matching, const ListedColumn *map,
                          const ParquetColumn *entry, const MemberSource **out) {
    MemberSource source = {0};
    TRY(match_members(matching, (Siblings){map->members, 2, entry->children, 2}, false,
                      &source.members));
    return !source.members ||
           (*out = arena_copy(matching->arena, &source, sizeof source, matching->err)) != NULL;
}

static bool match_value(const Matching *matching, const ListedColumn *wanted,
                        const ParquetColumn *found, const MemberSource **out) {
    Type type = wanted->type;
    if (found->type.id == TYPE_UNKNOWN) return true;
    if (type_is_variant(type) && found->shape == SHAPE_STRUCT) { // Its writer has not labelled it.
        static const MemberSource variant = {.rebuild = variants_rebuild};
        *out = &variant;
        return true;
    }
    bool is_nested = type_is_nested(type) || type_is_nested(found->type);
    if (is_nested ? type.id != found->type.id : !lake_type_fits(found->type, type, FIT_AS_WRITTEN))
        return DAMAGED(matching->err, "column \"%s\" is %s in the table, but %s in the file",
                       wanted->name, type_name(type).text, type_name(found->type).text);
    if (type.id == TYPE_MAP) return match_entries(matching, wanted, found->children, out);
    return !is_nested ||
           match_members(matching, fields_of(wanted, found), type.id == TYPE_STRUCT, out);
}

// ---- Columns

static bool settle(Matching *matching, uint32_t position, uint32_t at, const Value *fill) {
    const ListedColumn *wanted = matching->layout->places.items[position].column;
    ColumnReading reading = {.fill = at == NO_MATCH ? fill : NULL};
    matching->positions[position] = at;
    if (at != NO_MATCH) {
        const ParquetColumn *found = parquet_column(&matching->file->source, at);
        if (!found->unsupported) TRY(match_value(matching, wanted, found, &reading.members));
    }
    if (!reading.fill && !reading.members) return true;
    if (!matching->readings)
        TRY(matching->readings = arena_array(matching->arena, matching->layout->shown.count,
                                             sizeof reading, matching->err));
    matching->readings[position] = reading;
    return true;
}

static uint32_t find_field_column(const Matching *matching, ColumnPlace place) {
    const FileSource *source = &matching->file->source;
    uint32_t parent = matching->positions[place.parent];
    if (parent == NO_MATCH) return NO_MATCH;
    const ParquetColumn *record = parquet_column(source, parent);
    if (record->unsupported) return parent; // Which fails when it is read.
    if (record->shape != SHAPE_STRUCT) return NO_MATCH;
    const ListedColumn *wanted = matching->layout->places.items[place.parent].column;
    uint32_t field = find_sibling(fields_of(wanted, record), place.field);
    for (uint32_t at = parent; field != NO_MATCH && at < source->column_count; at++) {
        const ParquetColumn *column = parquet_column(source, at);
        if (column->is_field && column->element == record->children[field].element) return at;
    }
    return NO_MATCH;
}

// Otherwise every value would be NULL, though the file may well hold it.
static bool check_can_match(Siblings columns, Error *err) {
    for (uint32_t i = 0; i < columns.found_count; i++)
        if (columns.found[i].field_id >= 0) return true;
    for (uint32_t i = 0; i < columns.wanted_count; i++)
        if (columns.wanted[i].stored_names.count > 0) return true;
    return DAMAGED(err, "its columns have no field ids, and the table has no name mapping");
}

bool layout_match_columns(const Layout *layout, const ListedFile *listed, TableFile *file,
                          Arena *scratch, Arena *arena, Error *err) {
    const FileSource *source = &file->source;
    Matching matching = {layout, file, .scratch = scratch, .arena = arena, .err = err};
    TRY(matching.positions = arena_array(arena, layout->shown.count, sizeof(uint32_t), err));
    Siblings columns = {layout->listing->columns, layout->listing->column_count};
    while (columns.found_count < source->column_count &&
           !source->columns[columns.found_count].is_twin)
        columns.found_count++;
    if (columns.found_count > 0) columns.found = parquet_column(source, 0);
    TRY(check_can_match(columns, err));
    for (uint32_t i = 0; i < columns.wanted_count; i++) {
        const ListedColumn *column = &columns.wanted[i];
        const Value *constant = listed_file_constant(listed, i);
        bool is_read = !column->unsupported && !(constant && column->is_partition);
        TRY(settle(&matching, i, is_read ? find_sibling(columns, i) : NO_MATCH,
                   constant ? constant : column->fill));
        if (layout->listing->needs_all_columns && matching.positions[i] == NO_MATCH)
            return DAMAGED(err, "it lacks column \"%s\"", column->name);
    }
    for (uint32_t i = layout_first_field(layout); i < layout->shown.count; i++)
        TRY(settle(&matching, i, find_field_column(&matching, layout->places.items[i]), NULL));
    file->positions = matching.positions;
    file->readings = matching.readings;
    return true;
}
