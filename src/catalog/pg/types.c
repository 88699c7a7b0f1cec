// The catalogs of types and of the casts between them.
#include "catalog/pg/tables.h"
#include "expr/cast/cast.h"

TypeFacts type_facts(uint32_t oid) {
    const PgTypeEntry *entry = pg_type_entry(oid);
    if (oid == entry->oid)
        return (TypeFacts){.entry = entry,
                           .is_by_value = entry->length > 0 && entry->length <= 8,
                           .length = entry->length,
                           .alignment = entry->alignment,
                           .storage = entry->storage};
    return (TypeFacts){.entry = entry,
                       .is_array = true,
                       .length = -1,
                       .alignment = entry->alignment == 'd' ? 'd' : 'i',
                       .storage = 'x'};
}

static const char *catalog_type_name(const Walk *walk, TypeFacts facts) {
    if (!facts.is_array) return facts.entry->name;
    return arena_format(walk->scratch, walk->err, "_%s", facts.entry->name);
}

bool walk_set_standard_type(const Walk *walk, uint32_t oid, bool is_result) {
    TypeFacts facts = type_facts(oid);
    TypeName formatted = pg_type_format(oid, NULL);
    bool has_elements = facts.length == -1 && (facts.is_array || facts.entry->element_oid != 0);
    const char *data_type = has_elements ? "ARRAY" : formatted.text;
    const char *name = catalog_type_name(walk, facts);
    TRY(name && arena_keep_text(walk->scratch, &data_type, walk->err));
    return SET_CELLS(walk, {"data_type", system_text(data_type)},
                     {is_result ? "type_udt_catalog" : "udt_catalog", database_cell(walk)},
                     {is_result ? "type_udt_schema" : "udt_schema", system_text(PG_CATALOG)},
                     {is_result ? "type_udt_name" : "udt_name", system_text(name)});
}

static bool set_type_functions(const Walk *walk, TypeFacts facts) {
    static const char *const columns[] = {"typinput", "typoutput", "typreceive", "typsend"};
    for (TypeFunction which = 0; which < TYPE_FUNCTION_COUNT; which++) {
        Procedure procedure;
        TRY(type_procedure(facts.is_array ? NULL : facts.entry, which, walk->scratch, &procedure,
                           walk->err));
        TRY(walk_set_procedure(walk, columns[which], &procedure));
    }
    return true;
}

static bool add_type(const Walk *walk, uint32_t oid) {
    TypeFacts facts = type_facts(oid);
    const PgTypeEntry *entry = facts.entry;
    // An array of records is a pseudo-type too, though that of cstring is not.
    bool is_pseudo = facts.is_array ? entry->id == TYPE_STRUCT
                                    : entry->category == 'P' || entry->category == 'X';
    const char *category = facts.is_array && !is_pseudo ? "A" : &entry->category;
    const char *name = catalog_type_name(walk, facts);
    TRY(name && set_type_functions(walk, facts));
    return ADD_ROW(
        walk, {"oid", system_number(oid)}, {"typname", system_text(name)},
        {"typowner", system_owner_cell(walk)}, {"typlen", system_integer(facts.length)},
        {"typbyval", value_bool(facts.is_by_value)},
        {"typtype", system_text(is_pseudo ? "p" : "b")}, {"typcategory", letter_cell(category)},
        {"typispreferred", value_bool(!facts.is_array && entry->is_preferred)},
        {"typdelim", system_text(",")},
        {"typelem", system_number(facts.is_array ? entry->oid : entry->element_oid)},
        {"typarray", system_number(facts.is_array ? 0 : entry->array_oid)},
        {"typalign", letter_cell(&facts.alignment)}, {"typstorage", letter_cell(&facts.storage)},
        {"typcollation", system_number(entry->collation)});
}

static bool add_types(const Walk *walk) {
    for (const PgTypeEntry *entry = pg_type_entries; entry->name; entry++) {
        TRY(add_type(walk, entry->oid));
        if (entry->array_oid != 0) TRY(add_type(walk, entry->array_oid));
    }
    return true;
}

// ---- Casts

static Type type_of_entry(const PgTypeEntry *entry) {
    return entry->system != SYSTEM_NONE ? system_type(entry->system) : type_of(entry->id);
}

static bool is_plain(const PgTypeEntry *entry) {
    Type type = type_of_entry(entry);
    return type.id != TYPE_UNKNOWN && entry->category != 'P' && !type_is_nested(type);
}

static bool add_casts_from(const Walk *walk, const PgTypeEntry *from) {
    static const char *const contexts[] = {
        [CAST_IMPLICIT] = "i", [CAST_ASSIGNMENT] = "a", [CAST_EXPLICIT] = "e"};
    for (const PgTypeEntry *to = pg_type_entries; to->name; to++) {
        if (to == from || !is_plain(to)) continue;
        CastContext context = cast_context(type_of_entry(from), type_of_entry(to));
        if (context == CAST_NEVER) continue;
        TRY(ADD_ROW(walk, {"oid", system_number(part_oid(from->oid, (int32_t)to->oid))},
                    {"castsource", system_number(from->oid)},
                    {"casttarget", system_number(to->oid)},
                    {"castcontext", system_text(contexts[context])}));
    }
    return true;
}

static bool add_casts(const Walk *walk) {
    for (const PgTypeEntry *from = pg_type_entries; from->name; from++)
        if (is_plain(from)) TRY(add_casts_from(walk, from));
    return true;
}

const PgTable pg_type_tables[] = {
    {"pg_type", 1247,
     "oid oid, typname name, typnamespace oid = 11, typowner oid, typlen int2, typbyval bool, "
     "typtype \"char\", typcategory \"char\", typispreferred bool, typisdefined bool = t, "
     "typdelim \"char\", typrelid oid = 0, typsubscript regproc = -, typelem oid, typarray oid, "
     "typinput regproc = -, typoutput regproc = -, typreceive regproc = -, typsend regproc = -, "
     "typmodin regproc = -, typmodout regproc = -, typanalyze regproc = -, typalign \"char\", "
     "typstorage \"char\", typnotnull bool = f, typbasetype oid = 0, typtypmod int4 = -1, "
     "typndims int4 = 0, typcollation oid, typdefaultbin pg_node_tree, typdefault text, "
     "typacl aclitem[]",
     .add_rows = add_types},
    {"pg_cast", 2605,
     "oid oid, castsource oid, casttarget oid, castfunc oid = 0, castcontext \"char\", "
     "castmethod \"char\" = f",
     .add_rows = add_casts},
    {0},
};
