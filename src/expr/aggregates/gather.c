// array_agg and string_agg, which put all their values together in order.
#include "expr/aggregates/records.h"
#include "vector/packed.h"

typedef struct Lister {
    ListBuilder list;
    String *results;
    Arena *scratch;
} Lister;

static bool list_group(void *context, const Records *records, size_t row, Error *err) {
    Lister *lister = context;
    for (size_t i = 0; i < records->count; i++)
        list_builder_add(&lister->list, records_value(records, i, 0));
    return list_builder_finish(&lister->list, lister->scratch, &lister->results[row], err);
}

static bool finish_list(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                        Error *err) {
    Lister lister = {list_builder_new(call->arg_type, scratch), out->values, scratch};
    return records_finish(call, states, list_group, &lister, out, scratch, err);
}

static bool resolve_list(AggregateDraft *draft) {
    const ExprBuilder *builder = draft->builder;
    TRY(draft_settle(draft, 0));
    TRY(type_list(draft->args[0]->type, builder->arena, &draft->call->type, builder->err));
    draft->call->strict_count = 0;
    return records_use(draft, finish_list) && draft_follow_order(draft);
}

typedef struct Joiner {
    const Value *delimiter; // NULL if each row has its own.
    String *results;
    Arena *scratch;
} Joiner;

// What stands before a value.
static const String *delimiter_of(const Joiner *joiner, const Records *records, size_t index) {
    static const String none = {.words = {0, 0}};
    const Value *constant = joiner->delimiter;
    if (index == 0) return &none;
    if (constant) return constant->is_null ? &none : &constant->as.string;
    const String *own = records_value(records, index, 1);
    return own ? own : &none;
}

static char *put_string(char *to, const String *string) {
    memcpy(to, string_text(string), string->length);
    return to + string->length;
}

static bool join_group(void *context, const Records *records, size_t row, Error *err) {
    const Joiner *joiner = context;
    size_t length = 0;
    for (size_t i = 0; i < records->count; i++) {
        const String *value = records_value(records, i, 0);
        assert(value);
        length += (size_t)delimiter_of(joiner, records, i)->length + value->length;
    }
    if (length > STRING_MAX_BYTES)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "the result of string_agg is too long");
    char *text = arena_bytes(joiner->scratch, length, err);
    TRY(text);
    char *end = text;
    for (size_t i = 0; i < records->count; i++) {
        end = put_string(end, delimiter_of(joiner, records, i));
        end = put_string(end, records_value(records, i, 0));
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
    {0},
};
