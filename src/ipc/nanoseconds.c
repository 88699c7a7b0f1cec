#include "ipc/nanoseconds.h"

enum { NANOSECOND_DIGITS = 9 };

bool nanoseconds_describe(const ArrowField *field, Arena *arena, Origin *origin, ArrowField *twin,
                          Error *err) {
    *origin = (Origin){0};
    *twin = *field;
    // A dictionary is decoded once for all its users, and runs have children that SQL does not see.
    if (field->code_width > 0 || field->kind == ARROW_RUN_END) return true;
    bool is_time = field->kind == ARROW_TIME || field->kind == ARROW_TIMESTAMP;
    if (is_time && field->unit == ARROW_NANOSECOND && field->width == sizeof(int64_t)) {
        *origin = (Origin){.form = field->kind == ARROW_TIME ? STORED_AS_TIME : STORED_AS_TIMESTAMP,
                           .second_digits = NANOSECOND_DIGITS,
                           .is_utc = field->type.id == TYPE_TIMESTAMPTZ};
        twin->kind = ARROW_INT;
        twin->is_signed = true;
    }
    if (field->child_count == 0) return true;
    Origin *children = arena_array(arena, field->child_count, sizeof *children, err);
    TRY(origin->children = children);
    TRY(twin->children = arena_array(arena, field->child_count, sizeof *twin, err));
    for (uint32_t i = 0; i < field->child_count; i++)
        TRY(nanoseconds_describe(&field->children[i], arena, &children[i], &twin->children[i],
                                 err));
    return true;
}

void nanoseconds_restore(const Origin *origin, ArrowField *field) {
    if (!origin) return;
    if (field->kind == ARROW_INT && origin->second_digits == NANOSECOND_DIGITS) {
        field->kind = origin->form == STORED_AS_TIME ? ARROW_TIME : ARROW_TIMESTAMP;
        field->unit = ARROW_NANOSECOND;
        field->zone = origin->is_utc ? "UTC" : NULL;
    }
    for (uint32_t i = 0; i < field->child_count; i++)
        nanoseconds_restore(origin_child(origin, i), &field->children[i]);
}
