#include "text/header.h"

#include "text/spelling/boolean.h"

enum { ROWS_COMPARED = 32, MAX_TITLE_ROWS = 64, MAX_DETAIL_ROWS = 8 };

// What a row's cells say, compared with those below them.
typedef struct Votes {
    uint32_t header, data;
    uint32_t labels; // Years, which may be names.
    bool labels_differ;
    uint32_t gaps; // Missing values above numbers and the like.
} Votes;

static bool is_year(TextCursor text) {
    Int128 year;
    return cursor_take_number(&text, &year) == 4 && cursor_done(&text) && year >= 1800 &&
           year <= 2100;
}

// The kind that most cells below have. `*has_years` says whether the first of them is a year.
static SampleKind kind_below(const Sample *sample, uint32_t row, uint32_t column, bool *has_years) {
    uint32_t counts[SAMPLE_KIND_COUNT] = {0};
    *has_years = false;
    for (uint32_t i = MIN(sample->count - 1, row + ROWS_COMPARED); i > row; i--) {
        const SampleRow *below = &sample->rows[i];
        if (column >= below->count || below->cells[column].kind == SAMPLE_EMPTY) continue;
        counts[below->cells[column].kind]++;
        *has_years = is_year(below->cells[column].text);
    }
    SampleKind kind = SAMPLE_EMPTY;
    for (SampleKind other = SAMPLE_TEXT; other < SAMPLE_KIND_COUNT; other++)
        if (counts[other] > 0 && counts[other] >= counts[kind]) kind = other;
    return kind;
}

// pandas numbers columns that have no names, after an empty cell above its index.
static bool counts_columns(const Sample *sample, uint32_t index) {
    const SampleRow *row = &sample->rows[index];
    for (uint32_t i = 1; i < row->count; i++) {
        TextCursor text = row->cells[i].text;
        Int128 number;
        if (!cursor_take_number(&text, &number) || !cursor_done(&text) || number != i - 1)
            return false;
    }
    bool index_follows =
        index + 1 < sample->count && row[1].count > 0 && cursor_is_word(row[1].cells[0].text, "0");
    return (row->count > 2 || index_follows) && row->cells[0].kind == SAMPLE_EMPTY;
}

static Votes count_votes(const Sample *sample, uint32_t index) {
    const SampleRow *row = &sample->rows[index];
    if (counts_columns(sample, index)) return (Votes){.header = row->count};
    Votes votes = {.labels_differ = true};
    const char *last_year = NULL;
    for (uint32_t i = 0; i < row->count; i++) {
        const SampleCell *cell = &row->cells[i];
        SpeltBoolean unused;
        bool is_vague = cell->kind == SAMPLE_VAGUE;
        bool has_years;
        SampleKind below = kind_below(sample, index, i, &has_years);
        if (cell->kind == SAMPLE_EMPTY || (is_vague && !spelt_boolean_read(cell->text, &unused))) {
            votes.gaps += i > 0 && below > SAMPLE_TEXT; // An index has no name.
            continue;
        }
        if (is_vague && below == SAMPLE_BOOLEAN) continue; // "y" is a name above numbers only.
        if (below > SAMPLE_TEXT && below != cell->kind) {
            votes.header++;
        } else if (is_year(cell->text) && !has_years) {
            votes.labels++;
            votes.labels_differ &= !last_year || memcmp(last_year, cell->text.at, 4) != 0;
            last_year = cell->text.at;
        } else {
            votes.data += cell_is_typed(cell);
        }
    }
    return votes;
}

static bool says_header(Votes votes) {
    if (votes.header > 0) return votes.header + votes.labels > votes.data;
    if (votes.data > 0) return false;
    return votes.labels == 0 ? votes.gaps == 0 : votes.labels > 1 && votes.labels_differ;
}

// How many values a full row has, from this row on.
static uint32_t full_count(const Sample *sample, uint32_t index) {
    uint32_t fullest = 0;
    for (uint32_t i = index; i < MIN(sample->count, index + ROWS_COMPARED); i++)
        fullest = MAX(fullest, sample->rows[i].filled);
    return MIN(fullest, sample->width);
}

// A row that cannot be the table's first, because it is too narrow or mostly empty.
static bool is_slight(const Sample *sample, uint32_t index) {
    return sample->rows[index].filled * 2 <= full_count(sample, index);
}

static bool has_typed_cell(const SampleRow *row) {
    for (uint32_t i = 0; i < row->count; i++)
        if (cell_is_typed(&row->cells[i])) return true;
    return false;
}

// A header may start with # too, but then it is as wide as the table and has values below it.
static bool is_remark(const Sample *sample, uint32_t index) {
    const SampleRow *row = &sample->rows[index];
    if (*row->text.at != '#' || index + 1 == sample->count) return false;
    if (row->count != sample->width) return true;
    return row->text.at[1] == ' ' && (*row[1].text.at == '#' || !has_typed_cell(row + 1));
}

// Whether a gap sets the row apart from those above, in a file that is not double-spaced.
static bool starts_block(const Sample *sample, uint32_t index) {
    const SampleRow *row = &sample->rows[index];
    return row->follows_gap && (index + 1 == sample->count || !row[1].follows_gap);
}

static bool is_plainly_names(Votes votes) {
    return votes.header > 0 && votes.data == 0;
}

// A title with commas, or a row that names groups of columns, looks like a header. But the real one
// follows.
static bool precedes_header(const Sample *sample, uint32_t index) {
    if (index + 2 >= sample->count) return false;
    const SampleRow *row = &sample->rows[index], *next = row + 1;
    bool is_prose = memchr(row->text.at, ' ', cursor_left(&row->text)) != NULL;
    bool stands_apart = is_prose && starts_block(sample, index + 1);
    bool names_groups = row->filled < next->filled && row->cells[0].kind != SAMPLE_EMPTY;
    return (row->count != sample->width || stands_apart || names_groups) &&
           next->count == sample->width && !has_typed_cell(next) &&
           is_plainly_names(count_votes(sample, index + 1));
}

// As R's header does, right above the rows.
static bool lacks_one_name(const Sample *sample, uint32_t index) {
    const SampleRow *row = &sample->rows[index];
    return index == 0 && row->count > 1 && row->count + 1 == sample->width &&
           row[1].count >= sample->width;
}

// The first row whose cells are plainly names, if all above it can be taken for titles.
static bool find_evident_header(const Sample *sample, uint32_t *out) {
    // Details such as "Account;123" fill a table of two columns. Otherwise a full row is seldom a
    // title, and then only above a gap.
    uint32_t full_rows_left = full_count(sample, 0) == 2 ? MAX_DETAIL_ROWS : 1;
    bool needs_gap = false;
    for (uint32_t i = 0; i < MIN(sample->count, MAX_TITLE_ROWS); i++) {
        const SampleRow *row = &sample->rows[i];
        bool fits = row->count >= sample->width || lacks_one_name(sample, i);
        if (starts_block(sample, i)) needs_gap = false;
        if (!fits || is_remark(sample, i) || is_slight(sample, i) || precedes_header(sample, i))
            continue;
        if (!needs_gap && is_plainly_names(count_votes(sample, i))) {
            *out = i;
            return true;
        }
        if (row->filled == full_count(sample, i) && full_rows_left-- == 0) return false;
        needs_gap = true;
    }
    return false;
}

// Passes the lines that are titles by their shape alone.
static uint32_t skip_titles(const Sample *sample) {
    uint32_t start = 0;
    for (uint32_t i = 0; i + 1 < MIN(sample->count, MAX_TITLE_ROWS); i++) {
        const SampleRow *row = &sample->rows[i], *next = row + 1;
        bool is_narrow = row->count < sample->width;
        bool is_phrase = row->reach == 1 && row->cells[0].kind == SAMPLE_TEXT;
        bool stands_apart = starts_block(sample, i + 1) && !has_typed_cell(next);
        // Over two columns, a lone cell may be a header that leaves out the second name.
        bool has_table_below = next->filled > 1 && i + 2 < sample->count;
        bool is_padded =
            (sample->width > 2 || has_table_below) && is_slight(sample, i) && !has_typed_cell(next);
        bool is_title =
            is_remark(sample, i) || (is_phrase && (is_narrow || stands_apart || is_padded));
        if (sample->width == 1 && !is_remark(sample, i)) break;
        if ((is_title && start == i) || (is_narrow && stands_apart))
            start = i + 1;
        else if (!is_narrow)
            break;
    }
    return start;
}

TableStart header_find(const Sample *sample, bool allows_titles) {
    TableStart start = {0};
    if (allows_titles) {
        start.is_evident = sample->width > 1 && find_evident_header(sample, &start.row);
        if (!start.is_evident) start.row = skip_titles(sample);
    }
    start.has_header = says_header(count_votes(sample, start.row));
    return start;
}
