// Rows above the header are left out, so the rules would sooner keep a title than lose data.
#include "xlsx/header.h"

enum { MAX_UNSPACED_TITLES = 5, FIRST_YEAR = 1900, LAST_YEAR = 2100 };

static bool is_year(const Cell *cell) {
    return cell->kind == CELL_INTEGER && cell->integer >= FIRST_YEAR && cell->integer <= LAST_YEAR;
}

// Text throughout, but for a run of years.
static bool looks_like_header(const SheetRow *row) {
    uint32_t year_count = 0;
    int64_t last_year = 0;
    for (const Cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        if (cell->kind == CELL_TEXT) continue;
        TRY(is_year(cell));
        TRY(year_count == 0 || cell->integer == last_year + 1 || cell->integer == last_year - 1);
        last_year = cell->integer;
        year_count++;
    }
    return year_count != 1;
}

// A row of names for groups of columns, above a header whose own next row is plainly data.
static bool names_groups(const SheetRow *rows, uint32_t count, uint32_t header) {
    const SheetRow *above = &rows[header - 1];
    return above->count * 2 <= rows[header].count && looks_like_header(above) &&
           header + 1 < count && !looks_like_header(&rows[header + 1]);
}

// Titles are single cells. Above an empty row they may also be labels with values.
static bool has_only_titles_above(const SheetRow *rows, uint32_t count, uint32_t header) {
    uint32_t width = rows[header].count, unspaced = 0;
    bool is_spaced = false;
    for (uint32_t i = header; i-- > 0;) {
        is_spaced |= rows[i].number + 1 < rows[i + 1].number;
        unspaced += !is_spaced;
        TRY(rows[i].count < width && unspaced <= MAX_UNSPACED_TITLES);
        if (i + 1 == header && names_groups(rows, count, header)) continue;
        TRY(rows[i].count <= (is_spaced ? MAX(2, width / 2) : 1));
    }
    // Over two columns, a cell in the second is the header of a table whose first has none.
    const SheetRow *above = &rows[header - 1];
    return width > 2 || above->number + 1 < rows[header].number ||
           above->cells[0].column <= rows[header].cells[0].column;
}

uint32_t header_find(const SheetRow *rows, uint32_t count, bool allows_titles, bool *has_header) {
    uint32_t widest = 0;
    for (uint32_t i = 0; i < count; i++)
        widest = MAX(widest, rows[i].count);

    *has_header = true;
    for (uint32_t i = allows_titles ? count : 0; i-- > 1;) {
        bool has_table_below =
            i + 1 == count ? rows[i - 1].number + 1 < rows[i].number : rows[i + 1].count > 1;
        if (rows[i].count * 2 > widest && has_table_below && looks_like_header(&rows[i]) &&
            has_only_titles_above(rows, count, i))
            return i;
    }
    *has_header = count > 0 && looks_like_header(&rows[0]);
    return 0;
}
