// What the functions share that work on one field of a value, such as extract and date_trunc. Their
// arguments are the field's name, the value and perhaps a zone's name, or else the value alone.
#pragma once

#include "expr/functions/time/time_call.h"

// Rows of a call that name the same field and zone.
typedef struct FieldRows {
    const Call *call;
    DateField field;
    size_t first, count;
    TypeId type;          // Of the source.
    const TimeZone *zone; // NULL unless the source is a timestamptz in another zone than UTC.
    // From the first of these rows on. `local` is the source as the zone's clocks show it.
    const void *source, *local;
    void *result;
} FieldRows;

// FIELD_UNKNOWN unless `name` is a constant that names a field.
DateField constant_field(const Expr *name);

// The field of a call, as above. Without a name, it is the function's variant.
DateField field_of_call(const Expr *call);

// Runs `step` once if field and zone are constant, and otherwise for each row. It never runs for
// NULLs alone.
MUST_USE bool call_by_field(const Call *call, bool (*step)(const FieldRows *rows));

// Fails because `type` lacks the field. With `is_known` false, the name is not that of a field.
MUST_USE bool refuse_field(const FieldRows *rows, TypeId type, bool is_known);

// Whether PostgreSQL's extract takes the field from this type.
bool type_has_field(TypeId type, DateField field);

// Whether the field never falls as a clock goes on.
static inline bool field_is_monotonic(DateField field) {
    return (field >= FIELD_YEAR && field <= FIELD_MILLENNIUM) ||
           (field >= FIELD_ISO_YEAR && field <= FIELD_EPOCH);
}

// Whether the field is the whole value in another unit, which may need more than 64 bits.
static inline bool field_is_total(DateField field) {
    return field == FIELD_EPOCH || field == FIELD_JULIAN;
}

// Writes such a field to a result that is a double, or has extract's type.
void field_write_totals(const FieldRows *rows);

// Any field but the epoch and the Julian date, as extract has it, with the seconds under all three
// names as microseconds. An infinite source gives any number.
MUST_USE bool field_read(const FieldRows *rows, DateField field, int64_t *out);

// Narrows `out` to what field_read gives for finite values of the call's last argument.
void field_bounds(const Expr *call, DateField field, const Bounds *args, Bounds *out);

// A hook for `gives_value`, where only an infinity gives NULL.
bool field_source_is_finite(const Expr *call, const Bounds *args);

// Runs `step` on each row that is not NULL and whose source is infinite. `i` counts within `rows`.
MUST_USE bool field_each_infinity(const FieldRows *rows,
                                  bool (*step)(const FieldRows *rows, size_t i, bool negative));

// Makes the result NULL in those rows.
MUST_USE bool field_drop_infinities(const FieldRows *rows);
