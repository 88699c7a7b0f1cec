// Casts of vectors. Numbers first go through loops that ignore NULLs and only report whether every
// value converted. If one did not, or there is no such loop, each row is cast by itself.
#include <float.h>
#include <math.h>

#include "base/error_mute.h"
#include "base/transient.h"
#include "expr/cast/cast.h"
#include "expr/cast/value.h"
#include "kernel/convert.h"
#include "kernel/decimal.h"
#include "vector/bounds.h"
#include "vector/json/scan.h"
#include "vector/number/numeric.h"
#include "vector/time/calendar.h"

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

// Prices and the like are whole millionths. If that many, of up to 15 digits, give the double back,
// then they are its 15 significant digits.
static bool double_to_numeric(Numbers *numbers, Type to) {
    const Type millionths = type_numeric(DBL_DIG, 6);
    const double *values = numbers->values;
    TRY(replace_values(numbers, STORAGE_I64));
    for (size_t i = 0; i < numbers->count && !numbers->gave_up; i++) {
        double scaled = values[i] * 1e6;
        int64_t whole = fabs(scaled) < 1e15 - 1 ? (int64_t)(scaled + copysign(0.5, scaled)) : 0;
        ((int64_t *)numbers->values)[i] = whole;
        numbers->gave_up = (double)whole / 1e6 != values[i];
    }
    numbers->bounds = bounds_of_type(millionths);
    return exact_to_exact(numbers, millionths, to);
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

static bool cast_by_loops(Numbers *numbers, Type from, Type to) {
    bool from_exact = type_is_integer(from) || from.id == TYPE_NUMERIC || from.id == TYPE_BOOL;
    if (from_exact && type_is_float(to)) return exact_to_float(numbers, from, to);
    if (from_exact && type_is_number(to)) return exact_to_exact(numbers, from, to);
    if (type_is_float(from) && type_is_float(to)) return float_to_float(numbers, to);
    if (type_is_float(from) && type_is_integer(to)) return float_to_integer(numbers, to);
    if (from.id == TYPE_FLOAT64 && to.id == TYPE_NUMERIC) return double_to_numeric(numbers, to);
    if (from.id == TYPE_DATE && type_is_timestamp(to))
        return scale_up(numbers, MICROSECONDS_PER_DAY, bounds_of_type(to), STORAGE_I64);
    numbers->gave_up = true;
    return true;
}

// `result` may share its bitmap with `vector`, until the first call.
static bool add_null(const ValueCast *cast, const Vector *vector, size_t position, Vector *result) {
    if (vector->validity && result->validity == vector->validity) {
        size_t bytes = bitmap_words(vector->value_count) * sizeof(uint64_t);
        TRY(result->validity = arena_copy(cast->arena, vector->validity, bytes, cast->err));
    }
    TRY(vector_add_validity(result, cast->arena, cast->err));
    bitmap_clear(result->validity, position);
    return true;
}

static void hint_bad_text(const ValueCast *cast, const String *value) {
    const char *text = string_text(value);
    bool has_digit = false, has_sign = false;
    for (uint32_t i = 0; i < value->length; i++) {
        has_digit |= text[i] >= '0' && text[i] <= '9';
        has_sign |= text[i] == '$' || text[i] == ',' || text[i] == '%';
    }
    if (type_is_number(cast->to) && has_digit && has_sign)
        error_hint(cast->err, "Take units and thousands out first, as translate(x, '$%%,', '') "
                              "does, or use to_number.");
    else if (has_digit && (cast->to.id == TYPE_DATE || type_is_timestamp(cast->to)))
        error_hint(cast->err, "strptime(x, '%%d/%%m/%%Y') and to_date read other formats.");
    else
        error_hint(cast->err, "TRY_CAST gives NULL for such values.");
}

// Deals with a value that did not convert.
static bool forgive(const ValueCast *cast, const Vector *vector, size_t position, Vector *result) {
    if (!cast->gives_null && type_is_text(cast->from) && !cast->err->hint[0] &&
        error_is_about_data(cast->err))
        hint_bad_text(cast, (const String *)vector->values + position);
    TRY(cast->gives_null && !error_is_transient(cast->err));
    size_t width = type_width(result->type);
    memset((char *)result->values + position * width, 0, width);
    return add_null(cast, vector, position, result);
}

static bool replace_result(const ValueCast *cast, Vector *result) {
    result->values =
        arena_buffer(cast->arena, result->value_count, type_width(result->type), cast->err);
    return result->values != NULL;
}

static bool cast_each_row(const ValueCast *cast, const Vector *vector, Vector *result) {
    size_t from_width = type_width(cast->from);
    size_t to_width = type_width(cast->to);
    TRY(replace_result(cast, result));
    if (vector->validity) memset(result->values, 0, vector->value_count * to_width);
    CastStep *step = cast_step(cast->from, cast->to);
    const char *in = vector->values;
    char *out = result->values;
    for (size_t i = 0; i < vector->value_count; i++)
        if (validity_get(vector->validity, i) &&
            !step(cast, in + i * from_width, out + i * to_width))
            TRY(forgive(cast, vector, i, result));
    return true;
}

// Where many values fail, their messages would cost more than the cast.
static bool cast_by_rows(const ValueCast *cast, const Vector *vector, Vector *result) {
    if (!cast->gives_null) return cast_each_row(cast, vector, result);
    const Error *outer = error_mute(cast->err);
    bool ok = cast_each_row(cast, vector, result);
    error_mute(outer);
    return ok;
}

static bool add_json_nulls(const ValueCast *cast, const Vector *vector, Vector *result) {
    const String *documents = vector->values;
    for (size_t i = 0; i < vector->value_count; i++)
        if (validity_get(vector->validity, i) && json_kind(json_value(&documents[i])) == JSON_NULL)
            TRY(add_null(cast, vector, i, result));
    return true;
}

static bool cast_scalars(const ValueCast *cast, const Vector *vector, Vector *result) {
    Numbers numbers = {.storage = type_storage(cast->from),
                       .values = vector->values,
                       .count = vector->value_count,
                       .bounds = bounds_of_type(cast->from),
                       .scratch = cast->arena,
                       .err = cast->err};
    TRY(cast_by_loops(&numbers, cast->from, cast->to));
    result->values = numbers.values;
    if (numbers.gave_up) TRY(cast_by_rows(cast, vector, result));
    if (cast_reads_json(cast->from, cast->to)) return add_json_nulls(cast, vector, result);
    bool takes_time = type_is_timestamp(cast->from) && cast->to.id == TYPE_TIME;
    for (size_t i = 0; takes_time && i < vector->value_count; i++) // Infinity has no time of day.
        if (!timestamp_is_finite(((const int64_t *)vector->values)[i]))
            TRY(add_null(cast, vector, i, result));
    return true;
}

// Between the two kinds of timestamp.
static bool move_clock(const ValueCast *cast, const Vector *vector, Vector *result) {
    const int64_t *times = vector->values;
    TRY(replace_result(cast, result));
    int64_t *moved = result->values;
    if (cast->to.id == TYPE_TIMESTAMPTZ)
        time_zone_to_utc_all(cast->style->zone, times, vector->value_count, moved);
    else
        time_zone_to_local_all(cast->style->zone, times, vector->value_count, moved);
    for (size_t i = 0; i < vector->value_count; i++) {
        if (timestamp_in_range(moved[i]) || !timestamp_is_finite(times[i]) ||
            !validity_get(vector->validity, i))
            continue;
        error_set(cast->err, 0, SQLSTATE_DATETIME_FIELD_OVERFLOW, "timestamp out of range");
        TRY(forgive(cast, vector, i, result));
    }
    return true;
}

static bool cast_through_timestamp(const ValueCast *cast, const Vector *vector, Vector *result) {
    ValueCast first = *cast;
    ValueCast second = *cast;
    first.to = second.from = type_of(TYPE_TIMESTAMP);
    return cast_values(&first, vector, result) && cast_values(&second, result, result);
}

static bool keeps_values(Type from, Type to) {
    if (type_equal(from, to) || (type_is_timestamp(from) && type_is_timestamp(to))) return true;
    if (from.id == TYPE_JSONB && type_is_json(to)) return true;
    if (!type_is_text(to) || to.length > 0 || to.system || type_is_variant(from)) return false;
    if (from.id == TYPE_CHAR) return to.id == TYPE_CHAR;
    return from.id == TYPE_UNKNOWN || type_is_text(from) || from.id == TYPE_JSON ||
           from.id == TYPE_JSONB;
}

bool cast_values(const ValueCast *cast, const Vector *vector, Vector *out) {
    Type from = cast->from;
    Type to = cast->to;
    Vector result = *vector;
    result.type = to;
    result.dictionary_id = 0;
    if (cast_moves_clock(from, to, cast->style->zone))
        TRY(type_is_timestamp(from) && type_is_timestamp(to)
                ? move_clock(cast, vector, &result)
                : cast_through_timestamp(cast, vector, &result));
    else if (keeps_values(from, to))
        result.dictionary_id = vector->dictionary_id;
    else if (type_is_nested(from) && from.id == to.id && !(cast->gives_null && to.id == TYPE_MAP))
        TRY(replace_result(cast, &result) && cast_nested(cast, vector, result.values));
    else
        TRY(cast_scalars(cast, vector, &result));
    *out = result;
    return true;
}

bool cast_vector(const Vector *vector, Type to, const TextStyle *style, Arena *scratch, Vector *out,
                 Error *err) {
    ValueCast cast = {.from = vector->type,
                      .to = to,
                      .style = text_style_or_default(style),
                      .arena = scratch,
                      .err = err};
    return cast_values(&cast, vector, out);
}

bool cast_vector_or_null(const Vector *vector, Type to, const TextStyle *style, Arena *scratch,
                         Vector *out, Error *err) {
    Error forgiven = {0};
    ValueCast cast = {.from = vector->type,
                      .to = to,
                      .style = text_style_or_default(style),
                      .gives_null = true,
                      .arena = scratch,
                      .err = &forgiven};
    if (cast_values(&cast, vector, out)) return true;
    *err = forgiven;
    return false;
}
