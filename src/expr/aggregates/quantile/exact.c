// Exact quantiles. Values of up to 64 bits are kept as ranks, and the wanted ones are selected.
// Larger values, and those that come with a fraction for each row, are kept as records and sorted.
#include <math.h>

#include "expr/aggregates/quantile/bands.h"
#include "expr/aggregates/quantile/result.h"
#include "expr/aggregates/state/keys.h"
#include "expr/aggregates/state/records.h"
#include "vector/packed.h"

// ---- Ranks

// Bands that were made ahead for one of the calls that share a state.
typedef struct Sifted {
    const AggregateCall *call;
    Bands *bands;
    const struct Sifted *next;
} Sifted;

typedef struct Ranks {
    Bag bag;
    const Sifted *sifted;
} Ranks;

static const BagItem one_word = {.words = 1};

static BagItem rank_item(const AggregateCall *call) {
    UNUSED(call);
    return one_word;
}

static bool update_ranks(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                         Error *err) {
    UNUSED(call);
    uint64_t *ranks;
    TRY(ranks_of(args, input->count, input->scratch, &ranks, err));
    if (!input->groups)
        return bag_add_words(input_state(input, 0), ranks, input->count, input->heap, err);
    for (size_t i = 0, count = input->count; i < count; i++) {
        uint64_t *word = bag_add(state_at(input->states, input->groups[i]), 1, input->heap, err);
        TRY(word);
        *word = ranks[i];
    }
    return true;
}

static void save_ranks(const AggregateCall *call, const void *state, Buffer *out) {
    UNUSED(call);
    bag_save(*(const Bag *)state, &one_word, out);
}

static void restore_ranks(const AggregateCall *call, void *state, char *saved) {
    UNUSED(call);
    bag_restore(state, &one_word, saved);
}

// Leaves `*out` NULL if bands would not pay.
static bool plan_bands(const AggregateCall *call, Bag bag, size_t count, Arena *arena, Bands **out,
                       Error *err) {
    const void *datum = quantile_fractions(call);
    if (count < BANDS_MIN_WORDS || !datum) return true;
    PackedList list = {.count = 1, .width = sizeof(double), .slots = datum};
    if (call->variant & QUANTILE_LIST) list = packed_list(datum, sizeof(double));
    if (list.count > MAX_BANDS) return true;
    double fractions[MAX_BANDS];
    for (uint32_t i = 0; i < list.count; i++) {
        memcpy(&fractions[i], list.slots + i * sizeof(double), sizeof(double));
        double size = fmin(fabs(fractions[i]), 1); // A bad one fails later.
        fractions[i] = call->descending != (fractions[i] < 0) ? 1 - size : size;
    }
    return bands_new(bag, count, fractions, list.count, arena, out, err);
}

static bool plan_job(const AggregateCall *call, void *state, Arena *heap, AggregateJob **out,
                     Error *err) {
    Ranks *ranks = state;
    if (bag_stored(ranks->bag)) return true;
    Sifted sifted = {.call = call, .next = ranks->sifted};
    TRY(plan_bands(call, ranks->bag, bag_word_count(ranks->bag), heap, &sifted.bands, err));
    if (!sifted.bands) return true;
    *out = bands_job(sifted.bands);
    ranks->sifted = arena_copy(heap, &sifted, sizeof sifted, err);
    return ranks->sifted != NULL;
}

typedef struct RankReader {
    Storage storage;
    StoredItems *stored; // If not NULL, it takes the place of the next two.
    Bands *bands;        // NULL if `band` holds the whole group.
    BandReader band;
    Arena *scratch;
} RankReader;

static bool open_group(const AggregateCall *call, const Ranks *ranks, RankReader *reader,
                       size_t *out_count, Error *err) {
    reader->stored = bag_stored(ranks->bag);
    size_t count = *out_count = reader->stored ? reader->stored->count : bag_word_count(ranks->bag);
    if (reader->stored) return true;
    reader->bands = NULL;
    reader->band.selection.count = 0;
    for (const Sifted *sifted = ranks->sifted; sifted; sifted = sifted->next)
        if (sifted->call == call) reader->bands = sifted->bands;
    if (reader->bands) return true;
    TRY(plan_bands(call, ranks->bag, count, reader->scratch, &reader->bands, err));
    if (!reader->bands)
        return selection_load(&reader->band.selection, ranks->bag, count, reader->scratch, err);
    AggregateJob *job = bands_job(reader->bands);
    for (uint32_t part = 0; part < job->part_count; part++)
        TRY(job->run(job, part, reader->scratch, err));
    return true;
}

static bool stored_rank(StoredItems *items, size_t index, uint64_t *out, Error *err) {
    const uint64_t *item;
    TRY(items->get(items, index, &item, err));
    *out = *item;
    return true;
}

static bool get_ranked(void *context, size_t index, Datum *out, Error *err) {
    RankReader *reader = context;
    uint64_t rank;
    if (reader->stored)
        TRY(stored_rank(reader->stored, index, &rank, err));
    else if (reader->bands)
        TRY(bands_get(reader->bands, &reader->band, index, reader->scratch, &rank, err));
    else
        rank = selection_get(&reader->band.selection, index);
    *out = rank_value(reader->storage, rank);
    return true;
}

static bool finish_ranks(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                         Error *err) {
    RankReader reader = {.storage = type_storage(call->arg_type), .scratch = scratch};
    for (size_t row = 0; row < out->value_count; row++) {
        const Ranks *ranks = state_at(states, row);
        SortedValues values = {.get = get_ranked, .context = &reader};
        TRY(open_group(call, ranks, &reader, &values.count, err));
        TRY(quantile_result(call, &values, out, row, scratch, err));
    }
    return true;
}

static double ranked_double(uint64_t rank) {
    return rank_value(STORAGE_F64, rank).f64;
}

static double halfway(double low, double high) {
    return low == high ? low : low / 2 + high / 2;
}

static double selection_median(Selection *selection) {
    double low = ranked_double(selection_get(selection, (selection->count - 1) / 2));
    double high = ranked_double(selection_get(selection, selection->count / 2));
    return halfway(low, high);
}

static bool stored_pair(StoredItems *items, size_t first, size_t second, double out[2],
                        Error *err) {
    uint64_t ranks[2];
    TRY(stored_rank(items, first, &ranks[0], err) && stored_rank(items, second, &ranks[1], err));
    out[0] = ranked_double(ranks[0]);
    out[1] = ranked_double(ranks[1]);
    return true;
}

// The distance from `center` that has `index` others before it. The values that are no further
// away lie together, so this searches for where they begin.
static bool stored_distance(StoredItems *items, double center, size_t index, double *out,
                            Error *err) {
    size_t first = 0;
    double ends[2];
    for (size_t last = items->count - 1 - index; first < last;) {
        size_t middle = first + (last - first) / 2;
        TRY(stored_pair(items, middle, middle + index + 1, ends, err));
        if (center - ends[0] > ends[1] - center)
            first = middle + 1;
        else
            last = middle;
    }
    TRY(stored_pair(items, first, first + index, ends, err));
    uint64_t below = double_rank(fabs(ends[0] - center)),
             above = double_rank(fabs(ends[1] - center));
    *out = ranked_double(MAX(below, above));
    return true;
}

static bool stored_deviation(StoredItems *items, double *out, Error *err) {
    size_t low = (items->count - 1) / 2, high = items->count / 2;
    double middle[2];
    TRY(stored_pair(items, low, high, middle, err));
    double median = halfway(middle[0], middle[1]);
    TRY(stored_distance(items, median, low, &middle[0], err));
    TRY(stored_distance(items, median, high, &middle[1], err));
    *out = halfway(middle[0], middle[1]);
    return true;
}

static bool finish_deviations(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                              Error *err) {
    UNUSED(call);
    Selection selection = {0};
    double *results = memset(out->values, 0, out->value_count * sizeof *results);
    for (size_t row = 0; row < out->value_count; row++) {
        Bag bag = ((const Ranks *)state_at(states, row))->bag;
        if (bag_stored(bag)) {
            TRY(stored_deviation(bag_stored(bag), &results[row], err));
            continue;
        }
        size_t count = bag_word_count(bag);
        if (count == 0) {
            bitmap_clear(out->validity, row);
            continue;
        }
        TRY(selection_load(&selection, bag, count, scratch, err));
        double median = selection_median(&selection);
        TRY(selection_load(&selection, bag, count, scratch, err));
        for (size_t i = 0; i < count; i++)
            selection.words[i] = double_rank(fabs(ranked_double(selection.words[i]) - median));
        results[row] = selection_median(&selection);
    }
    return true;
}

// ---- Records

typedef struct RecordReader {
    const AggregateCall *call;
    const Records *records;
    Vector *out;
    Arena *scratch;
} RecordReader;

// Copies an argument of a record, and points `*out` to the copy, or to nothing for a NULL.
static bool copy_argument(const RecordReader *reader, size_t index, uint32_t arg, Datum *copy,
                          const void **out, Error *err) {
    const Records *records = reader->records;
    const uint64_t *record;
    TRY(records_get(records, index, &record, err));
    *out = record_value(records, record, arg);
    if (!*out) return true;
    *out = memcpy(copy, *out, records->shape.widths[arg]);
    bool is_text = type_storage(reader->call->args[arg]->type) == STORAGE_STRING;
    return !is_text || !records->stored || string_keep(&copy->string, reader->scratch, err);
}

static bool get_recorded(void *context, size_t index, Datum *out, Error *err) {
    const void *value; // NULLs have been skipped.
    return copy_argument(context, index, 0, out, &value, err);
}

static bool same_fractions(const AggregateCall *call, const void *a, const void *b) {
    if (!a || !b) return a == b;
    return storage_compare(type_storage(call->args[1]->type), a, b) == 0;
}

static bool finish_group(void *context, const Records *records, size_t row, Error *err) {
    RecordReader *reader = context;
    const AggregateCall *call = reader->call;
    reader->records = records;
    Datum first;
    const void *fractions = call->parameter ? quantile_fractions(call) : NULL;
    if (!call->parameter) TRY(copy_argument(reader, 0, 1, &first, &fractions, err));
    for (size_t i = 1; !call->parameter && i < records->count; i++) {
        const uint64_t *record;
        TRY(records_get(records, i, &record, err));
        if (!same_fractions(call, fractions, record_value(records, record, 1)))
            return FAIL(err, SQLSTATE_GROUPING_ERROR,
                        "the fraction of %s must be the same for all rows of a group", call->name);
    }
    SortedValues values = {records->count, get_recorded, reader};
    return quantile_result_at(call, fractions, &values, reader->out, row, reader->scratch, err);
}

static bool finish_records(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                           Error *err) {
    RecordReader reader = {.call = call, .out = out, .scratch = scratch};
    return records_finish(call, states, finish_group, &reader, out, scratch, err);
}

// ---- Types

static bool can_interpolate(Type type) {
    return type_is_number(type) || type.id == TYPE_DATE || type.id == TYPE_TIME ||
           type.id == TYPE_TIMESTAMP || type.id == TYPE_TIMESTAMPTZ || type.id == TYPE_INTERVAL;
}

// Numbers become doubles only once they have been selected, unless that makes them smaller.
static bool settle_continuous(AggregateDraft *draft, Type *result) {
    Type type = draft->args[0]->type;
    if (type.id != TYPE_UNKNOWN && !can_interpolate(type)) return draft_refuse(draft);
    // DuckDB keeps the type of a real or a numeric, but not of a hugeint.
    bool is_hugeint = type_equal(type, type_numeric(NUMERIC_MAX_DIGITS, 0));
    bool keeps_type =
        draft->call->variant & QUANTILE_AS_DUCKDB && !type_is_integer(type) && !is_hugeint;
    *result = type;
    if (type.id == TYPE_UNKNOWN || (type_is_number(type) && !keeps_type))
        *result = type_of(TYPE_FLOAT64);
    if (type.id == TYPE_DATE) *result = type_of(TYPE_TIMESTAMP);
    return (type_is_number(type) && type_has_ranks(type)) || draft_cast(draft, 0, *result);
}

static bool resolve_quantile(AggregateDraft *draft) {
    static const AggregateOps ranked_ops = {.update = update_ranks,
                                            .merge = bag_merge,
                                            .finish = finish_ranks,
                                            .save = save_ranks,
                                            .restore = restore_ranks,
                                            .bag_item = rank_item,
                                            .plan_job = plan_job};
    AggregateCall *call = draft->call;
    if (draft->request->keys.count > 0) call->descending = draft->request->order[0].descending;
    if (!(call->variant & QUANTILE_CONTINUOUS)) TRY(draft_settle(draft, 0));
    Type type = draft->args[0]->type;
    if (call->variant & QUANTILE_CONTINUOUS) TRY(settle_continuous(draft, &type));
    TRY(quantile_take_fractions(draft, type));
    if (call->parameter) call->statistic = STATISTIC_QUANTILE;
    if (!call->parameter || !type_has_ranks(draft->args[0]->type))
        return records_use(draft, finish_records) &&
               draft_add_key(draft, draft->args[0], (AggregateOrder){0});
    call->ops = &ranked_ops;
    call->state_bytes = sizeof(Ranks);
    call->flags = AGGREGATE_GROWS;
    return true;
}

static bool resolve_median(AggregateDraft *draft) {
    if (can_interpolate(draft->args[0]->type)) draft->call->variant |= QUANTILE_CONTINUOUS;
    Value half = value_float(type_of(TYPE_FLOAT64), 0.5);
    TRY(draft->args[draft->arg_count++] = build_constant(draft->builder, half));
    return resolve_quantile(draft);
}

static bool resolve_deviation(AggregateDraft *draft) {
    static const AggregateOps ops = {.update = update_ranks,
                                     .merge = bag_merge,
                                     .finish = finish_deviations,
                                     .save = save_ranks,
                                     .restore = restore_ranks,
                                     .bag_item = rank_item};
    TRY(draft_take_doubles(draft, &ops, sizeof(Ranks)));
    draft->call->flags = AGGREGATE_GROWS;
    return true;
}

const AggregateFunction quantile_aggregates[] = {
    {.name = "percentile_cont",
     .signature = "(fraction double) WITHIN GROUP (ORDER BY x)",
     .min_args = 2,
     .max_args = 2,
     .within_group = true,
     .resolve = resolve_quantile,
     .variant = QUANTILE_CONTINUOUS,
     .doc = "The value at that fraction of the order, interpolated between its neighbours. Numbers "
            "give `double precision`. An array of fractions gives an array.",
     .example =
         "SELECT percentile_cont(0.25) WITHIN GROUP (ORDER BY x) FROM generate_series(1, 4) x",
     .result = "1.75"},
    {.name = "percentile_disc",
     .signature = "(fraction double) WITHIN GROUP (ORDER BY x any)",
     .min_args = 2,
     .max_args = 2,
     .within_group = true,
     .resolve = resolve_quantile,
     .doc =
         "The first value at or beyond that fraction of the order. An array of fractions gives an "
         "array.",
     .example =
         "SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY x) FROM generate_series(1, 4) x",
     .result = "2"},
    {.name = "quantile_cont",
     .signature = "(x, fraction double)",
     .min_args = 2,
     .max_args = 2,
     .resolve = resolve_quantile,
     .variant = QUANTILE_CONTINUOUS | QUANTILE_AS_DUCKDB,
     .doc = "As `percentile_cont`, but a `real` or `numeric` keeps its type.",
     .example = "SELECT quantile_cont(x, 0.25) FROM generate_series(1, 4) x",
     .result = "1.75"},
    {.name = "quantile_disc",
     .aliases = "quantile",
     .signature = "(x any, fraction double)",
     .min_args = 2,
     .max_args = 2,
     .resolve = resolve_quantile,
     .variant = QUANTILE_AS_DUCKDB,
     .doc = "As `percentile_disc`.",
     .example = "SELECT quantile_disc(x, ARRAY[0.25, 1]) FROM generate_series(1, 4) x",
     .result = "{1,4}"},
    {.name = "median",
     .signature = "(x any)",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve_median,
     .variant = QUANTILE_AS_DUCKDB,
     .doc = "`quantile_cont(x, 0.5)` for numbers and times, and otherwise `quantile_disc(x, 0.5)`.",
     .example = "SELECT median(x) FROM generate_series(1, 4) x",
     .result = "2.5"},
    {.name = "mad",
     .signature = "(x double) -> double",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve_deviation,
     .doc = "The median of the values' distances from their median.",
     .example = "SELECT mad(x) FROM (VALUES (1), (2), (4), (90)) t(x)",
     .result = "1.5"},
    {0},
};
