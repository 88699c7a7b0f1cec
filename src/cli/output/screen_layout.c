#include "cli/output/screen_layout.h"

enum { BORDER_WIDTH = 3, GAP_WIDTH = BORDER_WIDTH + 1, LEGIBLE_WIDTH = 14 };

static size_t width_under(const ScreenColumn *column, size_t limit) {
    size_t whole = MAX(MAX(column->name_width, column->value_width), 1);
    return MAX(MIN(whole, limit), column->keeps_values ? column->value_width : 0);
}

static size_t least_room(const ScreenColumn *column) {
    return width_under(column, LEGIBLE_WIDTH) + BORDER_WIDTH;
}

// Takes columns from both ends in turn. `*room` becomes what they leave.
static uint32_t choose_columns(ScreenColumn *columns, uint32_t count, size_t *room) {
    size_t wanted = 0;
    for (uint32_t i = 0; i < count; i++)
        wanted += least_room(&columns[i]);
    if (wanted > *room && count > 1) *room -= MIN(*room, GAP_WIDTH);

    uint32_t shown = 0;
    for (; shown < count; shown++) {
        ScreenColumn *column = &columns[shown % 2 == 0 ? shown / 2 : count - 1 - shown / 2];
        if (least_room(column) > *room && shown > 0) break;
        size_t taken = MAX(MIN(least_room(column), *room), BORDER_WIDTH + 1);
        column->width = taken - BORDER_WIDTH;
        *room -= MIN(*room, taken);
    }
    return shown;
}

// Shares what is left among those that are cut, a character at a time.
static void widen_columns(ScreenColumn *columns, uint32_t count, size_t room) {
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (ScreenColumn *column = columns; column < columns + count && room > 0; column++) {
            if (column->width == 0 || column->width == width_under(column, SIZE_MAX)) continue;
            column->width++;
            room--;
            has_grown = true;
        }
    }
}

uint32_t screen_layout(ScreenColumn *columns, uint32_t count, size_t screen_width) {
    size_t room = screen_width - 1;
    uint32_t shown = choose_columns(columns, count, &room);
    widen_columns(columns, count, room);
    return shown;
}

size_t screen_whole_width(const ScreenColumn *columns, uint32_t count) {
    size_t width = 1;
    for (uint32_t i = 0; i < count; i++)
        width += width_under(&columns[i], SIZE_MAX) + BORDER_WIDTH;
    return width;
}
