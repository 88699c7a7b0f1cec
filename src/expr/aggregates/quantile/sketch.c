// approx_quantile, by a t-digest: neighbouring values are merged into weighted centroids, which are
// kept small near either end, so that extreme quantiles stay accurate.
#include <math.h>

#include "expr/aggregates/quantile/result.h"
#include "expr/aggregates/state/keys.h"
#include "kernel/sort.h"

// Compressing leaves at most COMPRESSION centroids, and usually little over half as many.
enum { FIRST_CAPACITY = 4, MAX_CAPACITY = 1024, COMPRESSION = 300 };

typedef struct Centroid {
    double mean, weight;
} Centroid;

typedef struct Digest {
    Centroid *centroids; // In no order.
    uint32_t count, capacity;
    double lowest, highest;
} Digest;

// Gives the total weight.
static double sort_centroids(const Digest *digest, Centroid *sorted) {
    SortEntry entries[MAX_CAPACITY], spare[MAX_CAPACITY];
    double total = 0;
    for (uint32_t i = 0; i < digest->count; i++) {
        const Centroid *centroid = &digest->centroids[i];
        entries[i] = (SortEntry){double_rank(centroid->mean), (const uint64_t *)centroid};
        total += centroid->weight;
    }
    sort_kernels()->sort(entries, spare, digest->count);
    for (uint32_t i = 0; i < digest->count; i++)
        memcpy(&sorted[i], entries[i].row, sizeof *sorted);
    return total;
}

// The fraction at which a centroid that starts at `start` must end: one step along a half circle.
static double centroid_limit(double start) {
    double angle = acos(1 - 2 * start) + 2 * M_PI / COMPRESSION;
    return angle >= M_PI ? 1 : (1 - cos(angle)) / 2;
}

static double between(double from, double to, double share) {
    return from == to ? from : from * (1 - share) + to * share;
}

static void compress(Digest *digest) {
    Centroid sorted[MAX_CAPACITY];
    double total = sort_centroids(digest, sorted);
    double passed = 0;
    double limit = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < digest->count; i++) {
        double start = passed;
        passed += sorted[i].weight;
        if (count == 0 || passed > limit) {
            digest->centroids[count++] = sorted[i];
            limit = total * centroid_limit(start / total);
            continue;
        }
        Centroid *last = &digest->centroids[count - 1];
        last->weight += sorted[i].weight;
        last->mean = between(last->mean, sorted[i].mean, sorted[i].weight / last->weight);
    }
    digest->count = count;
}

static bool make_room(Digest *digest, Arena *heap, Error *err) {
    if (digest->capacity == MAX_CAPACITY) {
        compress(digest);
        return true;
    }
    uint32_t capacity = MAX(digest->capacity * 2, FIRST_CAPACITY);
    Centroid *centroids = arena_array(heap, capacity, sizeof *centroids, err);
    TRY(centroids);
    if (digest->count > 0) memcpy(centroids, digest->centroids, digest->count * sizeof *centroids);
    digest->centroids = centroids;
    digest->capacity = capacity;
    return true;
}

static inline void widen(Digest *digest, double lowest, double highest) {
    digest->lowest = digest->count > 0 ? MIN(digest->lowest, lowest) : lowest;
    digest->highest = digest->count > 0 ? MAX(digest->highest, highest) : highest;
}

static inline bool add(Digest *digest, Centroid centroid, Arena *heap, Error *err) {
    if (UNLIKELY(digest->count == digest->capacity)) TRY(make_room(digest, heap, err));
    digest->centroids[digest->count++] = centroid;
    return true;
}

static double load_double(Storage storage, const void *values, size_t at) {
    if (storage == STORAGE_F64) return ((const double *)values)[at];
    if (storage == STORAGE_F32) return ((const float *)values)[at];
    Int128 number = storage_load_integer(storage, values, at);
    return number == (int64_t)number ? (double)(int64_t)number : (double)number;
}

static bool update(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                   Error *err) {
    Storage storage = type_storage(call->arg_type);
    Bounds bounds = bounds_of_type(call->arg_type);
    bool has_infinities = !type_is_number(call->arg_type) && call->arg_type.id != TYPE_TIME;
    double limit = has_infinities ? (double)bounds.max : INFINITY;
    for (size_t i = 0; i < input->count; i++) {
        double value = load_double(storage, args->values, i);
        if (!(fabs(value) < limit)) continue;
        Digest *digest = input_state(input, i);
        widen(digest, value, value);
        TRY(add(digest, (Centroid){value, 1}, input->heap, err));
    }
    return true;
}

static bool merge(const AggregateCall *call, const AggregateInput *input, States from, Error *err) {
    UNUSED(call);
    for (size_t i = 0; i < input->count; i++) {
        Digest *digest = input_state(input, i);
        const Digest *other = state_at(from, i);
        if (other->count > 0) widen(digest, other->lowest, other->highest);
        for (uint32_t k = 0; k < other->count; k++)
            TRY(add(digest, other->centroids[k], input->heap, err));
    }
    return true;
}

typedef struct SortedDigest {
    Type type;
    const Digest *digest;
    double total;
    Centroid centroids[MAX_CAPACITY];
} SortedDigest;

// Each mean stands at the middle of its weight, and straight lines join those points and the ends.
static double estimate(const SortedDigest *sorted, double fraction) {
    double wanted = fraction * sorted->total;
    double place = 0;
    double value = sorted->digest->lowest;
    double passed = 0;
    for (uint32_t i = 0; i < sorted->digest->count; i++) {
        Centroid next = sorted->centroids[i];
        double middle = passed + next.weight / 2;
        if (wanted <= middle) return between(value, next.mean, (wanted - place) / (middle - place));
        place = middle;
        value = next.mean;
        passed += next.weight;
    }
    return between(value, sorted->digest->highest, (wanted - place) / (sorted->total - place));
}

static bool digest_at(const void *context, double fraction, bool descending, Datum *out,
                      Error *err) {
    UNUSED(err);
    const SortedDigest *sorted = context;
    double value = estimate(sorted, descending ? 1 - fraction : fraction);
    if (type_is_float(sorted->type)) {
        *out = value_float(sorted->type, value).as;
        return true;
    }
    Bounds bounds = bounds_of_type(sorted->type);
    Int128 rounded = (Int128)nearbyint(value);
    *out = value_integer(sorted->type, MAX(MIN(rounded, bounds.max), bounds.min)).as;
    return true;
}

static bool finish(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                   Error *err) {
    SortedDigest sorted;
    sorted.type = call->arg_type;
    for (size_t row = 0; row < out->value_count; row++) {
        sorted.digest = state_at(states, row);
        sorted.total = sort_centroids(sorted.digest, sorted.centroids);
        QuantileSource source = {sorted.digest->count == 0, digest_at, &sorted};
        TRY(quantile_write(call, quantile_fractions(call), &source, out, row, scratch, err));
    }
    return true;
}

static void save(const AggregateCall *call, const void *state, Buffer *out) {
    UNUSED(call);
    const Digest *digest = state;
    buffer_append(out, digest->centroids, digest->count * sizeof(Centroid));
}

static void restore(const AggregateCall *call, void *state, char *saved) {
    UNUSED(call);
    ((Digest *)state)->centroids = (Centroid *)saved;
}

static bool resolve(AggregateDraft *draft) {
    static const AggregateOps ops = {
        .update = update, .merge = merge, .finish = finish, .save = save, .restore = restore};
    AggregateCall *call = draft->call;
    Type type = draft->args[0]->type;
    if (!type_is_number(type) && (type.id < TYPE_DATE || type.id > TYPE_TIMESTAMPTZ))
        return draft_refuse(draft);
    TRY(quantile_take_fractions(draft, type));
    if (!call->parameter)
        return FAIL_AT(draft->builder->err, draft->args[1]->position,
                       SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "a fraction of approx_quantile that is not constant is not supported");
    call->ops = &ops;
    call->state_bytes = sizeof(Digest);
    call->flags = AGGREGATE_GROWS;
    return true;
}

const AggregateFunction quantile_sketch_aggregates[] = {
    {.name = "approx_quantile",
     .aliases = "reservoir_quantile",
     .signature = "(x, fraction double)",
     .min_args = 2,
     .max_args = 2,
     .resolve = resolve,
     .doc =
         "An estimate, in the type of `x`, of the value at that fraction of the finite numbers or "
         "times. It takes at most 32 KiB for a group. An array of fractions gives an array.",
     .example = "SELECT approx_quantile(x, 0.5) FROM generate_series(1, 99) x",
     .result = "50"},
    {0},
};
