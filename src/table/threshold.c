#include "table/threshold.h"

#include "base/arena_lock.h"
#include "table/prune.h"

// Longer keys are passed over.
enum { MAX_KEY_BYTES = 1024 };

struct Threshold {
    bool descending, nulls_first;
    atomic_uint_fast64_t version;
    pthread_mutex_t lock; // Guards the rest.
    Value key;
    char text[2 * MAX_KEY_BYTES]; // With slack for readers of whole words.
};

bool threshold_new(bool descending, bool nulls_first, Arena *arena, Threshold **out, Error *err) {
    Threshold *threshold = *out = arena_alloc(arena, sizeof *threshold, err);
    TRY(threshold);
    threshold->descending = descending;
    threshold->nulls_first = nulls_first;
    return arena_lock_init(arena, &threshold->lock, err);
}

static bool is_tighter(const Threshold *threshold, const Value *key) {
    if (threshold->version == 0) return true;
    if (threshold->key.is_null) return false;
    if (key->is_null) return true;
    int order = value_compare(key, &threshold->key);
    return threshold->descending ? order > 0 : order < 0;
}

void threshold_tighten(Threshold *threshold, const Value *key) {
    bool is_text = !key->is_null && type_storage(key->type) == STORAGE_STRING;
    if (key->is_null && !threshold->nulls_first) return;
    if (is_text && key->as.string.length > MAX_KEY_BYTES) return;
    pthread_mutex_lock(&threshold->lock);
    if (is_tighter(threshold, key)) {
        threshold->key = *key;
        if (is_text) {
            memcpy(threshold->text, string_text(&key->as.string), key->as.string.length);
            threshold->key.as.string = string_make(threshold->text, key->as.string.length);
        }
        threshold->version++;
    }
    pthread_mutex_unlock(&threshold->lock);
}

uint64_t threshold_version(const Threshold *threshold) {
    return atomic_load_explicit(&threshold->version, memory_order_relaxed);
}

bool threshold_use(Threshold *threshold, const Expr *key, const ColumnInfo *columns, Arena *arena,
                   ThresholdUse *out, Error *err) {
    *out = (ThresholdUse){.threshold = threshold, .descending = threshold->descending};
    TRY(conversion_find(key, columns, arena, &out->conversion, err));
    out->column = key->kind == EXPR_COLUMN ? key : out->conversion.column;
    out->may_be_null = out->column && columns[out->column->column].bounds.may_be_null;
    return true;
}

bool threshold_condition(const ThresholdUse *use, Arena *arena, const Expr **out, Error *err) {
    Threshold *threshold = use->threshold;
    ExprBuilder builder = {.arena = arena, .err = err};
    *out = NULL;
    if (threshold_version(threshold) == 0) return true;
    pthread_mutex_lock(&threshold->lock);
    const Expr *key = build_constant(&builder, threshold->key);
    pthread_mutex_unlock(&threshold->lock);
    const Expr *is_null = build_is_null(&builder, use->column);
    TRY(key && is_null);
    if (key->value.is_null) {
        *out = is_null;
        return true;
    }
    CompareOp op = threshold->descending ? COMPARE_GREATER_EQUAL : COMPARE_LESS_EQUAL;
    if (use->conversion.column)
        TRY(conversion_invert(&builder, &use->conversion, op, &key->value, out));
    else
        TRY(*out = build_compare(&builder, op, use->column, key));
    if (*out && threshold->nulls_first && use->may_be_null)
        TRY(*out = build_junction(&builder, EXPR_OR, (const Expr *[]){*out, is_null}, 2));
    return true;
}

// A comparison on the same column is as cheap, and may reject the very rows that come first.
uint32_t threshold_place(const ThresholdUse *use, ExprList filters) {
    uint32_t place = 0;
    Comparison comparison;
    while (place < filters.count && prune_match_comparison(filters.items[place], &comparison) &&
           comparison.column == use->column->column)
        place++;
    return place;
}

Value threshold_best_value(const ThresholdUse *use, const ChunkStats *stats) {
    bool starts_with_null = use->threshold->nulls_first && stats->may_have_nulls;
    if (starts_with_null || !(use->descending ? stats->has_max : stats->has_min))
        return value_null(use->column->type);
    return use->descending ? stats->max : stats->min;
}
