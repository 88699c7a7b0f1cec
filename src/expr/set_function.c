// Series of integers. Values are computed in wrapping arithmetic, which is exact because every one
// of them fits the type.
#include "expr/set_function.h"

#include "kernel/narrow.h"

enum { ARG_FIRST, ARG_LAST, ARG_STEP };

bool series_length(int64_t first, int64_t last, int64_t step, bool inclusive, UInt128 *out,
                   Error *err) {
    if (step == 0)
        return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "step size cannot equal zero");
    Int128 distance = step > 0 ? (Int128)last - first : (Int128)first - last;
    Int128 stride = step > 0 ? step : -(Int128)step;
    distance -= !inclusive;
    *out = distance < 0 ? 0 : (UInt128)(distance / stride + 1);
    return true;
}

static int64_t integer_at(const Vector *arg, uint32_t row) {
    return (int64_t)storage_load_integer(type_storage(arg->type), arg->values, row);
}

static bool count_values(const Vector *args, uint32_t row, bool inclusive, uint64_t *out,
                         Error *err) {
    UInt128 length = 0;
    TRY(series_length(integer_at(&args[ARG_FIRST], row), integer_at(&args[ARG_LAST], row),
                      integer_at(&args[ARG_STEP], row), inclusive, &length, err));
    *out = (uint64_t)MIN(length, UINT64_MAX);
    return true;
}

static bool count_inclusive(const Vector *args, uint32_t row, uint64_t *out, Error *err) {
    return count_values(args, row, true, out, err);
}

static bool count_exclusive(const Vector *args, uint32_t row, uint64_t *out, Error *err) {
    return count_values(args, row, false, out, err);
}

static void fill_series(const Vector *args, uint32_t row, uint64_t first, uint32_t count,
                        Vector *out, uint32_t at) {
    int64_t step = integer_at(&args[ARG_STEP], row);
    uint64_t start = (uint64_t)integer_at(&args[ARG_FIRST], row) + first * (uint64_t)step;
    size_t width = type_width(out->type);
    narrow_kernels()->series((int64_t)start, step, count, width,
                             (uint8_t *)out->values + at * width);
}

const SetFunction generate_series_function = {"generate_series", count_inclusive, fill_series};
const SetFunction range_function = {"range", count_exclusive, fill_series};
