// Splits a call into a partial and a combining one. Unless the function has a simpler rule, the
// partial result is a bytea that needs no memory beyond itself: the words of the state, and then
// whatever they point to.
#include "expr/aggregates/ops.h"
#include "expr/aggregates/recipe.h"
#include "kernel/specialize.h"

void split_as_itself(AggregateCall *partial, AggregateCall *combining) {
    UNUSED(partial), UNUSED(combining);
}

static size_t state_words(const AggregateCall *call) {
    return divide_up(call->state_bytes, sizeof(uint64_t));
}

static bool update_whole(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                         Error *err) {
    return call->whole->ops->update(call->whole, input, args, err);
}

static bool merge_whole(const AggregateCall *call, const AggregateInput *input, States from,
                        Error *err) {
    return call->whole->ops->merge(call->whole, input, from, err);
}

static bool finish_whole(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                         Error *err) {
    return call->whole->ops->finish(call->whole, states, out, scratch, err);
}

// For states that point to nothing.
static bool export_plain(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                         Error *err) {
    size_t words = state_words(call);
    uint64_t *copies = arena_buffer(scratch, out->value_count, words * sizeof *copies, err);
    TRY(copies);
    String *results = out->values;
    for (size_t i = 0; i < out->value_count; i++) {
        copy_words(copies + i * words, state_at(states, i), words);
        results[i] = string_make((const char *)(copies + i * words), call->state_bytes);
    }
    return true;
}

static bool export_states(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                          Error *err) {
    const AggregateCall *origin = aggregate_origin(call);
    if (!origin->ops->save) return export_plain(call, states, out, scratch, err);
    Buffer bytes = buffer_new(scratch);
    for (size_t i = 0; i < out->value_count; i++) {
        bytes.length = 0;
        buffer_append(&bytes, state_at(states, i), call->state_bytes);
        origin->ops->save(origin, state_at(states, i), &bytes);
        TRY(buffer_check(&bytes, err));
        if (bytes.length > STRING_MAX_BYTES)
            return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                        "the partial result of %s is too large", origin->name);
        String *result = (String *)out->values + i;
        *result = string_make(bytes.data, bytes.length);
        TRY(string_keep(result, scratch, err));
    }
    return true;
}

bool aggregate_exports_state(const AggregateCall *call) {
    return call->ops->finish == export_states;
}

static bool import_states(const AggregateCall *call, const AggregateInput *input,
                          const Vector *args, Error *err) {
    const AggregateCall *origin = aggregate_origin(call);
    Arena *home = origin->ops->bag_item ? input->heap : input->scratch;
    States from = {.stride = state_words(call)};
    TRY(from.first =
            arena_buffer(input->scratch, input->count, from.stride * sizeof(uint64_t), err));
    for (size_t i = 0; i < input->count; i++) {
        const String *exported = (const String *)args->values + i;
        const char *bytes = string_text(exported);
        memcpy(state_at(from, i), bytes, call->state_bytes);
        size_t saved_bytes = exported->length - call->state_bytes;
        if (saved_bytes == 0) continue;
        char *saved = arena_copy(home, bytes + call->state_bytes, saved_bytes, err);
        TRY(saved);
        origin->ops->restore(origin, state_at(from, i), saved);
    }
    AggregateInput into = *input;
    if (!into.groups)
        TRY(into.groups = arena_array(input->scratch, input->count, sizeof(uint32_t), err));
    return origin->ops->merge(origin, &into, from, err);
}

static bool split(const ExprBuilder *builder, const AggregateCall *call, AggregateCall *partial,
                  AggregateCall *combining) {
    static const AggregateOps exporting = {
        .update = update_whole, .merge = merge_whole, .finish = export_states};
    static const AggregateOps importing = {
        .update = import_states, .merge = merge_whole, .finish = finish_whole};
    *partial = *combining = *call;
    if (call->ops->split) {
        call->ops->split(partial, combining);
        return true;
    }
    const AggregateCall *whole = arena_copy(builder->arena, call, sizeof *call, builder->err);
    TRY(whole);
    partial->whole = combining->whole = whole;
    partial->statistic = combining->statistic = STATISTIC_NONE;

    TRY(partial->name = arena_format(builder->arena, builder->err, "partial_%s", call->name));
    partial->ops = &exporting;
    partial->type = type_of(TYPE_BYTEA);
    partial->range = RANGE_UNKNOWN;

    TRY(combining->name = arena_format(builder->arena, builder->err, "combine_%s", call->name));
    combining->ops = &importing;
    combining->flags &= ~AGGREGATE_FOLLOWS_ORDER; // The states hold their rows' positions.
    if (!aggregate_is_never_null(call)) combining->range = RANGE_UNKNOWN;
    return true;
}

bool build_partial_aggregate(const ExprBuilder *builder, const AggregateCall *call,
                             AggregateCall *out) {
    AggregateCall partial, combining;
    TRY(split(builder, call, &partial, &combining));
    TRY(recipe_note_half(builder, RECIPE_PARTIAL, call, &partial));
    *out = partial;
    return true;
}

bool build_combining_aggregate(const ExprBuilder *builder, const AggregateCall *call,
                               const Expr *partial, AggregateCall *out) {
    AggregateCall lower, upper;
    TRY(split(builder, call, &lower, &upper));
    assert(type_equal(partial->type, lower.type));
    TRY(upper.args = arena_copy(builder->arena, &partial, sizeof(const Expr *), builder->err));
    upper.arg_type = partial->type;
    upper.arg_count = upper.strict_count = 1;
    upper.order_count = 0;
    TRY(recipe_note_half(builder, RECIPE_COMBINING, call, &upper));
    *out = upper;
    return true;
}
