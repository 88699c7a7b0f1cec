#include "kernel/date.h"

static inline ALWAYS_INLINE void date_field_loop(const int32_t *restrict dates, size_t count,
                                                 int64_t *restrict out, DateField field) {
    for (size_t i = 0; i < count; i++)
        out[i] = date_field(dates[i], field);
}

static void date_fields(const int32_t *dates, DateField field, size_t count, int64_t *out) {
    switch (field) {
    case FIELD_DAY: date_field_loop(dates, count, out, FIELD_DAY); break;
    case FIELD_WEEK: date_field_loop(dates, count, out, FIELD_WEEK); break;
    case FIELD_MONTH: date_field_loop(dates, count, out, FIELD_MONTH); break;
    case FIELD_QUARTER: date_field_loop(dates, count, out, FIELD_QUARTER); break;
    case FIELD_YEAR: date_field_loop(dates, count, out, FIELD_YEAR); break;
    case FIELD_DAY_OF_WEEK: date_field_loop(dates, count, out, FIELD_DAY_OF_WEEK); break;
    default: date_field_loop(dates, count, out, field); break;
    }
}

static inline ALWAYS_INLINE void clock_field_loop(const int64_t *restrict timestamps, size_t count,
                                                  int64_t *restrict out, DateField field) {
    for (size_t i = 0; i < count; i++)
        out[i] = clock_field(timestamp_time(timestamps[i]), field);
}

static void clock_fields(const int64_t *timestamps, DateField field, size_t count, int64_t *out) {
    switch (field) {
    case FIELD_HOUR: clock_field_loop(timestamps, count, out, FIELD_HOUR); break;
    case FIELD_MINUTE: clock_field_loop(timestamps, count, out, FIELD_MINUTE); break;
    default: clock_field_loop(timestamps, count, out, FIELD_SECOND); break;
    }
}

static void timestamp_dates(const int64_t *restrict timestamps, size_t count,
                            int32_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        out[i] = timestamp_date(timestamps[i]);
}

static bool any_infinite(Storage storage, const void *values, size_t count) {
    const int32_t *dates = values;
    const int64_t *timestamps = values;
    unsigned found = 0;
    if (storage == STORAGE_I32) {
        for (size_t i = 0; i < count; i++)
            found |= (dates[i] == INT32_MIN) | (dates[i] == INT32_MAX);
    } else {
        for (size_t i = 0; i < count; i++)
            found |= (timestamps[i] == INT64_MIN) | (timestamps[i] == INT64_MAX);
    }
    return found;
}

static inline unsigned is_out_of_range(int32_t date) {
    return (date < DATE_FIRST) | (date > DATE_LAST);
}

// A sum that wraps around has a sign that neither of its terms has.
static inline ALWAYS_INLINE bool add_days_loop(const int32_t *dates, const int32_t *days,
                                               uint32_t sign, size_t count, int32_t *restrict out,
                                               size_t date_step, size_t days_step) {
    unsigned faults = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t date = dates[i * date_step];
        int32_t term = (int32_t)((uint32_t)days[i * days_step] * sign);
        int32_t sum = (int32_t)((uint32_t)date + (uint32_t)term);
        faults |= is_out_of_range(date) | is_out_of_range(sum) | (term == INT32_MIN) |
                  (((date ^ sum) & (term ^ sum)) < 0);
        out[i] = sum;
    }
    return !faults;
}

static bool add_days(Operand dates, Operand days, bool subtract, size_t count, int32_t *out) {
    return WITH_CONSTANT_STEPS(dates, days, add_days_loop, dates.values, days.values,
                               subtract ? UINT32_MAX : 1, count, out);
}

static inline ALWAYS_INLINE bool days_between_loop(const int32_t *later, const int32_t *earlier,
                                                   size_t count, int32_t *restrict out,
                                                   size_t later_step, size_t earlier_step) {
    unsigned faults = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t a = later[i * later_step];
        int32_t b = earlier[i * earlier_step];
        faults |= is_out_of_range(a) | is_out_of_range(b);
        out[i] = (int32_t)((uint32_t)a - (uint32_t)b);
    }
    return !faults;
}

static bool days_between(Operand later, Operand earlier, size_t count, int32_t *out) {
    return WITH_CONSTANT_STEPS(later, earlier, days_between_loop, later.values, earlier.values,
                               count, out);
}

const DateKernels PER_CPU(date_kernels) = {.date_fields = date_fields,
                                           .clock_fields = clock_fields,
                                           .timestamp_dates = timestamp_dates,
                                           .any_infinite = any_infinite,
                                           .add_days = add_days,
                                           .days_between = days_between};
