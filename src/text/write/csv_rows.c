#include "text/write/csv_rows.h"

#include "text/write/cells.h"
#include "vector/text/text_format.h"

// ---- Any cell, in any style. It is written first, and then changed in place if it must be.

// Bare text that starts or ends so could be taken for padded, quoted or NULL (\N).
static inline bool has_doubtful_edge(const char *text, size_t length) {
    char first = text[0], last = text[length - 1];
    return first == ' ' || first == '\t' || last == ' ' || last == '\t' ||
           (first == '\'' && last == '\'') || (first == '\\' && last == 'N' && length == 2);
}

static bool needs_quotes(const CsvStyle *style, const char *text, size_t length, bool is_alone) {
    if (length == strlen(style->null) && memcmp(text, style->null, length) == 0) return true;
    if (style->suits_guessing && length > 0 && has_doubtful_edge(text, length)) return true;
    // A line of just \. would end the data for PostgreSQL's COPY FROM.
    if (is_alone && length == 2 && memcmp(text, "\\.", 2) == 0) return true;
    // The first byte of the delimiter is enough: "a|" before "||" would be misread too.
    for (size_t i = 0; i < length; i++)
        if (text[i] == style->quote || text[i] == style->delimiter[0] || text[i] == '\n' ||
            text[i] == '\r')
            return true;
    return false;
}

static void quote_cell(const CsvStyle *style, size_t start, Buffer *out) {
    size_t escapes = 0;
    for (size_t i = start; i < out->length; i++)
        escapes += out->data[i] == style->quote || out->data[i] == style->escape;
    if (!buffer_room(out, escapes + 2)) return;
    size_t from = out->length;
    size_t to = out->length += escapes + 2;
    out->data[--to] = style->quote;
    while (from > start) {
        char character = out->data[--from];
        out->data[--to] = character;
        if (character == style->quote || character == style->escape)
            out->data[--to] = style->escape;
    }
    out->data[start] = style->quote;
}

// What follows the backslash, or 0 if the character needs none.
static char backslash_letter(const CsvStyle *style, char character) {
    if (character >= '\b' && character <= '\r') return "btnvfr"[character - '\b'];
    if (character == '\\' || character == style->delimiter[0]) return character;
    return 0;
}

static void backslash_cell(const CsvStyle *style, size_t start, Buffer *out) {
    size_t escapes = 0;
    for (size_t i = start; i < out->length; i++)
        escapes += backslash_letter(style, out->data[i]) != 0;
    if (!buffer_room(out, escapes)) return;
    size_t from = out->length;
    size_t to = out->length += escapes;
    while (to > from) {
        char letter = backslash_letter(style, out->data[--from]);
        out->data[--to] = out->data[from];
        if (!letter) continue;
        out->data[to] = letter;
        out->data[--to] = '\\';
    }
}

// Spreadsheets skip white space before they look for a formula. Gives whether it was one.
static bool escape_formula(size_t start, Buffer *out) {
    size_t first = start;
    while (first < out->length && (out->data[first] == ' ' || out->data[first] == '\n'))
        first++;
    if (first == out->length || !out->data[first] || !strchr("=+-@\t\r", out->data[first]))
        return false;
    if (!buffer_room(out, 1)) return false;
    memmove(out->data + start + 1, out->data + start, out->length++ - start);
    out->data[start] = '\'';
    return true;
}

typedef struct CellRules {
    bool is_text, is_alone, is_forced;
} CellRules;

static void finish_cell(const CsvStyle *style, CellRules rules, size_t start, Buffer *out) {
    if (!buffer_room(out, 0) || out->failed) return;
    if (rules.is_text && style->escapes_formulas) rules.is_forced |= escape_formula(start, out);
    if (style->uses_backslashes)
        backslash_cell(style, start, out);
    else if (style->quote && (rules.is_forced || needs_quotes(style, out->data + start,
                                                              out->length - start, rules.is_alone)))
        quote_cell(style, start, out);
}

static void write_value(const CsvStyle *style, Type type, const void *cell, Buffer *out) {
    size_t start = out->length;
    if (style->suits_guessing && type.id == TYPE_BOOL)
        buffer_append_text(out, *(const uint8_t *)cell ? "true" : "false");
    else
        text_format(type, cell, &style->values, out);
    if (style->suits_guessing && type_is_float(type) && buffer_room(out, 2) && !out->failed)
        out->length =
            (size_t)(cell_mark_float(out->data + start, out->data + out->length) - out->data);
}

void csv_write_header(const CsvStyle *style, const Field *columns, uint32_t count, Buffer *out) {
    for (uint32_t i = 0; i < count; i++) {
        if (i > 0) buffer_append_text(out, style->delimiter);
        size_t start = out->length;
        buffer_append_text(out, columns[i].name);
        // A bare name could be taken for a remark, or for several.
        const char *name = columns[i].name;
        bool is_doubtful = (i == 0 && *name == '#') || strpbrk(name, ";|\t");
        CellRules rules = {.is_text = true,
                           .is_alone = count == 1,
                           .is_forced = style->suits_guessing && is_doubtful};
        finish_cell(style, rules, start, out);
    }
    buffer_append_text(out, style->newline);
}

static NO_INLINE void write_any_cell(const CsvStyle *style, const Batch *batch, uint32_t column,
                                     const void *cell, Buffer *out) {
    Type type = batch->columns[column].type;
    size_t start = out->length;
    write_value(style, type, cell, out);
    CellRules rules = {.is_text = type_storage(type) == STORAGE_STRING,
                       .is_alone = batch->column_count == 1,
                       .is_forced = style->force_quote && style->force_quote[column]};
    finish_cell(style, rules, start, out);
}

// ---- Ordinary cells, in an ordinary style

typedef uint8_t Bytes16 __attribute__((vector_size(16)));
typedef uint64_t Words2 __attribute__((vector_size(16)));

// `quote` is the backslash in the text format, which also escapes all of the controls tested here.
static inline Words2 find_special(uint64_t low, uint64_t high, char delimiter, char quote) {
    Bytes16 bytes = (Bytes16)(Words2){low, high};
    return (Words2)((bytes == (uint8_t)delimiter) | (bytes == (uint8_t)quote) |
                    (bytes - '\b' <= '\r' - '\b'));
}

// Copies the text, and gives its end, or NULL if it has a character that may need quotes or an
// escape.
static inline char *copy_plain_text(char *out, const String *text, char delimiter, char quote) {
    size_t length = text->length;
    Words2 special = {0};
    if (string_is_inline(text)) {
        memcpy(out, text->inline_text, STRING_INLINE_BYTES);
        special = find_special(load_u32(text->prefix), text->words[1], delimiter, quote);
    } else {
        for (size_t at = 0; at < length; at += sizeof special) {
            size_t first = MIN(at, length - 8), second = MIN(at + 8, length - 8);
            uint64_t low = load_u64(text->pointer + first), high = load_u64(text->pointer + second);
            memcpy(out + first, &low, sizeof low);
            memcpy(out + second, &high, sizeof high);
            special |= find_special(low, high, delimiter, quote);
        }
    }
    return special[0] | special[1] ? NULL : out + length;
}

// Gives false, and writes nothing, if the cell needs the general way.
static inline bool write_plain_cell(const CsvStyle *style, const CellColumn *column,
                                    const void *cell, Buffer *out) {
    size_t length = column->kind == CELL_TEXT ? ((const String *)cell)->length : 0;
    char *start = buffer_room(out, length + TEXT_FIXED_MAX_BYTES);
    char *end = NULL;
    if (!start) return true;
    switch (column->kind) {
    case CELL_INT32: end = cell_write_integer(start, *(const int32_t *)cell); break;
    case CELL_INT64: end = cell_write_integer(start, *(const int64_t *)cell); break;
    case CELL_NUMERIC64:
        end = numeric_write(start, *(const int64_t *)cell, column->type.scale);
        break;
    case CELL_DATE: end = date_write(start, *(const int32_t *)cell); break;
    case CELL_TIMESTAMP: end = timestamp_write(start, *(const int64_t *)cell); break;
    case CELL_FLOAT64:
        end = float_write(start, TYPE_FLOAT64, *(const double *)cell);
        if (style->suits_guessing) end = cell_mark_float(start, end);
        break;
    case CELL_TEXT:
        if (style->uses_backslashes)
            end = copy_plain_text(start, cell, style->delimiter[0], '\\');
        else if (length > 0 && !has_doubtful_edge(string_text(cell), length))
            end = copy_plain_text(start, cell, style->delimiter[0], style->quote);
        break;
    case CELL_OTHER: break;
    }
    if (end) out->length += (size_t)(end - start);
    return end != NULL;
}

// Leaves the quick way to the columns whose cells need quotes only for a special character in text.
static void choose_kinds(const CsvStyle *style, CellColumn *columns, uint32_t count) {
    bool is_ordinary = strchr(",;|\t", style->delimiter[0]) &&
                       (style->quote == '"' || style->uses_backslashes) &&
                       (!*style->null || strcmp(style->null, "\\N") == 0 ||
                        strcmp(style->null, "NULL") == 0 || strcmp(style->null, "NA") == 0);
    bool text_is_ordinary =
        !style->escapes_formulas && (style->uses_backslashes || (!*style->null && count > 1));
    for (uint32_t i = 0; i < count; i++) {
        bool is_forced = style->force_quote && style->force_quote[i];
        if (!is_ordinary || is_forced || cell_is_restyled(columns[i].kind, &style->values) ||
            (columns[i].kind == CELL_TEXT && !text_is_ordinary))
            columns[i].kind = CELL_OTHER;
    }
}

static inline void write_mark(const char *mark, Buffer *out) {
    if (LIKELY(mark[1] == '\0'))
        buffer_append_char(out, mark[0]);
    else
        buffer_append_text(out, mark);
}

bool csv_write_rows(const CsvStyle *style, const Batch *batch, Arena *scratch, TextRows rows,
                    Error *err) {
    Buffer *out = rows.text;
    bool is_narrow = encoding_is_narrow(style->encoding);
    CellColumn *columns = cell_columns(batch, scratch, err);
    TRY(columns);
    choose_kinds(style, columns, batch->column_count);
    for (uint32_t row = 0; row < batch->row_count && !out->failed; row++) {
        size_t start = out->length;
        for (uint32_t i = 0; i < batch->column_count; i++) {
            if (i > 0) write_mark(style->delimiter, out);
            const void *cell = cell_at(&columns[i], row);
            if (!cell)
                buffer_append_text(out, style->null);
            else if (!write_plain_cell(style, &columns[i], cell, out))
                write_any_cell(style, batch, i, cell, out);
        }
        write_mark(style->newline, out);
        if (is_narrow) TRY(encoding_narrow(style->encoding, out, start, err));
        text_rows_end_row(rows, row);
    }
    return buffer_check(out, err);
}
