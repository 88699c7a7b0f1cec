#include "text/csv/dialect.h"

// Lines above an evident header count little, or a few titles would outweigh a short table.
#define TITLE_COST 0.005

typedef struct Candidate {
    CsvSample sample;
    double regularity; // The share of the table's rows that have its width and orderly quotes.
    double typed;      // The share of cells that are numbers and the like, which breaks ties.
} Candidate;

typedef struct Search {
    const CsvOptions *options;
    TextCursor text;
    bool is_whole;
    Arena *arena;
    Error *err;
} Search;

static bool has_byte(TextCursor text, char byte) {
    return memchr(text.at, byte, cursor_left(&text)) != NULL;
}

static bool try_dialect(const Search *search, const CsvDialect *dialect, Candidate *out) {
    const CsvOptions *options = search->options;
    CsvSample *sample = &out->sample;
    *out = (Candidate){0};
    TRY(csv_sample_take(dialect, &options->spelling, search->text, search->is_whole, search->arena,
                        sample, search->err));
    if (sample->rows.count == 0) return true;
    uint32_t width = options->column_count ? options->column_count : sample->width;
    TableStart start = csv_find_start(sample, options);
    uint32_t first = start.is_evident ? start.row : 0;
    double good = 0, cells = 1, typed = 0;
    for (uint32_t i = first; i < sample->rows.count; i++) {
        const SampleRow *row = &sample->rows.items[i];
        bool is_careless = row->has_stray_quote || (!dialect->quote && has_byte(row->text, '"'));
        bool fits = (row->reach <= width && row->count >= width) ||
                    (start.is_evident && i == first && row->count + 1 == width);
        if (fits && !row->is_broken) good += is_careless ? 0.5 : 1;
        cells += row->filled;
        for (uint32_t j = 0; j < row->count; j++)
            typed += cell_is_typed(&row->cells[j]);
    }
    out->regularity = good / (sample->rows.count - first) - first * TITLE_COST;
    if (!start.is_evident && start.row == 0 && sample->rows.items[0].count == 1 && width > 1)
        out->regularity /= 2;
    out->typed = typed / cells;
    return true;
}

static bool try_instead(const Search *search, const CsvDialect *dialect, Candidate *best) {
    Candidate other;
    TRY(try_dialect(search, dialect, &other));
    // Apostrophes are common in text, so they must be orderly and enclose many cells.
    bool is_apostrophe = dialect->quote == '\'' && !search->options->has_quote;
    bool is_better = other.regularity > best->regularity;
    if (is_apostrophe)
        is_better = other.sample.quoted_cells > best->sample.quoted_cells &&
                    (is_better || (other.regularity == best->regularity &&
                                   other.sample.quoted_cells * 3 >= other.sample.rows.count * 2));
    if (is_better) *best = other;
    return true;
}

// The best quote and escape for a delimiter.
static bool try_delimiter(const Search *search, const char *delimiter, Candidate *best) {
    const CsvOptions *options = search->options;
    CsvDialect usual = options->dialect;
    memcpy(usual.delimiter, delimiter, strlen(delimiter) + 1);
    TRY(try_dialect(search, &usual, best));

    CsvDialect other = usual;
    other.escape = '\\';
    if (!options->has_escape && has_byte(search->text, '\\'))
        TRY(try_instead(search, &other, best));
    if (options->has_quote) return true;
    other = usual;
    other.quote = '\'';
    if (has_byte(search->text, '\'') && !strchr(delimiter, '\''))
        TRY(try_instead(search, &other, best));
    other.quote = 0; // Tab-separated files often know no quoting.
    if (*delimiter == '\t' && has_byte(search->text, '"')) TRY(try_instead(search, &other, best));
    return true;
}

// A list of names or amounts may have commas, but its header has none.
static bool is_one_column(const Search *search, const Candidate *split, const CsvSample *lines) {
    const CsvSample *sample = &split->sample;
    if (sample->width == 1) return true;
    const SampleRow *first = sample->rows.items;
    if (first->count > 1 || search->options->column_count > 1) return false;
    if (*first->text.at == '#' || *first->text.at == '`') return false;
    uint32_t undivided = 0, numbers = 0;
    for (uint32_t i = 1; i < sample->rows.count; i++)
        undivided += sample->rows.items[i].count == 1 && sample->rows.items[i - 1].count > 1;
    for (uint32_t i = 1; i < lines->rows.count; i++)
        numbers += lines->rows.items[i].filled > 0 && cell_is_typed(lines->rows.items[i].cells);
    if (numbers + 1 == lines->rows.count || split->regularity < 0.5) return true;
    if (csv_find_start(sample, search->options).is_evident) return false;
    bool is_name = first->cells[0].kind != SAMPLE_EMPTY &&
                   ascii_is_letter(*first->cells[0].text.at) && !has_byte(first->text, ' ') &&
                   !first[1].follows_gap;
    // A program would have quoted a cell with a comma, and a person puts a space after it.
    if (sample->dialect.delimiter[0] == ',' && !has_byte(first[1].text, ' ')) is_name = false;
    return is_name || undivided > 1 || (undivided == 1 && sample->rows.count < 8);
}

// Spaces divide cells only where quotes show it, as in R's tables.
static bool is_plausible(const Candidate *candidate) {
    const CsvSample *sample = &candidate->sample;
    if (sample->width == 1) return false;
    return sample->dialect.delimiter[0] != ' ' ||
           (candidate->regularity > 0.5 && sample->rows.items[0].count > 1 &&
            sample->rows.items[0].cells[0].is_quoted && sample->rows.items[0].cells[1].is_quoted);
}

bool csv_choose_dialect(const CsvOptions *options, TextCursor text, bool is_whole, Arena *arena,
                        CsvSample *out, Error *err) {
    // Of equals the first wins: text is less likely to hold it by chance.
    static const char *const delimiters[] = {"\x01", "\t", ";", ",", "|", " "};
    Search search = {options, text, is_whole, arena, err};
    Candidate best = {.sample.width = 1, .regularity = -1}, candidate;
    if (options->has_delimiter) {
        TRY(try_delimiter(&search, options->dialect.delimiter, &best));
        *out = best.sample;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(delimiters); i++) {
        char byte = *delimiters[i];
        if (byte == options->dialect.quote || byte == options->dialect.comment) continue;
        if (!has_byte(text, byte) || (byte == ' ' && best.regularity > 0.5)) continue;
        TRY(try_delimiter(&search, delimiters[i], &candidate));
        bool is_better = candidate.regularity > best.regularity ||
                         (candidate.regularity == best.regularity && candidate.typed > best.typed);
        if (is_better && is_plausible(&candidate)) best = candidate;
    }
    *out = best.sample;
    if (best.sample.width > 1 && best.sample.rows.items[0].count > 1) return true;
    TRY(try_delimiter(&search, options->column_count > 1 ? "," : "", &candidate));
    if (is_one_column(&search, &best, &candidate.sample)) *out = candidate.sample;
    return true;
}
