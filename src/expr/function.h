// Scalar functions and operators. Each overload is one row of a table under expr/functions:
//
//     {.name = "repeat", .signature = "(s text, times integer) -> text", .kernel = repeat,
//      .flags = FUNCTION_CAN_FAIL,
//      .doc = "Joins `times` copies of `s`.", .example = "repeat('ab', 3)", .result = "ababab"},
//
// A signature names types as type_id_name does, or as "double", "time", "timestamp" and
// "timestamptz". Besides:
//   numeric   The argument keeps its precision and scale, or gets those of cast_numeric_type.
//             As the result it is the first argument's type, unless `bind` says otherwise.
//   array, record, map
//             The argument keeps its type. A quoted literal takes that of another such argument,
//             or for "array" becomes a list of the "any" argument. As the result it is the first
//             such argument's type, unless `bind` says otherwise.
//   text[]    A list of that type, and likewise for any other type without modifiers.
//   oid       And likewise the other names of vector/system_type.h.
//   any       All such arguments are cast to their common type, which "-> any" gives too.
//             A row with `bind` gets them as they are.
//   = 0       After a type: the argument's default, read as a quoted literal would be. It may
//             stand in quotes, but has no comma or parenthesis.
//   ...       After the last argument's type: it may repeat.
// An operator is named by its symbol, and a prefix operator has one argument.
#pragma once

#include "expr/build/build.h"
#include "kernel/operand.h"

// One run of a kernel. Encodings and NULLs are the evaluator's work: an argument is flat or
// constant, and if all are constant there is one row, unless the function is volatile.
typedef struct Call {
    const Expr *expr;
    const Vector *args;
    uint32_t arg_count;
    uint32_t rows; // From 1 to BATCH_MAX_ROWS.
    // Flat, and NULL already wherever an argument is. The kernel writes every value, under NULLs
    // too, but fails only for a row that is not NULL. Its text may borrow from the arguments.
    Vector *result;
    void *prepared; // What `prepare` made.
    Arena *scratch;
    Error *err;
} Call;

typedef enum FunctionFlags {
    FUNCTION_CAN_FAIL = 1,      // For some arguments. Running out of memory does not count.
    FUNCTION_VOLATILE = 2,      // Equal arguments can give different results.
    FUNCTION_HANDLES_NULLS = 4, // The result starts without NULLs, whatever the arguments hold.
    FUNCTION_MAY_BE_NULL = 8,   // It can give NULL when no argument is NULL.
    // It stands for a row for each element of the list that it gives. In FROM, the fields of a
    // struct element are the columns.
    FUNCTION_RETURNS_SET = 16,
} FunctionFlags;

typedef struct Function {
    const char *name;
    const char *signature;
    bool (*kernel)(const Call *call);
    unsigned flags;
    int variant; // Tells apart rows that share a kernel or a hook.

    // The hooks are optional.
    // Settles what the signature leaves open. The arguments are cast already, and may be replaced.
    bool (*bind)(const ExprBuilder *builder, const struct Function *function, const Expr **args,
                 uint32_t count, Type *result);
    // Narrows FUNCTION_CAN_FAIL by this call's types and constants. Leaves out the arguments' own
    // failures.
    bool (*can_fail)(const Expr *call);
    // Narrows it further: whether no arguments within these bounds make the call fail.
    bool (*is_safe)(const Expr *call, const Bounds *args);
    // Narrows FUNCTION_MAY_BE_NULL: whether all arguments within these bounds give a value.
    bool (*gives_value)(const Expr *call, const Bounds *args);
    // Given each argument's bounds, sets the result's `min` and `max`, which start as the type's
    // and are clamped to it afterwards. Called only if the result's type has a range.
    void (*bounds)(const Expr *call, const Bounds *args, Bounds *out);
    // Runs once per task, before the first row, to digest the arguments that are EXPR_CONSTANT.
    bool (*prepare)(const Expr *call, Arena *arena, void **prepared, Error *err);

    const Expr *body; // Of a lambda, whose every call has a function of its own.

    const char *alias_of; // A row with only this and a name lends the name that function's rows.
    const char *doc;      // An overload may leave it to the row above.
    const char *example, *result;
} Function;

// The functions of one folder of expr/functions, and one section of the reference.
typedef struct FunctionTopic {
    const char *title;
    const Function *const *tables; // Each ends with a row that has no name. NULL follows the last.
} FunctionTopic;

// All the topics, then NULL.
extern const FunctionTopic *const function_topics[];

// Walks over the rows of all the topics. Starts as zeros.
typedef struct FunctionCursor {
    uint32_t topic, table;
    const Function *next;
} FunctionCursor;

// The next row with this name, or with any if `name` is NULL. NULL after the last.
const Function *function_next(FunctionCursor *cursor, const char *name);

// Brings a numeric to a finer scale for a comparison. What does not fit becomes ±10^38, which is
// beyond every numeric, so the order holds and nothing fails. SQL cannot name it.
extern const Function align_scale_function;

// Argument `arg` of `call` at `row`, as an lvalue of the C type `Item`.
#define CALL_ARG(Item, call, arg, row)                                                             \
    (((const Item *)(call)->args[arg].values)[call_position(call, arg, row)])

// The result at `row`, likewise.
#define CALL_RESULT(Item, call, row) (((Item *)(call)->result->values)[row])

static inline bool call_arg_is_constant(const Call *call, size_t arg) {
    return call->args[arg].encoding == ENCODING_CONSTANT;
}

// Where `row` lies in the values of argument `arg`.
static inline size_t call_position(const Call *call, size_t arg, size_t row) {
    return call_arg_is_constant(call, arg) ? 0 : row;
}

static inline bool call_arg_is_null(const Call *call, size_t arg, size_t row) {
    return !validity_get(call->args[arg].validity, call_position(call, arg, row));
}

static inline bool call_is_null(const Call *call, size_t row) {
    return !validity_get(call->result->validity, row);
}

static inline Operand call_operand(const Call *call, size_t arg) {
    return (Operand){call->args[arg].values, call_arg_is_constant(call, arg)};
}

// An argument of a call whose other arguments are constant, as a flat vector of the call's rows.
static inline Vector call_flat_arg(const Call *call, size_t arg) {
    Vector flat = call->args[arg];
    flat.encoding = ENCODING_FLAT;
    flat.value_count = call->rows;
    return flat;
}

static inline int call_variant(const Call *call) {
    return call->expr->function->variant;
}

static inline const TextStyle *call_style(const Call *call) {
    return session_style(call->expr->session);
}

static inline const TimeZone *call_zone(const Call *call) {
    return session_zone(call->expr->session);
}

MUST_USE bool call_set_null(const Call *call, size_t row);

// Fails with 57014 if the statement has been cancelled: for a kernel that one value can keep busy.
MUST_USE bool call_check_cancelled(const Call *call);
MUST_USE bool session_check_cancelled(const ExprSession *session, Error *err);

// The body of a kernel that has no tighter loop: runs `step` on each row that is not NULL, and
// zeroes the rest.
MUST_USE static inline ALWAYS_INLINE bool call_each_row(const Call *call,
                                                        bool (*step)(const Call *, size_t row)) {
    if (call->result->validity)
        memset(call->result->values, 0, call->rows * type_width(call->result->type));
    // Values may be long, so a whole batch is too much between checks.
    enum { ROWS_PER_CHECK = 128 };
    for (size_t row = 0; row < call->rows;) {
        if (row > 0) TRY(call_check_cancelled(call));
        for (size_t end = MIN(row + ROWS_PER_CHECK, call->rows); row < end; row++)
            if (!call_is_null(call, row)) TRY(step(call, row));
    }
    return true;
}

// Defines the kernel `name` from `static bool name_row(const Call *call, size_t row)`.
#define ROW_KERNEL(name)                                                                           \
    static bool name(const Call *call) {                                                           \
        return call_each_row(call, name##_row);                                                    \
    }
