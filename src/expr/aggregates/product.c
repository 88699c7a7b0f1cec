// product, geomean and weighted_avg.
#include <math.h>

#include "expr/aggregates/ops.h"

typedef struct Product {
    double value; // For a mean, the sum of the logarithms or of the weighted values.
    double count; // Or the sum of the weights.
} Product;

static void multiply(Product *state, Product factor) {
    state->value = state->count > 0 ? state->value * factor.value : factor.value;
    state->count += factor.count;
}

static bool update_product(const AggregateCall *call, const AggregateInput *input,
                           const Vector *args, Error *err) {
    UNUSED(call), UNUSED(err);
    const double *values = args->values;
    for (size_t i = 0; i < input->count; i++)
        multiply(input_state(input, i), (Product){values[i], 1});
    return true;
}

static bool merge_product(const AggregateCall *call, const AggregateInput *input, States from,
                          Error *err) {
    UNUSED(call), UNUSED(err);
    for (size_t i = 0; i < input->count; i++) {
        const Product *other = state_at(from, i);
        if (other->count > 0) multiply(input_state(input, i), *other);
    }
    return true;
}

static void add(Product *state, Product term) {
    *state = (Product){state->value + term.value, state->count + term.count};
}

static bool update_geomean(const AggregateCall *call, const AggregateInput *input,
                           const Vector *args, Error *err) {
    UNUSED(call);
    const double *values = args->values;
    for (size_t i = 0; i < input->count; i++) {
        if (values[i] < 0)
            return FAIL(err, SQLSTATE_INVALID_ARGUMENT_FOR_LOGARITHM,
                        "cannot take the geometric mean of a negative number");
        add(input_state(input, i), (Product){log(values[i]), 1});
    }
    return true;
}

static bool update_weighted(const AggregateCall *call, const AggregateInput *input,
                            const Vector *args, Error *err) {
    UNUSED(call), UNUSED(err);
    const double *values = args[0].values, *weights = args[1].values;
    for (size_t i = 0; i < input->count; i++)
        add(input_state(input, i), (Product){values[i] * weights[i], weights[i]});
    return true;
}

static bool merge_mean(const AggregateCall *call, const AggregateInput *input, States from,
                       Error *err) {
    UNUSED(call), UNUSED(err);
    for (size_t i = 0; i < input->count; i++)
        add(input_state(input, i), *(const Product *)state_at(from, i));
    return true;
}

typedef enum ProductResult { PRODUCT, GEOMETRIC_MEAN, WEIGHTED_MEAN } ProductResult;

static bool finish(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                   Error *err) {
    UNUSED(scratch), UNUSED(err);
    double *results = out->values;
    for (size_t i = 0; i < out->value_count; i++) {
        const Product *state = state_at(states, i);
        results[i] = call->variant == PRODUCT ? state->value : state->value / state->count;
        if (call->variant == GEOMETRIC_MEAN) results[i] = exp(results[i]);
        if (state->count == 0) bitmap_clear(out->validity, i);
    }
    return true;
}

static bool resolve(AggregateDraft *draft) {
    static const AggregateOps ops[] = {
        [PRODUCT] = {.update = update_product, .merge = merge_product, .finish = finish},
        [GEOMETRIC_MEAN] = {.update = update_geomean, .merge = merge_mean, .finish = finish},
        [WEIGHTED_MEAN] = {.update = update_weighted, .merge = merge_mean, .finish = finish},
    };
    return draft_take_doubles(draft, &ops[draft->call->variant], sizeof(Product));
}

const AggregateFunction product_aggregates[] = {
    {.name = "product",
     .signature = "(x double) -> double",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve,
     .variant = PRODUCT,
     .range = RANGE_OF_TYPE,
     .doc = "The product, which is infinite if it overflows.",
     .example = "SELECT product(x) FROM generate_series(1, 5) x",
     .result = "120"},
    {.name = "geomean",
     .aliases = "geometric_mean",
     .signature = "(x double) -> double",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve,
     .variant = GEOMETRIC_MEAN,
     .range = RANGE_OF_TYPE,
     .doc = "The geometric mean. No value may be negative.",
     .example = "SELECT geomean(x) FROM (VALUES (1), (4)) t(x)",
     .result = "2"},
    {.name = "weighted_avg",
     .aliases = "wavg",
     .signature = "(x double, weight double) -> double",
     .min_args = 2,
     .max_args = 2,
     .resolve = resolve,
     .variant = WEIGHTED_MEAN,
     .doc = "The mean in which each `x` counts `weight` times. NULL if the weights add up to 0.",
     .example = "SELECT weighted_avg(x, w) FROM (VALUES (1, 3), (5, 1), (NULL, 9)) t(x, w)",
     .result = "2"},
    {0},
};
