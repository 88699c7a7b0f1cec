// The catalogs of functions, aggregates and operators.
#include "catalog/pg/tables.h"

static bool set_arguments(const Walk *walk, const Procedure *procedure) {
    uint32_t count = procedure->arguments.count, default_count = 0;
    const char **names = (const char **)arena_array(walk->scratch, count, sizeof *names, walk->err);
    TRY(names);
    Buffer types = buffer_new(walk->scratch);
    bool has_names = false;
    for (uint32_t i = 0; i < count; i++) {
        const ProcedureArgument *argument = &procedure->arguments.items[i];
        buffer_format(&types, "%s%u", i ? " " : "", argument->type);
        names[i] = argument->name ? argument->name : "";
        has_names |= argument->name != NULL;
        default_count += argument->default_text != NULL;
    }
    const char *text = buffer_text(&types, walk->err);
    TRY(text);
    if (has_names) TRY(walk_set_texts(walk, "proargnames", names, count));
    uint32_t variadic =
        procedure->is_variadic && count ? procedure->arguments.items[count - 1].type : 0;
    return SET_CELLS(
        walk, {"provariadic", system_number(variadic)}, {"pronargs", system_number(count)},
        {"pronargdefaults", system_number(default_count)}, {"proargtypes", system_text(text)});
}

static bool add_function(const Walk *walk, const Procedure *procedure) {
    enum { USUAL_SET_ROWS = 1000 };
    if (procedure->kind == PROCEDURE_OPERATOR) return true;
    char kind = (char)procedure->kind;
    return set_arguments(walk, procedure) &&
           ADD_ROW(walk, {"oid", system_number(procedure->oid)},
                   {"proname", system_text(procedure->name)}, {"proowner", system_owner_cell(walk)},
                   {"prorows", system_number(procedure->returns_set ? USUAL_SET_ROWS : 0)},
                   {"prokind", letter_cell(&kind)},
                   {"proisstrict", value_bool(procedure->is_strict)},
                   {"proretset", value_bool(procedure->returns_set)},
                   {"provolatile", system_text(procedure->is_volatile ? "v" : "s")},
                   {"prorettype", system_number(procedure->result_type)},
                   {"prosrc", system_text(procedure->name)});
}

static bool add_aggregate(const Walk *walk, const Procedure *procedure) {
    if (procedure->kind != PROCEDURE_AGGREGATE) return true;
    return walk_set_procedure(walk, "aggfnoid", procedure) &&
           ADD_ROW(walk, {"aggkind", system_text(procedure->is_ordered_set ? "o" : "n")},
                   {"aggnumdirectargs",
                    system_number(procedure->is_ordered_set ? procedure->arguments.count : 0)});
}

static bool add_operator(const Walk *walk, const Procedure *procedure) {
    if (procedure->kind != PROCEDURE_OPERATOR) return true;
    const ProcedureArgument *operands = procedure->arguments.items;
    bool is_binary = procedure->arguments.count == 2;
    return ADD_ROW(walk, {"oid", system_number(procedure->oid)},
                   {"oprname", system_text(procedure->name)}, {"oprowner", system_owner_cell(walk)},
                   {"oprkind", system_text(is_binary ? "b" : "l")},
                   {"oprleft", system_number(is_binary ? operands[0].type : 0)},
                   {"oprright", system_number(operands[is_binary].type)},
                   {"oprresult", system_number(procedure->result_type)});
}

static bool add_language(const Walk *walk) {
    return ADD_ROW(walk, {"lanowner", system_owner_cell(walk)});
}

// ---- information_schema

static bool set_specific_name(const Walk *walk, const Procedure *procedure) {
    const char *name =
        arena_format(walk->scratch, walk->err, "%s_%u", procedure->name, procedure->oid);
    return name && SET_CELLS(walk, {"specific_catalog", database_cell(walk)},
                             {"specific_schema", system_text(PG_CATALOG)},
                             {"specific_name", system_text(name)});
}

static bool add_routine(const Walk *walk, const Procedure *procedure) {
    if (procedure->kind == PROCEDURE_OPERATOR) return true;
    bool is_function = procedure->kind == PROCEDURE_FUNCTION;
    return set_specific_name(walk, procedure) &&
           walk_set_standard_type(walk, procedure->result_type, true) &&
           ADD_ROW(walk, {"routine_catalog", database_cell(walk)},
                   {"routine_schema", system_text(PG_CATALOG)},
                   {"routine_name", system_text(procedure->name)},
                   {"routine_type", system_text(is_function ? "FUNCTION" : NULL)},
                   {"is_null_call", yes_or_no(procedure->is_strict)});
}

static bool add_parameters(const Walk *walk, const Procedure *procedure) {
    if (procedure->kind == PROCEDURE_OPERATOR) return true;
    for (uint32_t i = 0; i < procedure->arguments.count; i++) {
        const ProcedureArgument *argument = &procedure->arguments.items[i];
        TRY(set_specific_name(walk, procedure));
        TRY(walk_set_standard_type(walk, argument->type, false));
        TRY(ADD_ROW(walk, {"ordinal_position", system_number(i + 1)},
                    {"parameter_name", system_text(argument->name)},
                    {"parameter_default", system_text(argument->default_text)}));
    }
    return true;
}

const PgTable pg_routine_tables[] = {
    {"pg_proc", OID_PG_PROC,
     "oid oid, proname name, pronamespace oid = 11, proowner oid, prolang oid = 12, "
     "procost float4 = 1, prorows float4, provariadic oid, prosupport regproc = -, "
     "prokind \"char\", prosecdef bool = f, proleakproof bool = f, proisstrict bool, "
     "proretset bool, provolatile \"char\", proparallel \"char\" = s, pronargs int2, "
     "pronargdefaults int2, prorettype oid, proargtypes oidvector, proallargtypes oid[], "
     "proargmodes \"char\"[], proargnames text[], proargdefaults pg_node_tree, "
     "protrftypes oid[], prosrc text, probin text, prosqlbody pg_node_tree, proconfig text[], "
     "proacl aclitem[]",
     .add_procedure = add_function},
    {"pg_aggregate", 2600,
     "aggfnoid regproc, aggkind \"char\", aggnumdirectargs int2, aggtransfn regproc = -, "
     "aggfinalfn regproc = -, aggcombinefn regproc = -, aggserialfn regproc = -, "
     "aggdeserialfn regproc = -, aggmtransfn regproc = -, aggminvtransfn regproc = -, "
     "aggmfinalfn regproc = -, aggfinalextra bool = f, aggmfinalextra bool = f, "
     "aggfinalmodify \"char\" = r, aggmfinalmodify \"char\" = r, aggsortop oid = 0, "
     "aggtranstype oid = 2281, aggtransspace int4 = 0, aggmtranstype oid = 0, "
     "aggmtransspace int4 = 0, agginitval text, aggminitval text",
     .add_procedure = add_aggregate},
    {"pg_operator", OID_PG_OPERATOR,
     "oid oid, oprname name, oprnamespace oid = 11, oprowner oid, oprkind \"char\", "
     "oprcanmerge bool = f, oprcanhash bool = f, oprleft oid, oprright oid, oprresult oid, "
     "oprcom oid = 0, oprnegate oid = 0, oprcode regproc = -, oprrest regproc = -, "
     "oprjoin regproc = -",
     .add_procedure = add_operator},
    {"pg_language", 2612,
     "oid oid = 12, lanname name = internal, lanowner oid, lanispl bool = f, "
     "lanpltrusted bool = f, lanplcallfoid oid = 0, laninline oid = 0, lanvalidator oid = 0, "
     "lanacl aclitem[]",
     .add_rows = add_language},
    {"routines", 0,
     "specific_*, routine_*, routine_type varchar, module_*, udt_*, data_type varchar, "
     "character_maximum_length int4, character_octet_length int4, character_set_*, collation_*, "
     "numeric_precision int4, numeric_precision_radix int4, numeric_scale int4, "
     "datetime_precision int4, interval_type varchar, interval_precision int4, type_udt_*, "
     "scope_*, maximum_cardinality int4, dtd_identifier name = 0, "
     "routine_body varchar = EXTERNAL, routine_definition varchar, external_name varchar, "
     "external_language varchar = INTERNAL, parameter_style varchar = GENERAL, "
     "is_deterministic varchar(3) = NO, sql_data_access varchar = MODIFIES, "
     "is_null_call varchar(3), sql_path varchar, schema_level_routine varchar(3) = YES, "
     "max_dynamic_result_sets int4 = 0, is_user_defined_cast varchar(3), "
     "is_implicitly_invocable varchar(3), security_type varchar = INVOKER, to_sql_specific_*, "
     "as_locator varchar(3) = NO, created timestamptz, last_altered timestamptz, "
     "new_savepoint_level varchar(3), is_udt_dependent varchar(3) = NO, "
     "result_cast_from_data_type varchar, result_cast_as_locator varchar(3), "
     "result_cast_char_max_length int4, result_cast_char_octet_length int4, "
     "result_cast_char_set_*, result_cast_collation_*, result_cast_numeric_precision int4, "
     "result_cast_numeric_precision_radix int4, result_cast_numeric_scale int4, "
     "result_cast_datetime_precision int4, result_cast_interval_type varchar, "
     "result_cast_interval_precision int4, result_cast_type_udt_*, result_cast_scope_*, "
     "result_cast_maximum_cardinality int4, result_cast_dtd_identifier name",
     .add_procedure = add_routine},
    {"parameters", 0,
     "specific_*, ordinal_position int4, parameter_mode varchar = IN, is_result varchar(3) = NO, "
     "as_locator varchar(3) = NO, parameter_name name, data_type varchar, "
     "character_maximum_length int4, character_octet_length int4, character_set_*, collation_*, "
     "numeric_precision int4, numeric_precision_radix int4, numeric_scale int4, "
     "datetime_precision int4, interval_type varchar, interval_precision int4, udt_*, scope_*, "
     "maximum_cardinality int4, dtd_identifier name, parameter_default varchar",
     .add_procedure = add_parameters},
    {0},
};
