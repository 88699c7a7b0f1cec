// The side of a key with fewer possible values is taken to draw them from the other's, as a foreign
// key does, and filters on the two sides to be independent.
#include "plan/estimate/join.h"

#include <math.h>

#include "plan/conditions.h"
#include "plan/estimate/condition.h"

// Whoever asks for the rows without a match expects some, even if the counts suggest none.
#define MIN_UNMATCHED_SHARE 0.05

// What an OR implies about each side has been pushed to that side, and must not count twice.
#define MIN_OR_SHARE 0.2

double join_condition_share(const Estimator *estimator, const Expr *condition) {
    return fmax(condition_share(estimator, condition),
                condition->kind == EXPR_OR ? MIN_OR_SHARE : 0);
}

// A calendar has far more days than the facts that refer to it, and a query asks for days that have
// facts. So a stretch of one side's values is taken to lie within the other side's range.
static ValueEstimate seen_from(ValueEstimate value, ValueEstimate other) {
    if (value.stretch_share == 0 || other.range == 0 || other.range >= value.range) return value;
    double share = fmax(value.stretch_share, other.range / value.range);
    value.domain = fmax(fmax(1, value.distinct), value.domain * share);
    return value;
}

KeyEstimate key_estimate(ValueEstimate left, ValueEstimate right) {
    return (KeyEstimate){seen_from(left, right), seen_from(right, left)};
}

static double key_domain(const KeyEstimate *key) {
    return fmax(key->left.domain, key->right.domain);
}

double key_coverage(ValueEstimate key, ValueEstimate other) {
    return fmin(1, other.distinct / fmax(key.domain, other.domain));
}

static bool link_same_sources(const KeyEstimate *a, const KeyEstimate *b) {
    return a->left.source == b->left.source && a->right.source == b->right.source;
}

// Keys that link the same two sources are one composite key. Its parts are seldom independent: it
// has no more values than the smaller source, which it is likely to identify, has rows.
static double composite_domain(const JoinEstimate *join, uint32_t first) {
    const KeyEstimate *key = &join->keys[first];
    double product = 1, largest = 1;
    for (uint32_t i = 0; i < join->key_count; i++) {
        if (!link_same_sources(key, &join->keys[i])) continue;
        if (i < first) return 1; // Counted already.
        product *= key_domain(&join->keys[i]);
        largest = fmax(largest, key_domain(&join->keys[i]));
    }
    return fmax(largest, fmin(product, fmin(key->left.source_rows, key->right.source_rows)));
}

double join_key_pairs(const JoinEstimate *join) {
    double pairs = join->left_rows * join->right_rows;
    for (uint32_t i = 0; i < join->key_count; i++)
        pairs /= composite_domain(join, i);
    return pairs;
}

// The share of one side's rows that have a match.
static double matched_share(const JoinEstimate *join, bool of_left) {
    double rows = of_left ? join->left_rows : join->right_rows;
    double pairs = join_key_pairs(join);
    if (pairs == 0) return 0;
    double covered = fmin(1, pairs / rows);
    for (uint32_t i = 0; i < join->key_count; i++) {
        const KeyEstimate *key = &join->keys[i];
        covered = fmin(covered, of_left ? key_coverage(key->left, key->right)
                                        : key_coverage(key->right, key->left));
    }
    double candidates_per_row = pairs / (rows * covered);
    return covered * -expm1(candidates_per_row * log1p(-join->other_share));
}

static double unmatched_rows(const JoinEstimate *join, bool of_left, double least_share) {
    double rows = of_left ? join->left_rows : join->right_rows;
    return rows * fmax(least_share, 1 - matched_share(join, of_left));
}

static double unclamped_rows(const JoinEstimate *join, JoinKind kind) {
    double matches = join_key_pairs(join) * join->other_share;
    switch (kind) {
    case JOIN_INNER: return matches;
    case JOIN_LEFT: return matches + unmatched_rows(join, true, 0);
    case JOIN_RIGHT: return matches + unmatched_rows(join, false, 0);
    case JOIN_FULL: return matches + unmatched_rows(join, true, 0) + unmatched_rows(join, false, 0);
    case JOIN_SEMI: return join->left_rows * matched_share(join, true);
    case JOIN_RIGHT_SEMI: return join->right_rows * matched_share(join, false);
    case JOIN_ANTI: return unmatched_rows(join, true, MIN_UNMATCHED_SHARE);
    case JOIN_RIGHT_ANTI: return unmatched_rows(join, false, MIN_UNMATCHED_SHARE);
    case JOIN_MARK: break;
    }
    return join->left_rows;
}

double join_rows(const JoinEstimate *join, JoinKind kind) {
    return clamp_rows(unclamped_rows(join, kind), INFINITY);
}

// A column whose every row has a match is left with the values that both sides have.
static void narrow_key(Estimator *estimator, const Expr *key, ValueEstimate other) {
    if (key->kind != EXPR_COLUMN) return;
    ValueEstimate *value = &estimator->columns[key->column];
    double coverage = key_coverage(*value, other);
    value->distinct = fmax(1, value->distinct * coverage);
    value->surviving_rows *= coverage;
    value->domain = fmin(value->domain, other.domain);
}

static void add_key(Estimator *estimator, JoinKind kind, const Expr *left, const Expr *right,
                    JoinEstimate *join) {
    KeyEstimate key =
        key_estimate(estimate_value(estimator, left), estimate_value(estimator, right));
    if (join->key_count < MAX_ESTIMATED_KEYS) join->keys[join->key_count++] = key;
    if (kind == JOIN_INNER || kind == JOIN_SEMI) narrow_key(estimator, left, key.right);
    if (kind == JOIN_INNER || kind == JOIN_RIGHT_SEMI) narrow_key(estimator, right, key.left);
}

static bool reads_output_of(const Expr *expr, const PlanNode *node) {
    if (expr->kind == EXPR_COLUMN) return node_has_output(node, expr->column);
    for (uint32_t i = 0; i < expr->arg_count; i++)
        if (reads_output_of(expr->args[i], node)) return true;
    return false;
}

// Adds the condition as a key if it is an equality of the two sides.
static bool add_as_key(Estimator *estimator, const PlanNode *node, const Expr *condition,
                       JoinEstimate *join) {
    if (!condition_is_equality(condition) || join->key_count == MAX_ESTIMATED_KEYS) return false;
    const PlanNode *right = node->inputs.items[1];
    bool is_reversed = reads_output_of(condition->args[0], right);
    if (is_reversed == reads_output_of(condition->args[1], right)) return false;
    add_key(estimator, node->join.kind, condition->args[is_reversed], condition->args[!is_reversed],
            join);
    return true;
}

double estimate_join(Estimator *estimator, const PlanNode *node) {
    const JoinPlan *plan = &node->join;
    JoinEstimate join = {.left_rows = node->inputs.items[0]->estimated_rows,
                         .right_rows = node->inputs.items[1]->estimated_rows,
                         .other_share = 1};
    for (uint32_t i = 0; i < plan->ranges.count; i++) {
        const JoinRange *range = &plan->ranges.items[i];
        if (compare_op_is_equality(range->op) && !plan->ranges_are_alternatives)
            add_key(estimator, plan->kind, range->left, range->right, &join);
        else
            join.other_share *= GUESS_OTHER;
    }
    for (uint32_t i = 0; i < plan->keys.count; i++)
        add_key(estimator, plan->kind, plan->keys.items[i].left, plan->keys.items[i].right, &join);
    for (uint32_t i = 0; i < plan->conditions.count; i++)
        if (!add_as_key(estimator, node, plan->conditions.items[i], &join))
            join.other_share *= join_condition_share(estimator, plan->conditions.items[i]);
    double rows = join_rows(&join, plan->kind);
    return plan->nearest ? MIN(rows, join.left_rows) : rows;
}
