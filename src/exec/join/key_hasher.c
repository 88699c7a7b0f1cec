// Hashes the equalities of a join that spills, so that rows which can match share a partition.
#include "base/hash.h"
#include "exec/join/spill.h"

uint32_t join_equality_count(const JoinPlan *plan) {
    if (plan->ranges_are_alternatives) return 0;
    uint32_t count = 0;
    while (count < plan->ranges.count && compare_op_is_equality(plan->ranges.items[count].op))
        count++;
    return plan->keys.count + count;
}

static const Expr *equality_side(const JoinPlan *plan, uint32_t number, Side side) {
    if (plan->keys.count > 0)
        return side == SIDE_LEFT ? plan->keys.items[number].left : plan->keys.items[number].right;
    return side == SIDE_LEFT ? plan->ranges.items[number].left : plan->ranges.items[number].right;
}

static bool lay_out_ranges(KeyHasher *hasher, const Operator *shared, Arena *arena, Error *err) {
    const ColumnInfo *infos = shared->plan->columns.items;
    RowColumn *columns = arena_array(arena, hasher->key_count, sizeof *columns, err);
    TRY(columns);
    for (uint32_t i = 0; i < hasher->key_count; i++) {
        const JoinRange *range = &shared->node->join.ranges.items[i];
        columns[i].type = range->right->type;
        columns[i].bounds =
            bounds_union(expr_bounds(range->left, infos), expr_bounds(range->right, infos));
    }
    return row_layout_init_keys(&hasher->layout, shared->options->hash_seed, columns,
                                hasher->key_count, arena, err);
}

bool key_hasher_init(KeyHasher *hasher, const Operator *shared, Side side, Arena *arena,
                     Error *err) {
    const Join *join = shared->global;
    const JoinPlan *plan = join->plan;
    *hasher = (KeyHasher){.layout = join->key, .key_count = join_equality_count(plan)};
    if (plan->keys.count > 0 && side == SIDE_RIGHT) return true; // The rows hold their keys.
    if (plan->keys.count == 0) TRY(lay_out_ranges(hasher, shared, arena, err));
    ExprList keys = {0};
    for (uint32_t i = 0; i < hasher->key_count; i++)
        TRY(ARRAY_PUSH(arena, &keys, equality_side(plan, i, side), err));
    ColumnList columns = side == SIDE_LEFT ? join->probe_columns : join->build_columns;
    return evaluator_new(keys.items, keys.count, columns, arena, &hasher->keys, err);
}

bool key_hasher_evaluate(const KeyHasher *hasher, const Batch *in, Arena *scratch, Batch *keys,
                         Error *err) {
    return batch_alloc(hasher->key_count, in->row_count, scratch, keys, err) &&
           evaluator_run(hasher->keys, in, scratch, keys->columns, err);
}

void rehash_rows(uint64_t *rows, size_t stride, size_t count) {
    for (size_t i = 0; i < count; i++)
        rows[i * stride] = hash_word(rows[i * stride]);
}

// A partition's table goes by the high bits of the keys' own hashes, so those must stay diverse.
static void copy_hashes(const KeyHasher *hasher, const uint64_t *keys, size_t count, uint64_t *rows,
                        size_t stride) {
    size_t words = row_words(&hasher->layout);
    for (size_t i = 0; i < count; i++)
        rows[i * stride] = hasher->key_count > 0 ? hash_word(keys[i * words]) : 0;
}

bool key_hasher_hash(const KeyHasher *hasher, const Batch *keys, Arena *scratch, uint64_t *rows,
                     size_t stride, Error *err) {
    PackedColumns packed;
    uint64_t *hashed;
    TRY(rows_pack(&hasher->layout, keys->columns, keys->row_count, scratch, &packed, err));
    TRY(rows_make_keys(&hasher->layout, packed, scratch, &hashed, err));
    copy_hashes(hasher, hashed, keys->row_count, rows, stride);
    return true;
}

bool key_hasher_hash_stored(const KeyHasher *hasher, RowSpan keys, Arena *scratch, uint64_t *rows,
                            size_t stride, Error *err) {
    size_t words = row_words(&hasher->layout);
    uint64_t *hashed = arena_buffer(scratch, keys.count, words * sizeof *hashed, err);
    TRY(hashed);
    pack_kernels()->copy_strided(keys.first, keys.stride, words, keys.count, hashed, words);
    key_kernels()->hash_rows(row_shape(&hasher->layout), hasher->layout.seed, hashed, words,
                             keys.count);
    copy_hashes(hasher, hashed, keys.count, rows, stride);
    return true;
}
