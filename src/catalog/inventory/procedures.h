// The functions, aggregates and operators as PostgreSQL's catalogs describe theirs. A type's input
// and output functions are among them, because clients tell types apart by those.
// Ownership: the arena given. Threads: any.
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "vector/pg_type.h"

typedef enum ProcedureKind {
    PROCEDURE_FUNCTION = 'f', // The first three are as in pg_proc.
    PROCEDURE_AGGREGATE = 'a',
    PROCEDURE_WINDOW = 'w',
    PROCEDURE_OPERATOR = 'o',
} ProcedureKind;

typedef struct ProcedureArgument {
    const char *name; // May be NULL.
    uint32_t type;
    const char *default_text; // May be NULL.
} ProcedureArgument;

typedef struct Procedure {
    uint32_t oid; // The same in every process of one version of tarn.
    const char *name;
    const char *doc; // May be NULL.
    ProcedureKind kind;
    ARRAY(ProcedureArgument) arguments;
    uint32_t result_type;
    bool is_variadic, returns_set, is_strict, is_volatile;
    bool is_ordered_set; // It takes WITHIN GROUP, and `arguments` are those before that.
} Procedure;

typedef ARRAY(Procedure) Procedures;

// By rising OID.
MUST_USE bool procedures_list(Arena *arena, Procedures *out, Error *err);

// NULL if there is none.
const Procedure *procedures_find(Procedures procedures, uint32_t oid);

// As pg_get_function_arguments gives them: "s text, n integer DEFAULT 1".
void procedure_write_arguments(const Procedure *procedure, bool with_defaults, Buffer *out);

typedef enum TypeFunction {
    TYPE_INPUT,
    TYPE_OUTPUT,
    TYPE_RECEIVE,
    TYPE_SEND,
    TYPE_FUNCTION_COUNT
} TypeFunction;

// A NULL type stands for all arrays. The OID is 0 if the type has no such function.
MUST_USE bool type_procedure(const PgTypeEntry *type, TypeFunction which, Arena *arena,
                             Procedure *out, Error *err);
