// Covariance, correlation and linear regression, which all keep the same state.
#include "expr/aggregates/state/spread.h"

typedef struct Regression {
    double count;
    Spread x, y;
    double products; // Of the distances from the two means.
} Regression;

static inline bool add_one(Regression *state, double x, double y, Error *err) {
    double count = ++state->count;
    double scale = count > 1 ? 1 / (count * (count - 1)) : 0;
    double dx = spread_distance(&state->x, x, count);
    double dy = spread_distance(&state->y, y, count);
    state->products += dx * dy * scale;
    return spread_add(&state->x, spread_of(x), dx * dx * scale, err) &&
           spread_add(&state->y, spread_of(y), dy * dy * scale, err);
}

static bool update(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                   Error *err) {
    UNUSED(call);
    const double *ys = args[0].values, *xs = args[1].values;
    for (size_t i = 0; i < input->count; i++)
        TRY(add_one(input_state(input, i), xs[i], ys[i], err));
    return true;
}

static bool merge(const AggregateCall *call, const AggregateInput *input, States from, Error *err) {
    UNUSED(call);
    for (size_t i = 0; i < input->count; i++) {
        Regression *state = input_state(input, i);
        const Regression *other = state_at(from, i);
        if (state->count == 0 || other->count == 0) {
            if (state->count == 0) *state = *other;
            continue;
        }
        if (other->count == 1) {
            TRY(add_one(state, other->x.sum, other->y.sum, err));
            continue;
        }
        double pairs = state->count * other->count;
        double dx = state->x.sum / state->count - other->x.sum / other->count;
        double dy = state->y.sum / state->count - other->y.sum / other->count;
        state->count += other->count;
        TRY(spread_add(&state->x, other->x, pairs * dx * dx / state->count, err));
        TRY(spread_add(&state->y, other->y, pairs * dy * dy / state->count, err));
        state->products = state->products + other->products + pairs * dx * dy / state->count;
    }
    return true;
}

typedef enum Measure {
    COVAR_POP,
    COVAR_SAMP,
    CORR,
    REGR_COUNT,
    REGR_AVGX,
    REGR_AVGY,
    REGR_SXX,
    REGR_SYY,
    REGR_SXY,
    REGR_SLOPE,
    REGR_INTERCEPT,
    REGR_R2,
} Measure;

static bool is_defined(Measure measure, const Regression *state) {
    switch (measure) {
    case COVAR_SAMP: return state->count > 1;
    case CORR: return state->x.squares != 0 && state->y.squares != 0;
    case REGR_SLOPE:
    case REGR_INTERCEPT:
    case REGR_R2: return state->x.squares != 0;
    default: return state->count > 0;
    }
}

static double value_of(Measure measure, const Regression *state) {
    double n = state->count;
    double xx = state->x.squares, yy = state->y.squares, xy = state->products;
    switch (measure) {
    case COVAR_POP: return xy / n;
    case COVAR_SAMP: return xy / (n - 1);
    case CORR: return xy / sqrt(xx * yy);
    case REGR_AVGX: return state->x.sum / n;
    case REGR_AVGY: return state->y.sum / n;
    case REGR_SXX: return xx;
    case REGR_SYY: return yy;
    case REGR_SXY: return xy;
    case REGR_SLOPE: return xy / xx;
    case REGR_INTERCEPT: return (state->y.sum - state->x.sum * xy / xx) / n;
    case REGR_R2: return yy == 0 ? 1 : xy * xy / (xx * yy);
    case REGR_COUNT: break;
    }
    return n;
}

static bool finish(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                   Error *err) {
    UNUSED(scratch), UNUSED(err);
    for (size_t i = 0; i < out->value_count; i++) {
        const Regression *state = state_at(states, i);
        if (call->variant == REGR_COUNT) {
            ((int64_t *)out->values)[i] = (int64_t)state->count;
            continue;
        }
        ((double *)out->values)[i] = value_of(call->variant, state);
        if (!is_defined(call->variant, state)) bitmap_clear(out->validity, i);
    }
    return true;
}

static bool resolve(AggregateDraft *draft) {
    static const AggregateOps ops = {.update = update, .merge = merge, .finish = finish};
    TRY(draft_take_doubles(draft, &ops, sizeof(Regression)));
    if (draft->call->variant != REGR_COUNT) return true;
    draft->call->type = type_of(TYPE_INT64);
    draft->call->range = RANGE_OF_COUNT;
    return true;
}

#define REGRESSION(function, measure, type, text, value)                                           \
    {                                                                                              \
        .name = (function), .signature = "(y double, x double) -> " type, .min_args = 2,           \
        .max_args = 2, .resolve = resolve, .variant = (measure), .doc = (text),                    \
        .example = "SELECT " function "(2 * x + 1, x) FROM generate_series(1, 4) x",               \
        .result = (value)                                                                          \
    }

const AggregateFunction regression_aggregates[] = {
    REGRESSION("covar_pop", COVAR_POP, "double", "The covariance of a population.", "2.5"),
    REGRESSION("covar_samp", COVAR_SAMP, "double", "The covariance of a sample.",
               "3.3333333333333335"),
    REGRESSION("corr", CORR, "double", "Pearson's correlation.", "1"),
    REGRESSION("regr_count", REGR_COUNT, "bigint", "The number of rows where neither is NULL.",
               "4"),
    REGRESSION("regr_avgx", REGR_AVGX, "double", "The mean of `x` in those rows.", "2.5"),
    REGRESSION("regr_avgy", REGR_AVGY, "double", "The mean of `y` in those rows.", "6"),
    REGRESSION("regr_sxx", REGR_SXX, "double", "The sum of the squared deviations of `x`.", "5"),
    REGRESSION("regr_syy", REGR_SYY, "double", "The sum of the squared deviations of `y`.", "20"),
    REGRESSION("regr_sxy", REGR_SXY, "double", "The sum of the products of the deviations.", "10"),
    REGRESSION("regr_slope", REGR_SLOPE, "double", "The slope of the least-squares line.", "2"),
    REGRESSION("regr_intercept", REGR_INTERCEPT, "double", "That line's `y` where `x` is 0.", "1"),
    REGRESSION("regr_r2", REGR_R2, "double", "The share of the variance that it explains.", "1"),
    {0},
};
