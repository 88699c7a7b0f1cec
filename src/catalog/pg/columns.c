// The catalogs of columns, their defaults, and comments.
#include "catalog/pg/tables.h"

// An interval's modifier has a mask of its fields above the digits of its seconds.
enum { MAX_SECOND_DIGITS = 6, ALL_INTERVAL_FIELDS = 0x7FFF << 16 };

PgType listed_column_type(const RelationColumn *column) {
    PgType type = pg_type_of(column->type);
    const AstType *declared = column->declared;
    if (!declared) return type;
    bool has_digits = type_has_seconds(column->type) && declared->modifier_count > 0;
    type.modifier = has_digits ? MIN(declared->modifiers[0], MAX_SECOND_DIGITS) : -1;
    if (has_digits && column->type.id == TYPE_INTERVAL) type.modifier |= ALL_INTERVAL_FIELDS;
    return type;
}

static bool add_attribute(const Walk *walk, const RelationColumn *column, uint32_t number) {
    PgType type = listed_column_type(column);
    TypeFacts facts = type_facts(type.oid);
    return ADD_ROW(
        walk, {"attname", system_text(column->name)}, {"atttypid", system_number(type.oid)},
        {"attlen", system_integer(type.length)}, {"attnum", system_number(number)},
        {"attndims", system_number(facts.is_array ? type_list_depth(column->type) : 0)},
        {"atttypmod", system_integer(type.modifier)}, {"attbyval", value_bool(facts.is_by_value)},
        {"attalign", letter_cell(&facts.alignment)}, {"attstorage", letter_cell(&facts.storage)},
        {"attnotnull", value_bool(column->is_required)},
        {"atthasdef", value_bool(column->default_text != NULL)},
        {"attcollation", system_number(facts.entry->collation)});
}

// A column's number is a smallint, so those of a wider file are left out.
static uint32_t numbered_columns(const RelationDetails *details) {
    return MIN(details->columns.count, INT16_MAX);
}

static bool add_attributes(const Walk *walk, const ListedRelation *relation) {
    const RelationDetails *details;
    TRY(walk_describe(walk, relation, &details));
    for (uint32_t i = 0; i < numbered_columns(details); i++)
        TRY(add_attribute(walk, &details->columns.items[i], i + 1));
    return true;
}

static bool add_defaults(const Walk *walk, const ListedRelation *relation) {
    if (relation->relation.kind != RELATION_TABLE) return true;
    const RelationDetails *details;
    TRY(walk_describe(walk, relation, &details));
    for (uint32_t i = 0; i < numbered_columns(details); i++) {
        const RelationColumn *column = &details->columns.items[i];
        if (!column->default_text) continue;
        TRY(ADD_ROW(walk, {"oid", system_number(part_oid(relation->oid, column->id))},
                    {"adnum", system_number(i + 1)}, {"adbin", system_text(column->default_text)}));
    }
    return true;
}

// ---- Comments

static bool add_comment(const Walk *walk, uint32_t catalog, uint32_t oid, uint32_t column_number,
                        const char *comment) {
    return !comment ||
           ADD_ROW(walk, {"objoid", system_number(oid)}, {"classoid", system_number(catalog)},
                   {"objsubid", system_number(column_number)},
                   {"description", system_text(comment)});
}

static bool add_schema_comment(const Walk *walk, const ListedSchema *schema) {
    return add_comment(walk, OID_PG_NAMESPACE, schema->oid, 0, schema->comment);
}

static bool add_relation_comments(const Walk *walk, const ListedRelation *relation) {
    if (!listed_is_defined(relation)) return true;
    const RelationDetails *details;
    TRY(walk_describe(walk, relation, &details));
    TRY(add_comment(walk, OID_PG_CLASS, relation->oid, 0, details->comment));
    for (uint32_t i = 0; i < numbered_columns(details); i++)
        TRY(add_comment(walk, OID_PG_CLASS, relation->oid, i + 1,
                        details->columns.items[i].comment));
    return true;
}

static bool add_procedure_comment(const Walk *walk, const Procedure *procedure) {
    uint32_t catalog = procedure->kind == PROCEDURE_OPERATOR ? OID_PG_OPERATOR : OID_PG_PROC;
    return add_comment(walk, catalog, procedure->oid, 0, procedure->doc);
}

const PgTable pg_column_tables[] = {
    {"pg_attribute", 1249,
     "attrelid oid, attname name, atttypid oid, attstattarget int4 = -1, attlen int2, "
     "attnum int2, attndims int4, attcacheoff int4 = -1, atttypmod int4, attbyval bool, "
     "attalign \"char\", attstorage \"char\", attcompression \"char\" = , attnotnull bool, "
     "atthasdef bool, atthasmissing bool = f, attidentity \"char\" = , attgenerated \"char\" = , "
     "attisdropped bool = f, attislocal bool = t, attinhcount int4 = 0, attcollation oid, "
     "attacl aclitem[], attoptions text[], attfdwoptions text[], attmissingval anyarray",
     .add_relation = add_attributes, .key.oid = "attrelid", .is_costly = true},
    {"pg_attrdef", OID_PG_ATTRDEF, "oid oid, adrelid oid, adnum int2, adbin pg_node_tree",
     .add_relation = add_defaults, .key.oid = "adrelid"},
    {"pg_description", 2609, "objoid oid, classoid oid, objsubid int4, description text",
     .add_schema = add_schema_comment, .add_relation = add_relation_comments,
     .add_procedure = add_procedure_comment, .key.oid = "objoid"},
    {0},
};
