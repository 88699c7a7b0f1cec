// array_agg, string_agg and the JSON aggregates, which put all their values together in order.
#include "base/cancel_watch.h"
#include "expr/aggregates/state/records.h"
#include "expr/evaluator/evaluator.h"
#include "vector/packed.h"

// ---- Lists

// Makes a list of each argument.
typedef struct Lister {
    ListBuilder builders[RECORD_MAX_VALUES];
    Vector *lists;
    Arena *scratch;
} Lister;

static bool list_group(void *context, const Records *records, size_t row, Error *err) {
    Lister *lister = context;
    for (uint32_t arg = 0; arg < records->shape.value_count; arg++) {
        ListBuilder *builder = &lister->builders[arg];
        for (size_t i = 0; i < records->count; i++) {
            const uint64_t *record;
            TRY(cancel_check_at(i, err) && records_get(records, i, &record, err));
            list_builder_add(builder, record_value(records, record, arg));
        }
        String *list = (String *)lister->lists[arg].values + row;
        TRY(list_builder_finish(builder, lister->scratch, list, err));
    }
    return true;
}

// `out` has a vector for each argument. Only the first gets its NULLs.
static bool finish_lists(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                         Error *err) {
    Lister lister = {.lists = out, .scratch = scratch};
    for (uint32_t arg = 0; arg < call->arg_count - call->order_count; arg++)
        lister.builders[arg] = list_builder_new(call->args[arg]->type, scratch);
    return records_finish(call, states, list_group, &lister, out, scratch, err);
}

static bool resolve_list(AggregateDraft *draft) {
    const ExprBuilder *builder = draft->builder;
    TRY(draft_settle(draft, 0));
    TRY(type_list(draft->args[0]->type, builder->arena, &draft->call->type, builder->err));
    draft->call->strict_count = 0;
    return records_use(draft, finish_lists) && draft_follow_order(draft);
}

// ---- A scalar function of those lists

static bool finish_applied(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                           Error *err) {
    ColumnId ids[RECORD_MAX_VALUES] = {0, 1};
    ColumnList columns = {.items = ids, .count = call->arg_count - call->order_count};
    Batch lists;
    TRY(batch_alloc(columns.count, out->value_count, scratch, &lists, err));
    for (uint32_t arg = 0; arg < columns.count; arg++) {
        Vector *list = &lists.columns[arg];
        *list = *out;
        TRY(type_list(call->args[arg]->type, scratch, &list->type, err));
        TRY(list->values = arena_buffer(scratch, out->value_count, sizeof(String), err));
        memset(list->values, 0, out->value_count * sizeof(String));
    }
    TRY(finish_lists(call, states, lists.columns, scratch, err));

    Evaluator *evaluator;
    Vector results;
    TRY(evaluator_new(&call->finisher, 1, columns, scratch, &evaluator, err));
    TRY(evaluator_run(evaluator, &lists, scratch, &results, err));
    TRY(vector_flatten(&results, out->value_count, scratch, &results, err));
    out->values = results.values; // They are NULL just where the lists are.
    return true;
}

typedef enum JsonResult {
    AS_JSON_ARRAY,
    AS_JSONB_ARRAY,
    AS_JSON_OBJECT,
    AS_JSONB_OBJECT
} JsonResult;

static bool resolve_json(AggregateDraft *draft) {
    static const char *const finishers[] = {[AS_JSON_ARRAY] = "list_to_json",
                                            [AS_JSONB_ARRAY] = "to_jsonb",
                                            [AS_JSON_OBJECT] = "lists_to_json",
                                            [AS_JSONB_OBJECT] = "lists_to_jsonb"};
    const ExprBuilder *builder = draft->builder;
    AggregateCall *call = draft->call;
    const Expr *lists[RECORD_MAX_VALUES] = {0};
    for (uint32_t arg = 0; arg < draft->arg_count; arg++) {
        Type type;
        TRY(draft_settle(draft, arg));
        TRY(type_list(draft->args[arg]->type, builder->arena, &type, builder->err));
        TRY(lists[arg] = build_column(builder, arg, type));
    }
    TRY(call->finisher = build_call(builder, finishers[call->variant], lists, draft->arg_count));
    call->type = call->finisher->type;
    call->strict_count = 0;
    return records_use(draft, finish_applied) && draft_follow_order(draft);
}

// ---- Joined text

typedef struct Joiner {
    const Value *delimiter; // NULL if each row has its own.
    String *results;
    Arena *scratch;
} Joiner;

// What stands before a value.
static const String *delimiter_of(const Joiner *joiner, const Records *records,
                                  const uint64_t *record, size_t index) {
    static const String none = {.words = {0, 0}};
    const Value *constant = joiner->delimiter;
    if (index == 0) return &none;
    if (constant) return constant->is_null ? &none : &constant->as.string;
    const String *own = record_value(records, record, 1);
    return own ? own : &none;
}

static char *put_string(char *to, const String *string) {
    memcpy(to, string_text(string), string->length);
    return to + string->length;
}

static bool join_group(void *context, const Records *records, size_t row, Error *err) {
    const Joiner *joiner = context;
    const uint64_t *record;
    size_t length = 0;
    for (size_t i = 0; i < records->count; i++) {
        TRY(records_get(records, i, &record, err));
        const String *value = record_value(records, record, 0);
        assert(value);
        length += (size_t)delimiter_of(joiner, records, record, i)->length + value->length;
    }
    if (length > STRING_MAX_BYTES)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "the result of string_agg is too long");
    char *text = arena_bytes(joiner->scratch, length, err);
    TRY(text);
    char *end = text;
    for (size_t i = 0; i < records->count; i++) {
        TRY(records_get(records, i, &record, err));
        end = put_string(end, delimiter_of(joiner, records, record, i));
        end = put_string(end, record_value(records, record, 0));
    }
    joiner->results[row] = string_make(text, length);
    return true;
}

static bool finish_join(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                        Error *err) {
    Joiner joiner = {call->parameter ? &call->parameter->value : NULL, out->values, scratch};
    return records_finish(call, states, join_group, &joiner, out, scratch, err);
}

static bool resolve_join(AggregateDraft *draft) {
    const ExprBuilder *builder = draft->builder;
    const Expr *value = draft->args[0];
    Type type = type_of(value->type.id == TYPE_BYTEA ? TYPE_BYTEA : TYPE_TEXT);
    TRY(draft->args[0] = build_cast(builder, value, type, CAST_EXPLICIT));
    if (draft->arg_count == 1)
        TRY(draft->args[draft->arg_count++] = build_constant(builder, value_string(type, ",", 1)));
    TRY(draft_cast(draft, 1, type) && draft_take_parameter(draft));
    draft->call->type = type;
    draft->call->strict_count = 1;
    return records_use(draft, finish_join) && draft_follow_order(draft);
}

const AggregateFunction gather_aggregates[] = {
    {.name = "array_agg",
     .aliases = "list",
     .signature = "(x any) -> any[]",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve_list,
     .range = RANGE_OF_TYPE,
     .doc = "All the values in order, NULLs too.",
     .example = "SELECT array_agg(x ORDER BY x DESC) FROM generate_series(1, 3) x",
     .result = "{3,2,1}"},
    {.name = "string_agg",
     .aliases = "group_concat listagg",
     .signature = "(s text [, delimiter text]) -> text",
     .min_args = 1,
     .max_args = 2,
     .resolve = resolve_join,
     .range = RANGE_OF_TYPE,
     .doc = "Joins the values in order, with each row's delimiter, or a comma, before all but the "
            "first. It takes `bytea` too, and casts other types to text.",
     .example = "SELECT string_agg(s, '-' ORDER BY s) FROM (VALUES ('pen'), ('ink')) t(s)",
     .result = "ink-pen"},
    {.name = "json_agg",
     .aliases = "json_group_array",
     .signature = "(x any) -> json",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve_json,
     .variant = AS_JSON_ARRAY,
     .range = RANGE_OF_TYPE,
     .doc = "All the values in order, NULLs too, as a JSON array.",
     .example = "SELECT json_agg(x) FROM generate_series(1, 3) x",
     .result = "[1, 2, 3]"},
    {.name = "jsonb_agg",
     .signature = "(x any) -> jsonb",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve_json,
     .variant = AS_JSONB_ARRAY,
     .range = RANGE_OF_TYPE,
     .doc = "As `json_agg`.",
     .example = "SELECT jsonb_agg(x) FROM generate_series(1, 3) x",
     .result = "[1, 2, 3]"},
    {.name = "json_object_agg",
     .aliases = "json_group_object",
     .signature = "(key any, value any) -> json",
     .min_args = 2,
     .max_args = 2,
     .resolve = resolve_json,
     .variant = AS_JSON_OBJECT,
     .range = RANGE_OF_TYPE,
     .doc = "A JSON object with a member for each row. No key may be NULL.",
     .example = "SELECT json_object_agg(k, v) FROM (VALUES ('pen', 3), ('ink', 9)) t(k, v)",
     .result = "{ \"pen\" : 3, \"ink\" : 9 }"},
    {.name = "jsonb_object_agg",
     .signature = "(key any, value any) -> jsonb",
     .min_args = 2,
     .max_args = 2,
     .resolve = resolve_json,
     .variant = AS_JSONB_OBJECT,
     .range = RANGE_OF_TYPE,
     .doc = "As `json_object_agg`, but of equal keys only the last stays.",
     .example = "SELECT jsonb_object_agg(k, v) FROM (VALUES ('pen', 3), ('pen', 9)) t(k, v)",
     .result = "{\"pen\": 9}"},
    {0},
};
