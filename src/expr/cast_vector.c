// Casts of vectors. Numbers first go through loops that ignore NULLs and only report whether every
// value converted. If one did not, or there is no such loop, each row is cast by itself.
#include <float.h>

#include "expr/cast.h"
#include "expr/cast_value.h"
#include "kernel/convert.h"
#include "kernel/decimal.h"
#include "vector/bounds.h"
#include "vector/calendar.h"
#include "vector/numeric.h"

// Values on their way from one type to another.
typedef struct Numbers {
    Storage storage;
    void *values;
    size_t count;
    Bounds bounds; // What is known of them.
    bool gave_up;  // Some value needs the row-by-row pass, and later steps do nothing.
    Arena *scratch;
    Error *err;
} Numbers;

// Gives the numbers a new array, and leaves it to the caller to fill.
static bool replace_values(Numbers *numbers, Storage storage) {
    numbers->storage = storage;
    numbers->values =
        arena_buffer(numbers->scratch, numbers->count, storage_width(storage), numbers->err);
    return numbers->values != NULL;
}

static void require_between(Numbers *numbers, Int128 min, Int128 max) {
    if (numbers->gave_up || (numbers->bounds.min >= min && numbers->bounds.max <= max)) return;
    numbers->gave_up = !convert_kernels()->all_between(
        numbers->storage, numbers->values, numbers->count, MAX(min, numbers->bounds.min),
        MIN(max, numbers->bounds.max));
}

static bool resize(Numbers *numbers, Storage storage) {
    Numbers old = *numbers;
    if (old.gave_up || storage_width(storage) == storage_width(old.storage)) {
        numbers->storage = storage;
        return true;
    }
    TRY(replace_values(numbers, storage));
    convert_kernels()->resize(old.storage, old.values, old.count, storage, numbers->values);
    return true;
}

static bool narrow_to_64_bits(Numbers *numbers) {
    require_between(numbers, INT64_MIN, INT64_MAX);
    return resize(numbers, STORAGE_I64);
}

// Multiplies by `factor` into a type with the given bounds.
static bool scale_up(Numbers *numbers, Int128 factor, Bounds bounds, Storage storage) {
    require_between(numbers, bounds.min / factor, bounds.max / factor);
    if (factor == 1) return resize(numbers, storage);
    TRY(narrow_to_64_bits(numbers));
    numbers->gave_up |= factor > INT64_MAX;
    if (numbers->gave_up) return true;
    int64_t narrow_factor = (int64_t)factor;
    DecimalOperand values = {.values = numbers->values};
    DecimalOperand multiplier = {.values = &narrow_factor, .constant = true};
    TRY(replace_values(numbers, storage));
    numbers->gave_up = !decimal_kernels()->multiply(values, multiplier, numbers->count,
                                                    storage == STORAGE_I128, numbers->values);
    return true;
}

static bool drop_digits(Numbers *numbers, unsigned digits) {
    TRY(narrow_to_64_bits(numbers));
    numbers->gave_up |= digits > NUMERIC_MAX_DIGITS_64;
    if (numbers->gave_up) return true;
    const int64_t *values = numbers->values;
    uint64_t divisor = (uint64_t)power_of_ten(digits);
    TRY(replace_values(numbers, STORAGE_I64));
    decimal_kernels()->divide_biased(values, numbers->count, divisor, divisor / 2, divisor / 2,
                                     numbers->values);
    numbers->bounds = bounds_of_type(type_of(TYPE_INT64));
    return true;
}

static bool exact_to_exact(Numbers *numbers, Type from, Type to) {
    if (from.scale > to.scale) TRY(drop_digits(numbers, from.scale - to.scale));
    Int128 factor = power_of_ten((unsigned)MAX(0, to.scale - from.scale));
    return scale_up(numbers, factor, bounds_of_type(to), type_storage(to));
}

// A division rounds correctly only if both of its operands are exact as floats.
static bool exact_to_float(Numbers *numbers, Type from, Type to) {
    bool single = to.id == TYPE_FLOAT32;
    if (from.scale > 0) {
        Int128 limit = (Int128)1 << (single ? FLT_MANT_DIG : DBL_MANT_DIG);
        numbers->gave_up = from.scale > (single ? 10 : 22);
        require_between(numbers, -limit, limit);
        TRY(resize(numbers, STORAGE_I64));
    } else if (numbers->storage == STORAGE_I128) {
        TRY(narrow_to_64_bits(numbers));
    }
    if (numbers->gave_up) return true;
    Numbers old = *numbers;
    TRY(replace_values(numbers, type_storage(to)));
    convert_kernels()->integers_to_floats(old.storage, old.values, old.count,
                                          (double)power_of_ten(from.scale), numbers->storage,
                                          numbers->values);
    return true;
}

static bool float_to_integer(Numbers *numbers, Type to) {
    Numbers old = *numbers;
    TRY(replace_values(numbers, STORAGE_I64));
    numbers->gave_up =
        !convert_kernels()->floats_to_integers(old.storage, old.values, old.count, numbers->values);
    numbers->bounds = bounds_of_type(type_of(TYPE_INT64));
    return scale_up(numbers, 1, bounds_of_type(to), type_storage(to));
}

static bool float_to_float(Numbers *numbers, Type to) {
    const void *values = numbers->values;
    TRY(replace_values(numbers, type_storage(to)));
    if (to.id == TYPE_FLOAT64)
        convert_kernels()->widen_floats(values, numbers->count, numbers->values);
    else
        numbers->gave_up =
            !convert_kernels()->narrow_floats(values, numbers->count, numbers->values);
    return true;
}

static bool is_timestamp(Type type) {
    return type.id == TYPE_TIMESTAMP || type.id == TYPE_TIMESTAMPTZ;
}

static bool cast_by_loops(Numbers *numbers, Type from, Type to) {
    bool from_exact = type_is_integer(from) || from.id == TYPE_NUMERIC || from.id == TYPE_BOOL;
    if (from_exact && type_is_float(to)) return exact_to_float(numbers, from, to);
    if (from_exact && type_is_number(to)) return exact_to_exact(numbers, from, to);
    if (type_is_float(from) && type_is_float(to)) return float_to_float(numbers, to);
    if (type_is_float(from) && type_is_integer(to)) return float_to_integer(numbers, to);
    if (from.id == TYPE_DATE && is_timestamp(to))
        return scale_up(numbers, MICROSECONDS_PER_DAY, bounds_of_type(to), STORAGE_I64);
    numbers->gave_up = true;
    return true;
}

static bool cast_by_rows(const Vector *vector, const ValueCast *cast, Vector *result) {
    size_t from_width = type_width(cast->from);
    size_t to_width = type_width(cast->to);
    TRY(result->values = arena_buffer(cast->arena, vector->value_count, to_width, cast->err));
    if (vector->validity) memset(result->values, 0, vector->value_count * to_width);
    CastStep *step = cast_step(cast->from, cast->to);
    const char *in = vector->values;
    char *out = result->values;
    for (size_t i = 0; i < vector->value_count; i++)
        if (validity_get(vector->validity, i))
            TRY(step(cast, in + i * from_width, out + i * to_width));
    return true;
}

// An infinite timestamp has no time of day.
static bool null_infinite_timestamps(const Vector *vector, Arena *scratch, Vector *result,
                                     Error *err) {
    const int64_t *timestamps = vector->values;
    result->validity = NULL;
    for (size_t i = 0; i < vector->value_count; i++) {
        if (validity_get(vector->validity, i) && timestamp_is_finite(timestamps[i])) continue;
        TRY(vector_add_validity(result, scratch, err));
        bitmap_clear(result->validity, i);
    }
    return true;
}

static bool keeps_values(Type from, Type to) {
    return type_equal(from, to) || (from.id == TYPE_UNKNOWN && to.id == TYPE_TEXT) ||
           (is_timestamp(from) && is_timestamp(to));
}

bool cast_vector(const Vector *vector, Type to, const TimeZone *zone, Arena *scratch, Vector *out,
                 Error *err) {
    Type from = vector->type;
    Vector result = *vector;
    result.type = to;
    if (!keeps_values(from, to)) {
        Numbers numbers = {.storage = type_storage(from),
                           .values = vector->values,
                           .count = vector->value_count,
                           .bounds = bounds_of_type(from),
                           .scratch = scratch,
                           .err = err};
        TRY(cast_by_loops(&numbers, from, to));
        result.values = numbers.values;
        result.dictionary_id = 0;
        ValueCast cast = {.from = from, .to = to, .zone = zone, .arena = scratch, .err = err};
        if (numbers.gave_up) TRY(cast_by_rows(vector, &cast, &result));
        if (is_timestamp(from) && to.id == TYPE_TIME)
            TRY(null_infinite_timestamps(vector, scratch, &result, err));
    }
    *out = result;
    return true;
}
