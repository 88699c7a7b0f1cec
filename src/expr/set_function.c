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

static bool count_values(const SetCall *call, bool inclusive, uint64_t *out) {
    UInt128 length = 0;
    TRY(series_length(integer_at(&call->args[ARG_FIRST], call->row),
                      integer_at(&call->args[ARG_LAST], call->row),
                      integer_at(&call->args[ARG_STEP], call->row), inclusive, &length, call->err));
    *out = (uint64_t)MIN(length, UINT64_MAX);
    return true;
}

static bool count_inclusive(const SetCall *call, uint64_t *out) {
    return count_values(call, true, out);
}

static bool count_exclusive(const SetCall *call, uint64_t *out) {
    return count_values(call, false, out);
}

static bool fill_series(const SetCall *call, uint64_t first, uint32_t count, Vector *out,
                        uint32_t at) {
    int64_t step = integer_at(&call->args[ARG_STEP], call->row);
    uint64_t start =
        (uint64_t)integer_at(&call->args[ARG_FIRST], call->row) + first * (uint64_t)step;
    size_t width = type_width(out->type);
    narrow_kernels()->series((int64_t)start, step, count, width,
                             (uint8_t *)out->values + at * width);
    return true;
}

const SetFunction generate_series_function = {"generate_series", count_inclusive, fill_series};
const SetFunction range_function = {"range", count_exclusive, fill_series};
