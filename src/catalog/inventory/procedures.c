// Reads the signatures of the function reference. Those of aggregates and of the binder's own forms
// are written for people, so whatever names no single type becomes `anyelement`.
#include "catalog/inventory/procedures.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/c_string.h"
#include "expr/function.h"
#include "expr/reference.h"

enum { OID_FIRST_PROCEDURE = 7000 }; // Above PostgreSQL's catalogs and types.
enum { OID_BYTEA = 17, OID_CSTRING = 2275, OID_ANYARRAY = 2277, OID_INTERNAL = 2281 };
enum { OID_ANYELEMENT = 2283 };

// ---- The functions of types

bool type_procedure(const PgTypeEntry *type, TypeFunction which, Arena *arena, Procedure *out,
                    Error *err) {
    static const char *const endings[] = {"in", "out", "recv", "send"};
    static const uint32_t outer_types[] = {OID_CSTRING, OID_CSTRING, OID_INTERNAL, OID_BYTEA};
    *out = (Procedure){.kind = PROCEDURE_FUNCTION, .is_strict = true};
    if (type && type->lacks_binary_form && which >= TYPE_RECEIVE) return true;
    uint32_t place = type ? (uint32_t)(type - pg_type_entries) + 1 : 0;
    uint32_t own_type = type ? type->oid : OID_ANYARRAY;
    bool reads = which == TYPE_INPUT || which == TYPE_RECEIVE;
    out->oid = OID_FIRST_PROCEDURE + place * TYPE_FUNCTION_COUNT + which;
    out->name =
        arena_format(arena, err, "%s%s", type ? type->function_prefix : "array_", endings[which]);
    out->result_type = reads ? own_type : outer_types[which];
    ProcedureArgument argument = {.type = reads ? outer_types[which] : own_type};
    return out->name && ARRAY_PUSH(arena, &out->arguments, argument, err);
}

static bool add_type_procedures(const PgTypeEntry *type, Arena *arena, Procedures *out,
                                Error *err) {
    for (TypeFunction which = 0; which < TYPE_FUNCTION_COUNT; which++) {
        Procedure procedure;
        TRY(type_procedure(type, which, arena, &procedure, err));
        if (procedure.oid != 0) TRY(ARRAY_PUSH(arena, out, procedure, err));
    }
    return true;
}

// ---- Signatures

// Drops spaces, and the brackets that mark an argument as optional.
static char *trim(char *text) {
    text += strspn(text, " []");
    size_t length = strlen(text);
    while (length > 0 && strchr(" []", text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

static uint32_t find_leaf_type(const char *name) {
    if (strcmp(name, "array") == 0) return OID_ANYARRAY;
    if (strcmp(name, "any") == 0) return OID_ANYELEMENT;
    if (strcmp(name, "double") == 0) name = "float8";
    for (TypeId id = TYPE_BOOL; id <= TYPE_JSONB; id++)
        if (strcmp(name, type_id_name(id)) == 0) return pg_type_of(type_of(id)).oid;
    for (const PgTypeEntry *type = pg_type_entries; type->name; type++)
        if (strcmp(name, type->name) == 0) return type->oid;
    return OID_ANYELEMENT;
}

static uint32_t read_type(char *text) {
    bool is_array = text_cut(text, "[]") != NULL;
    uint32_t leaf = find_leaf_type(trim(text));
    const PgTypeEntry *entry = is_array ? pg_type_entry(leaf) : NULL;
    if (entry && entry->array_oid != 0) return entry->array_oid;
    return is_array ? OID_ANYARRAY : leaf;
}

static bool read_argument(char *text, Arena *arena, Procedure *out, Error *err) {
    out->is_variadic |= text_cut(text, "...") != NULL;
    char *default_text = text_cut(text, " = ");
    char *name = text + strspn(text, " []");
    if (*name == '\0') return true;
    char *type = text_cut(name, " ");
    ProcedureArgument argument = {.name = isalpha((unsigned char)*name) ? trim(name) : NULL,
                                  .type = type ? read_type(type) : OID_ANYELEMENT,
                                  .default_text = default_text};
    return ARRAY_PUSH(arena, &out->arguments, argument, err);
}

static bool read_signature(const char *signature, Arena *arena, Procedure *out, Error *err) {
    char *text = arena_text(arena, signature, strlen(signature), err);
    TRY(text);
    out->is_ordered_set = strstr(text, "WITHIN GROUP") != NULL;
    char *result = text_cut(text, "-> ");
    char *element = result ? text_cut(result, "setof ") : NULL;
    out->returns_set |= element != NULL;
    out->result_type = result ? read_type(element ? element : result) : OID_ANYELEMENT;
    text_cut(text, ")");
    for (char *argument = text_cut(text, "("), *next; argument; argument = next) {
        next = text_cut(argument, ",");
        TRY(read_argument(argument, arena, out, err));
    }
    return true;
}

// ---- The list

// A set-returning function is declared with the list whose elements it gives.
static uint32_t element_type(uint32_t list) {
    const PgTypeEntry *entry = pg_type_entry(list);
    return entry && entry->array_oid == list ? entry->oid : OID_ANYELEMENT;
}

static ProcedureKind kind_of(const ReferenceEntry *entry) {
    if (entry->kind == REFERENCE_AGGREGATE) return PROCEDURE_AGGREGATE;
    if (entry->kind == REFERENCE_WINDOW) return PROCEDURE_WINDOW;
    bool is_word = isalpha((unsigned char)entry->name[0]) || entry->name[0] == '_';
    return is_word ? PROCEDURE_FUNCTION : PROCEDURE_OPERATOR;
}

static bool add_entry(const ReferenceEntry *entry, Arena *arena, Procedures *out, Error *err) {
    bool is_scalar = entry->kind == REFERENCE_SCALAR;
    Procedure procedure = {.doc = entry->doc,
                           .kind = kind_of(entry),
                           .returns_set = entry->flags & FUNCTION_RETURNS_SET,
                           .is_strict = is_scalar && !(entry->flags & FUNCTION_HANDLES_NULLS),
                           .is_volatile = entry->flags & FUNCTION_VOLATILE};
    TRY(read_signature(entry->signature, arena, &procedure, err));
    if (entry->flags & FUNCTION_RETURNS_SET)
        procedure.result_type = element_type(procedure.result_type);
    char *names =
        arena_format(arena, err, "%s %s", entry->name, entry->aliases ? entry->aliases : "");
    TRY(names);
    for (char *name = names, *next; name && *name; name = next) {
        next = text_cut(name, " ");
        procedure.name = name;
        procedure.oid = out->items[out->count - 1].oid + 1;
        TRY(ARRAY_PUSH(arena, out, procedure, err));
    }
    return true;
}

bool procedures_list(Arena *arena, Procedures *out, Error *err) {
    *out = (Procedures){0};
    Reference reference;
    TRY(add_type_procedures(NULL, arena, out, err));
    for (const PgTypeEntry *type = pg_type_entries; type->name; type++)
        TRY(add_type_procedures(type, arena, out, err));
    TRY(reference_list(arena, &reference, err));
    for (uint32_t i = 0; i < reference.count; i++)
        TRY(add_entry(&reference.items[i], arena, out, err));
    return true;
}

static int compare_oid(const void *key, const void *item) {
    uint32_t oid = *(const uint32_t *)key, other = ((const Procedure *)item)->oid;
    return (oid > other) - (oid < other);
}

const Procedure *procedures_find(Procedures procedures, uint32_t oid) {
    return bsearch(&oid, procedures.items, procedures.count, sizeof(Procedure), compare_oid);
}

void procedure_write_arguments(const Procedure *procedure, bool with_defaults, Buffer *out) {
    for (uint32_t i = 0; i < procedure->arguments.count; i++) {
        const ProcedureArgument *argument = &procedure->arguments.items[i];
        if (i > 0) buffer_append_text(out, ", ");
        if (procedure->is_variadic && i + 1 == procedure->arguments.count)
            buffer_append_text(out, "VARIADIC ");
        if (argument->name) buffer_format(out, "%s ", argument->name);
        buffer_append_text(out, pg_type_format(argument->type, NULL).text);
        if (with_defaults && argument->default_text)
            buffer_format(out, " DEFAULT %s", argument->default_text);
    }
}
