#include "exec/aggregate/group_gate.h"

enum {
    MAX_WANTED_GROUPS = GATE_BUCKETS / 32, // So that most buckets are closed.
    MIN_ROWS_PER_TRIAL_GROUP = 8,          // A smaller input is grouped before a gate could pay.
    // A trial is a small sample, so many more than the wanted groups count as leaders.
    LEADERS_PER_WANTED_GROUP = 4,
    SPARE_LEADERS = 256,
    MAX_TRIAL_DOUBLINGS = 2,
    KEYS_BETWEEN_REVIEWS = 8 * GATE_BUCKETS,
};

#define MAX_FAMILIES_SHARE 0.3

bool group_gates_init(GroupGates *gates, const Operator *shared, const RowLayout *keys,
                      const GroupRank *rank, Error *err) {
    const GroupLimit *limit = &shared->node->aggregate.limit;
    if (limit->count == 0 || limit->count > MAX_WANTED_GROUPS) return true;
    if (limit->family_keys > 0)
        TRY(group_families_new(keys, limit->family_keys, shared->arena, &gates->families, err));
    bool has_scores = rank->aggregates || gates->families;
    if (limit->is_ranked && !(has_scores && limit->can_repeat_input)) return true;
    gates->is_ranked = limit->is_ranked;
    gates->rank = rank;
    gates->wanted_groups = limit->count;
    gates->trial_groups = MAX(shared->options->morsel_rows / 4, 2 * limit->count);
    double fewest_rows = (double)gates->trial_groups * MIN_ROWS_PER_TRIAL_GROUP;
    bool is_worth_trying =
        !limit->is_ranked || shared->node->inputs.items[0]->estimated_rows >= fewest_rows;
    if (is_worth_trying && shared->options->aggregate_strategy == AGGREGATE_AUTO)
        gates->stage = GATES_ON_TRIAL;
    return true;
}

static uint64_t tally_of(const GroupGate *gate, size_t bucket) {
    return gate->tallies[bucket] & ~GATE_OPEN;
}

static void add_to_tally(GroupGate *gate, size_t bucket, uint64_t amount) {
    uint64_t tally = MIN(tally_of(gate, bucket) + amount, MAX_GROUP_SCORE);
    gate->tallies[bucket] = (gate->tallies[bucket] & GATE_OPEN) | tally;
}

// A score and a hash for each of a table's groups.
typedef struct Survey {
    size_t count;
    uint64_t *scores;
    RowSpan hashes; // In each row's first word.
} Survey;

static bool survey_table(const GroupGates *gates, const GroupTable *table, Arena *scratch,
                         Survey *out, Error *err) {
    RowSpan rows = group_rows(table, 0, group_count(table));
    *out = (Survey){.count = rows.count, .hashes = rows};
    if (gates->families)
        return group_families_measure(gates->families, &out->hashes, scratch, &out->scores, err);
    return group_rank_scores(gates->rank, table, rows, scratch, &out->scores, err);
}

static size_t bucket_of(const Survey *survey, size_t group) {
    return gate_bucket(survey->hashes.first[group * survey->hashes.stride]);
}

// ---- Closing

bool group_gate_follow(const GroupGates *gates, GroupGate *gate, Arena *arena, Error *err) {
    if (!gate->tallies)
        TRY(gate->tallies = arena_buffer(arena, GATE_BUCKETS, sizeof(uint64_t), err));
    const uint64_t *open_buckets = gates->open_buckets;
    for (size_t bucket = 0; bucket < GATE_BUCKETS; bucket++)
        gate->tallies[bucket] = bitmap_get(open_buckets, bucket) ? GATE_OPEN : 0;
    return true;
}

// The first task to come decides which groups those are.
static bool open_for_first_groups(GroupGates *gates, GroupGate *gate, const Survey *survey,
                                  Arena *arena, Error *err) {
    uint64_t *buckets = arena_array(arena, bitmap_words(GATE_BUCKETS), sizeof *buckets, err);
    TRY(buckets);
    for (size_t group = 0; group < gates->wanted_groups; group++)
        bitmap_set(buckets, bucket_of(survey, group));
    const uint64_t *none = NULL;
    atomic_compare_exchange_strong(&gates->open_buckets, &none, buckets);
    return group_gate_follow(gates, gate, arena, err);
}

// What a trial's scores show.
typedef struct Standing {
    uint64_t last_wanted, best_of_rest; // The rest are those that do not count as leaders.
    double mean, leaders_share;         // Of the scores that are not zero, and of their total.
} Standing;

static bool find_standing(const GroupGates *gates, const Survey *survey, Arena *scratch,
                          Standing *out, Error *err) {
    const uint64_t *scores = survey->scores;
    size_t leaders = gates->wanted_groups * LEADERS_PER_WANTED_GROUP + SPARE_LEADERS;
    leaders = MIN(leaders, survey->count / 2);
    TRY(score_at_place(scores, survey->count, leaders + 1, scratch, &out->best_of_rest, err));
    double total = 0, leaders_total = 0;
    size_t scored = 0;
    for (size_t group = 0; group < survey->count; group++) {
        total += (double)scores[group];
        leaders_total += scores[group] > out->best_of_rest ? (double)scores[group] : 0;
        scored += scores[group] > 0;
    }
    out->mean = total / (double)MAX(scored, 1);
    out->leaders_share = leaders_total / MAX(total, 1);
    return score_at_place(scores, survey->count, gates->wanted_groups, scratch, &out->last_wanted,
                          err);
}

// The wanted groups must lead by more than chance would give them among equals, and leading
// families must not hold too many of the groups.
static bool promises_gain(const GroupGates *gates, Standing standing) {
    if (gates->families && standing.leaders_share > MAX_FAMILIES_SHARE) return false;
    return (double)standing.last_wanted > 4 * standing.mean + 2 * (double)gates->rank->max_addend;
}

// Whether a wanted group is unlikely to have fallen among the rest by chance.
static bool is_clear_lead(Standing standing) {
    return standing.last_wanted > 6 * standing.best_of_rest;
}

static bool drop_closed_groups(GroupGate *gate, GroupTable *table, const Survey *survey,
                               Arena *scratch, Error *err) {
    bool *stays = arena_buffer(scratch, group_count(table), sizeof *stays, err);
    TRY(stays);
    for (size_t group = 0; group < group_count(table); group++) {
        size_t bucket = bucket_of(survey, group);
        stays[group] = gate->tallies[bucket] & GATE_OPEN;
        if (!stays[group]) add_to_tally(gate, bucket, survey->scores[group] + 1);
    }
    group_table_keep(table, stays);
    return true;
}

static bool open_for_leaders(GroupGate *gate, const Survey *survey, Standing standing, Arena *arena,
                             Error *err) {
    TRY(gate->tallies = arena_array(arena, GATE_BUCKETS, sizeof(uint64_t), err));
    for (size_t group = 0; group < survey->count; group++)
        if (survey->scores[group] > standing.best_of_rest)
            gate->tallies[bucket_of(survey, group)] = GATE_OPEN;
    return true;
}

bool group_gate_try_closing(GroupGates *gates, GroupGate *gate, GroupTable *table, bool is_of_use,
                            const Op *op, Error *err) {
    size_t count = group_count(table);
    if (count < gates->trial_groups << gate->trial_doublings) return true;
    Survey survey;
    TRY(survey_table(gates, table, op->scratch, &survey, err));
    Standing standing = {0};
    if (gates->is_ranked) TRY(find_standing(gates, &survey, op->scratch, &standing, err));
    is_of_use &= !gates->is_ranked || promises_gain(gates, standing);
    GateStage on_trial = GATES_ON_TRIAL;
    atomic_compare_exchange_strong(&gates->stage, &on_trial,
                                   is_of_use ? GATES_GUESSING : GATES_UNUSED);
    if (gates->stage == GATES_UNUSED) return true;

    if (!gates->is_ranked) {
        TRY(open_for_first_groups(gates, gate, &survey, op->arena, err));
    } else if (!is_clear_lead(standing) && gate->trial_doublings < MAX_TRIAL_DOUBLINGS) {
        gate->trial_doublings++;
        return true;
    } else {
        TRY(open_for_leaders(gate, &survey, standing, op->arena, err));
    }
    return drop_closed_groups(gate, table, &survey, op->scratch, err);
}

bool group_gate_close_late(const GroupGates *gates, const GroupGate *closed, GroupGate *gate,
                           GroupTable *table, const Op *op, Error *err) {
    // So few groups are quicker to merge than tallies, and no winner is lost among them.
    if (group_count(table) < gates->trial_groups / 8 + 1) return true;
    Survey survey;
    TRY(survey_table(gates, table, op->scratch, &survey, err));
    Standing standing = {.best_of_rest = UINT64_MAX}; // Without a ranking there are no leaders.
    if (gates->is_ranked) TRY(find_standing(gates, &survey, op->scratch, &standing, err));
    TRY(open_for_leaders(gate, &survey, standing, op->arena, err));
    for (size_t bucket = 0; bucket < GATE_BUCKETS; bucket++)
        gate->tallies[bucket] |= closed->tallies[bucket] & GATE_OPEN;
    return drop_closed_groups(gate, table, &survey, op->scratch, err);
}

bool group_gate_give_way(GroupGates *gates, GroupGate *gate, GroupTable *table, const Op *op,
                         bool *out_may_move, Error *err) {
    GateStage stage = GATES_ON_TRIAL;
    atomic_compare_exchange_strong(&gates->stage, &stage, GATES_UNUSED);
    *out_may_move = stage != GATES_GUESSING && stage != GATES_ABANDONED;
    if (*out_may_move) return true;
    if (gates->is_ranked) {
        gates->stage = GATES_ABANDONED;
        return true;
    }
    // Without a ranking, all tasks have the same buckets open, and those need no verdict.
    *out_may_move = gates->open_buckets != NULL;
    if (!*out_may_move || gate->tallies) return true;
    Survey survey;
    TRY(survey_table(gates, table, op->scratch, &survey, err));
    TRY(group_gate_follow(gates, gate, op->arena, err));
    return drop_closed_groups(gate, table, &survey, op->scratch, err);
}

// ---- Passing

// Opens the buckets of keys that have become common since the trial. It is too late for their
// groups to be exact, but they raise the score that a bucket must reach in a second pass.
static void review(GroupGate *gate, uint64_t max_addend) {
    // The top 10 of 10M rows with leaders that keep changing, Zen 3: 0.15 s at 16, 0.10 s at 6.
    enum { TIMES_THE_MEAN = 6 };
    uint64_t total = 0;
    for (size_t bucket = 0; bucket < GATE_BUCKETS; bucket++) {
        add_to_tally(gate, bucket, 0); // Caps it long before it can overflow.
        total += tally_of(gate, bucket);
    }
    uint64_t common = TIMES_THE_MEAN * (total / GATE_BUCKETS + max_addend);
    for (size_t bucket = 0; bucket < GATE_BUCKETS; bucket++)
        gate->tallies[bucket] |= gate->tallies[bucket] > common ? GATE_OPEN : 0;
}

// The most that each key's rows can add to a score, or NULL for one each. It is never zero, so that
// a tally shows whether any row was kept out.
static bool weigh_keys(const GroupRank *rank, const KeyedRows *rows, Arena *scratch, uint64_t **out,
                       Error *err) {
    *out = NULL;
    if (rank->addend == NO_ARGUMENT && !rows->run_ends) return true;
    uint64_t *weights = arena_array(scratch, rows->row_count, sizeof *weights, err);
    TRY(*out = weights);
    if (rank->addend == NO_ARGUMENT) {
        for (uint32_t key = 0, start = 0; key < rows->key_count; start = rows->run_ends[key++])
            weights[key] = rows->run_ends[key] - start;
        return true;
    }
    Vector addends;
    TRY(vector_flatten(&rows->args[rank->addend], rows->row_count, scratch, &addends, err));
    BitField plus_one = {.base = -1, .width = 64};
    pack_kernels()->pack(type_storage(addends.type), addends.values, rows->row_count, &plus_one,
                         weights);
    if (!rows->run_ends) return true;

    // Running totals spare the sum of each run a loop whose end is mispredicted.
    for (uint32_t row = 1; row < rows->row_count; row++)
        weights[row] += weights[row - 1];
    uint64_t before = 0;
    for (uint32_t key = 0; key < rows->key_count; key++) {
        uint64_t total = weights[rows->run_ends[key] - 1];
        weights[key] = total - before;
        before = total;
    }
    return true;
}

// Leaves only the listed runs, and replaces the list by that of their rows.
static bool select_runs(KeyedRows *rows, uint32_t **list, Arena *scratch, Error *err) {
    uint32_t *run_ends = *list;
    TRY(*list = arena_buffer(scratch, rows->row_count, sizeof **list, err));
    uint32_t count = 0;
    for (uint32_t i = 0; i < rows->key_count; i++) {
        uint32_t run = run_ends[i];
        for (uint32_t row = run > 0 ? rows->run_ends[run - 1] : 0; row < rows->run_ends[run]; row++)
            (*list)[count++] = row;
        run_ends[i] = count;
    }
    rows->run_ends = run_ends;
    rows->row_count = count;
    return true;
}

bool group_gate_pass(const GroupGates *gates, GroupGate *gate, size_t key_words, uint32_t arg_count,
                     KeyedRows *rows, Arena *scratch, Error *err) {
    gate->keys_since_review += rows->key_count;
    bool is_guessing_leaders = gates->is_ranked && gates->stage == GATES_GUESSING;
    if (is_guessing_leaders && gate->keys_since_review >= KEYS_BETWEEN_REVIEWS) {
        review(gate, gates->rank->max_addend);
        gate->keys_since_review = 0;
    }
    uint64_t *weights = NULL;
    if (is_guessing_leaders) TRY(weigh_keys(gates->rank, rows, scratch, &weights, err));
    uint32_t *passed = arena_buffer(scratch, rows->key_count, sizeof *passed, err);
    TRY(passed);
    RowSpan keys = {rows->keys, key_words, rows->key_count};
    rows->key_count = (uint32_t)group_kernels()->pass_gate(gate->tallies, keys.first, keys.stride,
                                                           weights, keys.count, passed);
    TRY(rows_select(passed, rows->key_count, scratch, &keys, err));
    rows->keys = keys.first;
    if (rows->run_ends)
        TRY(select_runs(rows, &passed, scratch, err));
    else
        rows->row_count = rows->key_count;
    if (rows->row_count == 0) return true;
    for (uint32_t i = 0; i < arg_count; i++)
        TRY(vector_select(&rows->args[i], passed, rows->row_count, scratch, &rows->args[i], err));
    if (!rows->positions) return true;
    Vector positions;
    TRY(vector_flatten(&rows->args[arg_count - 1], rows->row_count, scratch, &positions, err));
    rows->positions = positions.values;
    return true;
}

// ---- The verdict

void group_gate_merge(GroupGate *into, const GroupGate *from) {
    for (size_t bucket = 0; from->tallies && bucket < GATE_BUCKETS; bucket++)
        add_to_tally(into, bucket, tally_of(from, bucket));
}

// Marks the buckets that can hold the `needed` score, and says whether all those are exact.
static bool find_contenders(const GroupGate *all, const Survey *survey, uint64_t needed,
                            uint64_t *buckets) {
    for (size_t group = 0; group < survey->count; group++) {
        size_t bucket = bucket_of(survey, group);
        if (survey->scores[group] + tally_of(all, bucket) >= needed) bitmap_set(buckets, bucket);
    }
    bool are_exact = true;
    for (size_t bucket = 0; bucket < GATE_BUCKETS; bucket++) {
        if (tally_of(all, bucket) >= needed) bitmap_set(buckets, bucket);
        are_exact &= !bitmap_get(buckets, bucket) || tally_of(all, bucket) == 0;
    }
    return are_exact;
}

bool group_gates_judge(GroupGates *gates, const GroupGate *all, GroupTable *table, const Op *op,
                       Error *err) {
    Survey survey;
    TRY(survey_table(gates, table, op->scratch, &survey, err));
    if (gates->is_ranked) {
        uint64_t needed;
        TRY(score_at_place(survey.scores, survey.count, gates->wanted_groups, op->scratch, &needed,
                           err));
        uint64_t *buckets =
            arena_array(op->arena, bitmap_words(GATE_BUCKETS), sizeof *buckets, err);
        TRY(buckets);
        gates->open_buckets = buckets;
        if (!find_contenders(all, &survey, needed, buckets)) {
            gates->stage = GATES_SECOND_PASS;
            return true;
        }
    }
    bool *stays = arena_buffer(op->scratch, survey.count, sizeof *stays, err);
    TRY(stays);
    const uint64_t *exact_buckets = gates->open_buckets;
    for (size_t group = 0; group < survey.count; group++)
        stays[group] = bitmap_get(exact_buckets, bucket_of(&survey, group));
    group_table_keep(table, stays);
    return true;
}
