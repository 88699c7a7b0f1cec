// The views of information_schema that describe schemas, relations and columns. Unlike pg_catalog,
// they show only what the user holds some privilege on.
#include <float.h>
#include <limits.h>

#include "catalog/pg/tables.h"

enum { MODIFIER_BASE = 4, MAX_CHARACTER_BYTES = 4, MAX_TEXT_BYTES = 1 << 30, SECOND_DIGITS = 6 };

static bool add_schema(const Walk *walk, const ListedSchema *schema) {
    const CatalogSession *session = walk->session;
    Privileges held = PRIVILEGE_OWN;
    Ownership ownership;
    if (!session_is_admin(session))
        TRY(schema_privileges(session, session->role, &schema->schema, &held, walk->err));
    TRY(schema_ownership(walk, schema, &ownership));
    return held == 0 || ADD_ROW(walk, {"catalog_name", database_cell(walk)},
                                {"schema_name", system_text(schema->name)},
                                {"schema_owner", system_text(ownership.owner->name)});
}

static Value is_writable(const ListedRelation *relation) {
    return yes_or_no(relation->relation.kind == RELATION_TABLE);
}

static bool add_table(const Walk *walk, const ListedRelation *relation) {
    const char *type = relation->is_view ? "VIEW" : "BASE TABLE";
    if (relation->relation.temp) type = "LOCAL TEMPORARY";
    bool may_see;
    TRY(walk_may_see(walk, relation, &may_see));
    return !may_see || ADD_ROW(walk, {"table_type", system_text(type)},
                               {"is_insertable_into", is_writable(relation)});
}

static bool add_view(const Walk *walk, const ListedRelation *relation) {
    bool may_see = false;
    Value definition;
    if (relation->is_view) TRY(walk_may_see(walk, relation, &may_see));
    return !may_see || (walk_view_definition(walk, relation, &definition) &&
                        ADD_ROW(walk, {"view_definition", definition}));
}

// ---- Columns

static bool set_text_size(const Walk *walk, int32_t modifier) {
    if (modifier < 0)
        return SET_CELLS(walk, {"character_octet_length", system_number(MAX_TEXT_BYTES)});
    int64_t length = modifier - MODIFIER_BASE;
    return SET_CELLS(walk, {"character_maximum_length", system_integer(length)},
                     {"character_octet_length", system_integer(length * MAX_CHARACTER_BYTES)});
}

static bool set_number_size(const Walk *walk, Type type, int32_t modifier) {
    bool is_decimal = type.id == TYPE_NUMERIC;
    TRY(SET_CELLS(walk, {"numeric_precision_radix", system_number(is_decimal ? 10 : 2)}));
    if (type_is_float(type))
        return SET_CELLS(walk,
                         {"numeric_precision",
                          system_number(type.id == TYPE_FLOAT32 ? FLT_MANT_DIG : DBL_MANT_DIG)});
    if (is_decimal && modifier < 0) return true;
    uint64_t precision = is_decimal ? type.precision : CHAR_BIT * type_width(type);
    return SET_CELLS(walk, {"numeric_precision", system_number(precision)},
                     {"numeric_scale", system_number(type.scale)});
}

static bool set_sizes(const Walk *walk, Type type, int32_t modifier) {
    if (type.system != SYSTEM_NONE) return true;
    if (type_is_text(type) || type.id == TYPE_MAP) return set_text_size(walk, modifier);
    if (type_is_number(type)) return set_number_size(walk, type, modifier);
    if (type.id == TYPE_DATE) return SET_CELLS(walk, {"datetime_precision", system_number(0)});
    uint32_t digits = MIN((uint16_t)modifier, SECOND_DIGITS); // All ones stand for the most.
    return !type_has_seconds(type) ||
           SET_CELLS(walk, {"datetime_precision", system_number(digits)});
}

typedef bool ColumnVisitor(const Walk *walk, const ListedRelation *relation,
                           const RelationColumn *column, uint32_t number);

static bool visit_columns(const Walk *walk, const ListedRelation *relation, ColumnVisitor *visit) {
    bool may_see;
    const RelationDetails *details;
    TRY(walk_may_see(walk, relation, &may_see));
    if (!may_see) return true;
    TRY(walk_describe(walk, relation, &details));
    for (uint32_t i = 0; i < details->columns.count; i++)
        TRY(visit(walk, relation, &details->columns.items[i], i + 1));
    return true;
}

static bool set_identifier(const Walk *walk, const char *column, const char *prefix,
                           uint32_t number) {
    if (!system_rows_need(walk->rows, column)) return true;
    const char *text = arena_format(walk->scratch, walk->err, "%s%u", prefix, number);
    return text && SET_CELLS(walk, {column, system_text(text)});
}

static bool add_column(const Walk *walk, const ListedRelation *relation,
                       const RelationColumn *column, uint32_t number) {
    PgType type = listed_column_type(column);
    TRY(walk_set_standard_type(walk, type.oid, false));
    TRY(set_sizes(walk, type_for_postgres(column->type), type.modifier));
    TRY(set_identifier(walk, "dtd_identifier", "", number));
    return ADD_ROW(walk, {"column_name", system_text(column->name)},
                   {"ordinal_position", system_number(number)},
                   {"column_default", system_text(column->default_text)},
                   {"is_nullable", yes_or_no(!column->is_required)},
                   {"is_updatable", is_writable(relation)});
}

static bool add_columns(const Walk *walk, const ListedRelation *relation) {
    return visit_columns(walk, relation, add_column);
}

static bool add_element_type(const Walk *walk, const ListedRelation *relation,
                             const RelationColumn *column, uint32_t number) {
    UNUSED(relation);
    TypeFacts facts = type_facts(listed_column_type(column).oid);
    if (!facts.is_array) return true;
    return walk_set_standard_type(walk, facts.entry->oid, false) &&
           set_identifier(walk, "collection_type_identifier", "", number) &&
           set_identifier(walk, "dtd_identifier", "a", number) &&
           ADD_ROW(walk, {"object_type", system_text("TABLE")});
}

static bool add_element_types(const Walk *walk, const ListedRelation *relation) {
    return visit_columns(walk, relation, add_element_type);
}

// ---- Constraints. The standard counts NOT NULL as a CHECK, and tarn has no other.

static bool set_constraint_name(const Walk *walk, const ListedRelation *table, uint32_t number) {
    const char *name = arena_format(walk->scratch, walk->err, "%u_%u_%u_not_null",
                                    table->schema->oid, table->oid, number);
    return name && SET_CELLS(walk, {"constraint_catalog", database_cell(walk)},
                             {"constraint_schema", system_text(table->schema->name)},
                             {"constraint_name", system_text(name)});
}

static bool add_constraint(const Walk *walk, const ListedRelation *table,
                           const RelationColumn *column, uint32_t number) {
    return !column->is_required || (set_constraint_name(walk, table, number) &&
                                    ADD_ROW(walk, {"constraint_type", system_text("CHECK")}));
}

static bool add_check(const Walk *walk, const ListedRelation *table, const RelationColumn *column,
                      uint32_t number) {
    if (!column->is_required) return true;
    const char *clause = arena_format(walk->scratch, walk->err, "%s IS NOT NULL", column->name);
    return clause && set_constraint_name(walk, table, number) &&
           ADD_ROW(walk, {"check_clause", system_text(clause)});
}

static bool add_constraints(const Walk *walk, const ListedRelation *relation) {
    return !listed_is_defined(relation) || visit_columns(walk, relation, add_constraint);
}

static bool add_checks(const Walk *walk, const ListedRelation *relation) {
    return !listed_is_defined(relation) || visit_columns(walk, relation, add_check);
}

const PgTable standard_tables[] = {
    {"schemata", 0,
     "catalog_name name, schema_name name, schema_owner name, default_character_set_*, "
     "sql_path varchar",
     .add_schema = add_schema},
    {"tables", 0,
     "table_*, table_type varchar, self_referencing_column_name name, "
     "reference_generation varchar, user_defined_type_*, is_insertable_into varchar(3), "
     "is_typed varchar(3) = NO, commit_action varchar",
     .add_relation = add_table, .key = TABLE_KEY},
    {"views", 0,
     "table_*, view_definition varchar, check_option varchar = NONE, "
     "is_updatable varchar(3) = NO, is_insertable_into varchar(3) = NO, "
     "is_trigger_updatable varchar(3) = NO, is_trigger_deletable varchar(3) = NO, "
     "is_trigger_insertable_into varchar(3) = NO",
     .add_relation = add_view, .key = TABLE_KEY},
    {"columns", 0,
     "table_*, column_name name, ordinal_position int4, column_default varchar, "
     "is_nullable varchar(3), data_type varchar, character_maximum_length int4, "
     "character_octet_length int4, numeric_precision int4, numeric_precision_radix int4, "
     "numeric_scale int4, datetime_precision int4, interval_type varchar, "
     "interval_precision int4, character_set_*, collation_*, domain_*, udt_*, scope_*, "
     "maximum_cardinality int4, dtd_identifier name, is_self_referencing varchar(3) = NO, "
     "is_identity varchar(3) = NO, identity_generation varchar, identity_start varchar, "
     "identity_increment varchar, identity_maximum varchar, identity_minimum varchar, "
     "identity_cycle varchar(3) = NO, is_generated varchar = NEVER, "
     "generation_expression varchar, is_updatable varchar(3)",
     .add_relation = add_columns, .key = TABLE_KEY, .is_costly = true},
    {"element_types", 0,
     "object_*, object_type varchar, collection_type_identifier name, data_type varchar, "
     "character_maximum_length int4, character_octet_length int4, character_set_*, collation_*, "
     "numeric_precision int4, numeric_precision_radix int4, numeric_scale int4, "
     "datetime_precision int4, interval_type varchar, interval_precision int4, "
     "domain_default varchar, udt_*, scope_*, maximum_cardinality int4, dtd_identifier name",
     .add_relation = add_element_types,
     .key = {.database = "object_catalog", .schema = "object_schema", .name = "object_name"},
     .is_costly = true},
    {"table_constraints", 0,
     "constraint_*, table_*, constraint_type varchar, is_deferrable varchar(3) = NO, "
     "initially_deferred varchar(3) = NO, enforced varchar(3) = YES, nulls_distinct varchar(3)",
     .add_relation = add_constraints, .key = TABLE_KEY},
    {"check_constraints", 0, "constraint_*, check_clause varchar", .add_relation = add_checks},
    {0},
};
