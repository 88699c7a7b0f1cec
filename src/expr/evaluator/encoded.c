// Runs a node on the values of an encoded column, and gives the result the same encoding.
#include "expr/evaluator/program.h"

// A dictionary is worked through once the rows seen are a share of its entries, so the work that
// is wasted if the rows then stop is at most this many times what they cost.
enum { ENTRIES_PER_ROW_SEEN = 2 };

// A node's values for every entry of the latest dictionary that it met.
typedef struct Memo {
    Arena *arena;
    uint64_t input_id;
    uint64_t rows_seen;
    bool has_failed;
    Vector result; // Its id is 0 until it is filled.
} Memo;

// Gives a flat vector. `entries` is flat and has at most a batch of values.
static bool evaluate_entries(Node *node, const Vector *entries, const Scope *outer, Arena *scratch,
                             Vector *out) {
    Error ignored;
    Scope scope = {.program = outer->program,
                   .id = ++outer->program->last_scope,
                   .rows = entries->value_count,
                   .entries = entries,
                   .scratch = scratch,
                   .err = &ignored};
    TRY(node_evaluate(node, &scope, out));
    TRY(vector_flatten(out, scope.rows, scratch, out, &ignored));
    out->value_count = scope.rows;
    return true;
}

static Vector entries_of(const Vector *input) {
    Vector entries = *input;
    entries.encoding = ENCODING_FLAT;
    entries.index = NULL;
    entries.dictionary_id = 0;
    return entries;
}

bool entries_store(Vector *entries, uint32_t first, const Vector *part, Arena *arena, Error *err) {
    size_t width = type_width(entries->type);
    uint8_t *values = (uint8_t *)entries->values + first * width;
    memcpy(values, part->values, part->value_count * width);
    for (uint32_t i = 0; part->validity && i < part->value_count; i++) {
        if (bitmap_get(part->validity, i)) continue;
        TRY(vector_add_validity(entries, arena, err));
        bitmap_clear(entries->validity, first + i);
        memset(values + i * width, 0, width);
    }
    if (type_storage(entries->type) != STORAGE_STRING) return true;
    for (uint32_t i = 0; i < part->value_count; i++)
        TRY(string_keep((String *)values + i, arena, err));
    return true;
}

static bool fill_memo(Node *node, const Vector *input, const Scope *scope, Arena *scratch) {
    Memo *memo = node->memo;
    Vector entries = entries_of(input);
    Error ignored;
    TRY(vector_alloc(node->expr->type, entries.value_count, memo->arena, &memo->result, &ignored));
    for (uint32_t first = 0; first < entries.value_count; first += BATCH_MAX_ROWS) {
        uint32_t count = MIN(BATCH_MAX_ROWS, entries.value_count - first);
        Vector slice;
        Vector part;
        arena_reset(scratch);
        TRY(vector_slice(&entries, first, count, scratch, &slice, &ignored));
        TRY(evaluate_entries(node, &slice, scope, scratch, &part));
        TRY(entries_store(&memo->result, first, &part, memo->arena, &ignored));
    }
    memo->result.encoding = ENCODING_DICTIONARY;
    memo->result.dictionary_id = vector_new_dictionary_id();
    return true;
}

static bool open_memo(Node *node, const Vector *input, const Scope *scope) {
    if (!node->memo) {
        Arena *arena = arena_child(scope->program->arena, NULL, scope->err);
        TRY(arena);
        TRY(node->memo = arena_alloc(scope->program->arena, sizeof(Memo), scope->err));
        node->memo->arena = arena;
    }
    Memo *memo = node->memo;
    if (memo->input_id == input->dictionary_id) return true;
    arena_reset(memo->arena);
    *memo = (Memo){.arena = memo->arena, .input_id = input->dictionary_id};
    return true;
}

static bool evaluate_recurring(Node *node, const Vector *input, const Scope *scope, Vector *out,
                               bool *done) {
    TRY(open_memo(node, input, scope));
    Memo *memo = node->memo;
    memo->rows_seen += scope->rows;
    bool pays = input->value_count <= memo->rows_seen * ENTRIES_PER_ROW_SEEN;
    if (pays && !memo->result.dictionary_id && !memo->has_failed) {
        Arena scratch;
        arena_init(&scratch, scope->scratch->account);
        memo->has_failed = !fill_memo(node, input, scope, &scratch);
        arena_release(&scratch);
        if (memo->has_failed) arena_release(memo->arena);
    }
    *done = memo->result.dictionary_id != 0;
    *out = memo->result;
    out->index = input->index;
    return true;
}

bool node_evaluate_encoded(Node *node, const Vector *input, const Scope *scope, Vector *out,
                           bool *done) {
    *done = false;
    if (input->encoding == ENCODING_FLAT) return true;
    if (input->encoding == ENCODING_DICTIONARY && input->dictionary_id)
        return evaluate_recurring(node, input, scope, out, done);
    if (input->value_count >= scope->rows) return true;
    Vector entries = entries_of(input);
    *done = evaluate_entries(node, &entries, scope, scope->scratch, out);
    out->encoding = input->encoding;
    out->index = input->index;
    out->dictionary_id = 0;
    return true;
}

bool node_memo_owns(const Node *node, const Vector *vector) {
    return node->memo && vector->dictionary_id != 0 &&
           vector->dictionary_id == node->memo->result.dictionary_id;
}
