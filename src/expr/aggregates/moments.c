// skewness and kurtosis. The state holds sums of powers of the distances from the mean, which lose
// no digits to a large offset as sums of the values' own powers would.
#include <math.h>

#include "expr/aggregates/ops.h"

typedef struct Moments {
    double count, mean, second, third, fourth;
} Moments;

// Moves the centre of the sums by `shift`.
static inline Moments recentre(Moments m, double shift) {
    double square = shift * shift;
    m.fourth += -4 * shift * m.third + 6 * square * m.second + m.count * square * square;
    m.third += -3 * shift * m.second - m.count * square * shift;
    m.second += m.count * square;
    m.mean += shift;
    return m;
}

static inline void combine(Moments *state, Moments other) {
    if (state->count == 0) {
        *state = other;
        return;
    }
    double count = state->count + other.count;
    double step = (other.mean - state->mean) / count;
    Moments a = recentre(*state, step * other.count);
    Moments b = recentre(other, -step * state->count);
    *state = (Moments){count, a.mean, a.second + b.second, a.third + b.third, a.fourth + b.fourth};
}

static bool update(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                   Error *err) {
    UNUSED(call), UNUSED(err);
    const double *values = args->values;
    for (size_t i = 0; i < input->count; i++)
        combine(input_state(input, i), (Moments){.count = 1, .mean = values[i]});
    return true;
}

static bool merge(const AggregateCall *call, const AggregateInput *input, States from, Error *err) {
    UNUSED(call), UNUSED(err);
    for (size_t i = 0; i < input->count; i++) {
        const Moments *other = state_at(from, i);
        if (other->count > 0) combine(input_state(input, i), *other);
    }
    return true;
}

typedef enum Shape { SKEWNESS, KURTOSIS, POPULATION_KURTOSIS } Shape;

// False for NULL.
static bool measure(Shape shape, const Moments *m, double *out) {
    double n = m->count;
    double variance = m->second / n;
    double excess = m->fourth / n / (variance * variance) - 3;
    if (shape == SKEWNESS)
        *out = sqrt(n * (n - 1)) / (n - 2) * (m->third / n) / (variance * sqrt(variance));
    else if (shape == KURTOSIS)
        *out = (n - 1) * ((n + 1) * excess + 6) / ((n - 2) * (n - 3));
    else
        *out = excess;
    static const double fewest[] = {[SKEWNESS] = 3, [KURTOSIS] = 4, [POPULATION_KURTOSIS] = 2};
    return n >= fewest[shape] && m->second != 0;
}

static bool finish(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                   Error *err) {
    UNUSED(scratch), UNUSED(err);
    for (size_t i = 0; i < out->value_count; i++)
        if (!measure(call->variant, state_at(states, i), (double *)out->values + i))
            bitmap_clear(out->validity, i);
    return true;
}

static bool resolve(AggregateDraft *draft) {
    static const AggregateOps ops = {.update = update, .merge = merge, .finish = finish};
    return draft_take_doubles(draft, &ops, sizeof(Moments));
}

const AggregateFunction moment_aggregates[] = {
    {.name = "skewness",
     .signature = "(x double) -> double",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve,
     .variant = SKEWNESS,
     .doc = "The skewness of a sample. NULL for fewer than three values, or if all are equal.",
     .example = "SELECT skewness(x)::real FROM (VALUES (1), (1), (1), (5)) t(x)",
     .result = "2"},
    {.name = "kurtosis",
     .signature = "(x double) -> double",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve,
     .variant = KURTOSIS,
     .doc =
         "The excess kurtosis of a sample. NULL for fewer than four values, or if all are equal.",
     .example = "SELECT kurtosis(x)::real FROM generate_series(1, 4) x",
     .result = "-1.2"},
    {.name = "kurtosis_pop",
     .signature = "(x double) -> double",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve,
     .variant = POPULATION_KURTOSIS,
     .doc = "The excess kurtosis of a population. NULL if all values are equal.",
     .example = "SELECT kurtosis_pop(x)::real FROM generate_series(1, 4) x",
     .result = "-1.36"},
    {0},
};
