#include "table/columnar/skipper.h"

#include "base/cancel.h"
#include "expr/evaluator/evaluator.h"
#include "table/cache.h"
#include "table/prune.h"

// A dictionary that does not rule its chunk out has been read for nothing. A condition may miss
// this many times at the start, and after each success.
enum { DICTIONARY_TRIES = 4 };

// What is known of a column at some row of the part.
typedef struct ZoneCursor {
    bool is_consulted; // Its zones may settle a condition that the chunk leaves open.
    ChunkStats of_chunk;
    const Zone *zone; // NULL if the chunk has none.
} ZoneCursor;

struct Skipper {
    const ColumnarSource *source;
    const ScanRequest *request;
    const SievePlan *plan;
    uint32_t part;
    Arena *scratch;           // Of one part.
    ZoneCursor *zone_cursors; // By slot.
    uint32_t *misses;         // By condition: dictionaries since the last that was of use.
};

// One column of the current part.
typedef struct Chunk {
    const Skipper *skipper;
    uint32_t position;
} Chunk;

bool skipper_new(const ColumnarSource *source, const ScanRequest *request, const SievePlan *plan,
                 Arena *arena, Skipper **out, Error *err) {
    Skipper *skipper = arena_alloc(arena, sizeof *skipper, err);
    TRY(skipper);
    *skipper = (Skipper){.source = source, .request = request, .plan = plan};
    TRY(skipper->scratch = arena_child(arena, NULL, err));
    TRY(skipper->misses = arena_array(arena, request->filters.count, sizeof(uint32_t), err));
    *out = skipper;
    return true;
}

static uint32_t position_of(const Skipper *skipper, ColumnId column) {
    return skipper->request->positions[sieve_plan_slot(skipper->plan, column)];
}

static void column_stats(const void *context, ColumnId column, ChunkStats *out) {
    const Skipper *skipper = context;
    const ColumnarSource *source = skipper->source;
    source->ops->chunk_stats(source->source, skipper->part, position_of(skipper, column), out);
}

static ChunkKey key_of(Chunk chunk, uint64_t kind) {
    const ColumnarSource *source = chunk.skipper->source;
    ChunkKey key = source->ops->chunk_key(source->source, chunk.skipper->part, chunk.position);
    key.words[0] |= kind;
    return key;
}

static bool fetch(Chunk chunk, uint64_t kind, CacheLoader *load, const void **out, Error *err) {
    ChunkKey key = key_of(chunk, kind);
    return cache_fetch(chunk.skipper->request->cache, &key, load, &chunk, chunk.skipper->scratch,
                       out, err);
}

static bool is_in_cache(Chunk chunk, uint64_t kind) {
    ColumnCache *cache = chunk.skipper->request->cache;
    if (!cache) return false;
    ChunkKey key = key_of(chunk, kind);
    return cache_contains(cache, &key);
}

static bool is_remote(const Skipper *skipper) {
    return skipper->source->remote_files.count > 0;
}

// No index can say more about such a condition.
static bool is_proved(const Skipper *skipper, const Expr *condition) {
    return prune_judge(condition, column_stats, skipper) == VERDICT_EVERY_ROW;
}

// ---- Bloom filters

// Matches `column = constant` and `column IN (constants)`. Gives no values for any other condition.
static bool match_equality(const Skipper *skipper, const Expr *condition, Chunk *chunk,
                           ChunkNeed *out, Error *err) {
    *out = (ChunkNeed){.kind = NEED_BLOOM};
    Comparison comparison;
    if (condition->kind == EXPR_IN && condition->args[0]->kind == EXPR_COLUMN) {
        comparison.column = condition->args[0]->column;
    } else if (!prune_match_comparison(condition, &comparison) || comparison.constant->is_null ||
               (comparison.op != COMPARE_EQUAL && comparison.op != COMPARE_NOT_DISTINCT)) {
        return true;
    }
    *chunk = (Chunk){skipper, position_of(skipper, comparison.column)};
    // Testing the cached values is quicker than a round trip.
    if (is_remote(skipper) && is_in_cache(*chunk, 0)) return true;
    Value *values = arena_array(skipper->scratch, condition->arg_count, sizeof *values, err);
    TRY(out->values = values);
    for (uint32_t i = 0; i < condition->arg_count; i++) {
        const Expr *arg = condition->args[i];
        if (arg->kind == EXPR_CONSTANT && !arg->value.is_null)
            values[out->value_count++] = arg->value;
    }
    return true;
}

// Leaves `*out` alone unless the condition is an equality.
static bool test_equality(const Skipper *skipper, const Expr *condition, bool *out, Error *err) {
    const ColumnarSource *source = skipper->source;
    Chunk chunk;
    ChunkNeed need;
    TRY(match_equality(skipper, condition, &chunk, &need, err));
    return !need.values ||
           source->ops->chunk_lacks(source->source, skipper->part, chunk.position, need.values,
                                    need.value_count, skipper->scratch, out, err);
}

// Sets `*out` if the condition is true for no row.
static bool test_filters(const Skipper *skipper, const Expr *condition, bool *out, Error *err) {
    if (condition->kind != EXPR_AND && condition->kind != EXPR_OR) {
        *out = prune_judge(condition, column_stats, skipper) == VERDICT_NO_ROW;
        return *out || test_equality(skipper, condition, out, err);
    }
    bool decisive = condition->kind == EXPR_AND;
    *out = !decisive;
    for (uint32_t i = 0; i < condition->arg_count && *out != decisive; i++)
        TRY(test_filters(skipper, condition->args[i], out, err));
    return true;
}

static bool consult_filters(const Skipper *skipper, bool *ruled_out, Error *err) {
    ExprList conditions = skipper->request->filters;
    for (uint32_t i = 0; i < conditions.count && !*ruled_out; i++)
        if (!is_proved(skipper, conditions.items[i]))
            TRY(test_filters(skipper, conditions.items[i], ruled_out, err));
    return true;
}

// ---- Zones

static bool load_zones(void *context, Arena *arena, const void **contents, Error *err) {
    const Chunk *chunk = context;
    const ColumnarSource *source = chunk->skipper->source;
    Zones *zones = arena_alloc(arena, sizeof *zones, err);
    *contents = zones;
    return zones && source->ops->chunk_zones(source->source, chunk->skipper->part, chunk->position,
                                             arena, zones, err);
}

static void note_stats(const void *context, ColumnId column, ChunkStats *out) {
    const Skipper *skipper = context;
    column_stats(skipper, column, out);
    skipper->zone_cursors[sieve_plan_slot(skipper->plan, column)].of_chunk = *out;
}

static void note_consulted(const void *context, ColumnId column, ChunkStats *out) {
    const Skipper *skipper = context;
    column_stats(skipper, column, out);
    skipper->zone_cursors[sieve_plan_slot(skipper->plan, column)].is_consulted = true;
}

static bool find_consulted(Skipper *skipper, Error *err) {
    const ScanRequest *request = skipper->request;
    TRY(skipper->zone_cursors =
            arena_array(skipper->scratch, request->columns.count, sizeof(ZoneCursor), err));
    for (uint32_t i = 0; i < request->filters.count; i++)
        if (prune_judge(request->filters.items[i], note_stats, skipper) != VERDICT_EVERY_ROW)
            prune_judge(request->filters.items[i], note_consulted, skipper);
    return true;
}

static bool open_zones(Skipper *skipper, Error *err) {
    const ScanRequest *request = skipper->request;
    TRY(find_consulted(skipper, err));
    for (uint32_t slot = 0; slot < request->columns.count; slot++) {
        if (!skipper->zone_cursors[slot].is_consulted) continue;
        const void *contents;
        Chunk chunk = {skipper, request->positions[slot]};
        TRY(fetch(chunk, CHUNK_KEY_ZONES, load_zones, &contents, err));
        const Zones *zones = contents;
        if (zones->count > 0) skipper->zone_cursors[slot].zone = zones->items;
    }
    return true;
}

static void zone_stats(const void *context, uint32_t slot, ChunkStats *out) {
    const ZoneCursor *cursor = &((const Skipper *)context)->zone_cursors[slot];
    *out = cursor->zone ? cursor->zone->stats : cursor->of_chunk;
}

// Moves every column to its zone that holds `row`, and gives the first row after it where one ends.
static uint64_t enter_zones(Skipper *skipper, uint64_t row, uint64_t part_rows) {
    uint64_t end = part_rows;
    for (uint32_t slot = 0; slot < skipper->request->columns.count; slot++) {
        ZoneCursor *cursor = &skipper->zone_cursors[slot];
        if (!cursor->zone) continue;
        while (cursor->zone->end <= row)
            cursor->zone++;
        end = MIN(end, cursor->zone->end);
    }
    return end;
}

static bool add_range(Skipper *skipper, RowRange range, WantedRows *wanted, Error *err) {
    wanted->count += range.end - range.start;
    uint32_t count = wanted->ranges.count;
    if (count == 0 || wanted->ranges.items[count - 1].end < range.start)
        return ARRAY_PUSH(skipper->scratch, &wanted->ranges, range, err);
    wanted->ranges.items[count - 1].end = range.end;
    return true;
}

// Columns cut their zones at different rows, so each stretch between two cuts is judged.
static bool consult_zones(Skipper *skipper, uint64_t part_rows, WantedRows *out, Error *err) {
    TRY(open_zones(skipper, err));
    for (RowRange range = {0}; range.start < part_rows; range.start = range.end) {
        TRY(cancel_check(skipper->request->cancelled, err));
        range.end = enter_zones(skipper, range.start, part_rows);
        if (sieve_plan_admits(skipper->plan, zone_stats, skipper))
            TRY(add_range(skipper, range, out, err));
    }
    return true;
}

// ---- Dictionaries

static bool load_dictionary(void *context, Arena *arena, const void **contents, Error *err) {
    const Chunk *chunk = context;
    const ColumnarSource *source = chunk->skipper->source;
    Vector *entries = arena_alloc(arena, sizeof *entries, err);
    *contents = entries;
    return entries && source->ops->chunk_dictionary(source->source, chunk->skipper->part,
                                                    chunk->position, arena, entries, err);
}

// Whether a dictionary could show more than the statistics have.
static bool suits_dictionary(const Skipper *skipper, const Expr *condition) {
    Comparison comparison;
    if (prune_match_comparison(condition, &comparison) && comparison.op != COMPARE_EQUAL &&
        comparison.op != COMPARE_NOT_DISTINCT)
        return false;
    return !expr_is_volatile(condition) &&
           prune_judge(condition, column_stats, skipper) == VERDICT_UNKNOWN;
}

static bool find_passing_entry(const Skipper *skipper, const Expr *condition, ColumnList columns,
                               const Vector *entries, bool *found, Error *err) {
    Filter *filter;
    TRY(filter_new(&condition, 1, columns, skipper->scratch, &filter, err));
    uint32_t *passing = arena_buffer(skipper->scratch, BATCH_MAX_ROWS, sizeof *passing, err);
    Arena *scratch = arena_child(skipper->scratch, NULL, err);
    TRY(passing && scratch);
    uint32_t passed = 0;
    for (uint32_t first = 0; first < entries->value_count && passed == 0; first += BATCH_MAX_ROWS) {
        Vector some = *entries;
        some.value_count = MIN(entries->value_count - first, BATCH_MAX_ROWS);
        some.values = (uint8_t *)some.values + first * type_width(some.type);
        if (some.validity) some.validity += first / 64;
        Batch batch = {.columns = &some, .column_count = 1, .row_count = some.value_count};
        arena_reset(scratch);
        TRY(cancel_check(skipper->request->cancelled, err));
        TRY(filter_select(filter, &batch, scratch, passing, &passed, err));
    }
    *found = passed > 0;
    return true;
}

static bool test_dictionary(Skipper *skipper, uint32_t index, bool *ruled_out, Error *err) {
    const Expr *condition = skipper->request->filters.items[index];
    ColumnList columns = {0};
    TRY(expr_collect_columns(condition, skipper->scratch, &columns, err));
    if (columns.count != 1 || !suits_dictionary(skipper, condition)) return true;
    Chunk chunk = {skipper, position_of(skipper, columns.items[0])};
    if (is_in_cache(chunk, 0)) return true;

    const void *contents;
    TRY(fetch(chunk, CHUNK_KEY_DICTIONARY, load_dictionary, &contents, err));
    const Vector *entries = contents;
    if (!entries->values) return true;
    // An entry may fail that no row uses, or only rows that an earlier condition guards. The scan
    // raises the error if it is real.
    Error ignored;
    bool found;
    *ruled_out =
        find_passing_entry(skipper, condition, columns, entries, &found, &ignored) && !found;
    skipper->misses[index] = *ruled_out ? 0 : skipper->misses[index] + 1;
    return true;
}

static bool consult_dictionaries(Skipper *skipper, bool *ruled_out, Error *err) {
    for (uint32_t i = 0; i < skipper->request->filters.count && !*ruled_out; i++)
        if (skipper->misses[i] < DICTIONARY_TRIES) TRY(test_dictionary(skipper, i, ruled_out, err));
    return true;
}

bool skipper_find_rows(Skipper *skipper, uint32_t part, bool is_cached, WantedRows *out,
                       Error *err) {
    const ColumnarOps *ops = skipper->source->ops;
    RowRange all = {.end = ops->part_rows(skipper->source->source, part)};
    arena_reset(skipper->scratch);
    skipper->part = part;
    *out = (WantedRows){.reason = SKIP_BY_BLOOM};
    if (skipper->request->skip_pruning || skipper->request->filters.count == 0)
        return add_range(skipper, all, out, err);

    bool ruled_out = false;
    if (ops->chunk_lacks) TRY(consult_filters(skipper, &ruled_out, err));
    if (ruled_out) return true;
    // Cached segments have statistics and dictionaries of their own.
    if (is_cached) return add_range(skipper, all, out, err);

    out->reason = SKIP_BY_ZONES;
    TRY(ops->chunk_zones ? consult_zones(skipper, all.end, out, err)
                         : add_range(skipper, all, out, err));
    // Over a network, a dictionary would cost a round trip to spare only the chunk's codes.
    if (out->count > 0 && ops->chunk_dictionary && !is_remote(skipper))
        TRY(consult_dictionaries(skipper, &ruled_out, err));
    if (ruled_out) *out = (WantedRows){.reason = SKIP_BY_DICTIONARY};
    return true;
}

// ---- Saying beforehand what will be read

static bool list_need(Chunk chunk, ChunkNeed need, struct ReadList *out, Error *err) {
    const ColumnarSource *source = chunk.skipper->source;
    return source->ops->chunk_reads(source->source, chunk.skipper->part, chunk.position, &need, out,
                                    err);
}

static bool list_filters(const Skipper *skipper, const Expr *condition, struct ReadList *out,
                         Error *err) {
    if (condition->kind == EXPR_AND || condition->kind == EXPR_OR) {
        for (uint32_t i = 0; i < condition->arg_count; i++)
            TRY(list_filters(skipper, condition->args[i], out, err));
        return true;
    }
    if (prune_judge(condition, column_stats, skipper) == VERDICT_NO_ROW) return true;
    Chunk chunk;
    ChunkNeed need;
    TRY(match_equality(skipper, condition, &chunk, &need, err));
    return !need.values || list_need(chunk, need, out, err);
}

bool skipper_list_reads(Skipper *skipper, uint32_t part, bool is_cached, struct ReadList *out,
                        Error *err) {
    const ScanRequest *request = skipper->request;
    arena_reset(skipper->scratch);
    skipper->part = part;
    if (request->skip_pruning || is_cached) return true;
    for (uint32_t i = 0; i < request->filters.count; i++)
        if (!is_proved(skipper, request->filters.items[i]))
            TRY(list_filters(skipper, request->filters.items[i], out, err));
    TRY(find_consulted(skipper, err));
    for (uint32_t slot = 0; slot < request->columns.count; slot++) {
        Chunk chunk = {skipper, request->positions[slot]};
        if (skipper->zone_cursors[slot].is_consulted && !is_in_cache(chunk, CHUNK_KEY_ZONES))
            TRY(list_need(chunk, (ChunkNeed){NEED_ZONES}, out, err));
    }
    return true;
}
