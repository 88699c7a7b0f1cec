// Reads the records of one part into batches.
#include "text/json/source.h"

#include "base/utf8.h"
#include "text/json/decode.h"

// A batch of very many columns has fewer rows.
enum { BATCH_MAX_CELLS = 128 * 1024 };

typedef struct PartReader {
    const JsonSource *source;
    const JsonPart *part;
    char *text;
    const char *at;
    uint32_t rows_left; // At most.
    Decoding decoding;
    Field *fields;
    size_t *widths;
    Members members;
} PartReader;

// A file may spell a column's key in another case.
static const char *key_in_file(const JsonSource *source, uint32_t column) {
    const Key *key = &source->table->keys.list.items[column];
    const Shape *records = &source->survey->shape;
    if (keys_find(&records->keys, key_text(key)) != NO_KEY) return key->text;
    uint32_t other = shape_find_other_case(records, key_text(key), &source->table->keys);
    if (other == NO_KEY) return key->text;
    const Key *spelling = &records->keys.list.items[other];
    // Of columns that differ only in case, the first takes it.
    Shape columns = {.keys = source->table->keys};
    bool is_first = shape_find_other_case(&columns, key_text(spelling), &records->keys) == column;
    return is_first ? spelling->text : key->text;
}

static bool load_text(PartReader *reader, Arena *arena, Error *err) {
    const JsonPart *part = reader->part;
    size_t length;
    TRY(input_open(reader->source->input, arena, err));
    TRY(reader->text = arena_buffer(arena, part->bytes + 1, 1, err));
    TRY(input_read(reader->source->input, part->offset, part->bytes, reader->text, &length, err));
    reader->text[length] = '\0';
    reader->at = reader->text;
    reader->decoding.scanner.end = reader->text + length;
    return true;
}

static bool open_part(const void *context, uint32_t part, const uint32_t *positions, uint32_t count,
                      Arena *arena, void **out, Error *err) {
    const JsonSource *source = context;
    const JsonTable *table = source->table;
    PartReader *reader = arena_alloc(arena, sizeof *reader, err);
    TRY(*out = reader);
    *reader =
        (PartReader){.source = source,
                     .part = &source->survey->parts.items[part],
                     .rows_left = source->survey->parts.items[part].record_count,
                     .decoding = {.scanner = {.encoding = source->survey->encoding, .err = err},
                                  .options = &table->options,
                                  .zone = table->zone,
                                  .arena = arena}};
    if (count == 0 && !reader->part->has_bad_records) return true;

    TRY(reader->fields = arena_array(arena, count, sizeof *reader->fields, err));
    TRY(reader->widths = arena_array(arena, count, sizeof *reader->widths, err));
    for (uint32_t i = 0; i < count; i++) {
        const TableColumn *column = &table->columns[positions[i]];
        reader->fields[i].name = table->has_records ? key_in_file(source, positions[i]) : "";
        reader->fields[i].type = column->type;
        reader->widths[i] = type_width(column->type);
    }
    return members_init(&reader->decoding, reader->fields, count, &reader->members) &&
           load_text(reader, arena, err);
}

static const char *pass_separator(const PartReader *reader, const char *at) {
    at = scan_spaces(at);
    bool is_array = reader->source->survey->layout == LAYOUT_ARRAY;
    return is_array && *at == ',' ? scan_spaces(at + 1) : at;
}

// Leaves out what the survey did, and records that are not UTF-8.
static void pass_bad_records(PartReader *reader) {
    Scanner *scanner = &reader->decoding.scanner;
    bool is_sequence = reader->source->survey->layout == LAYOUT_SEQUENCE;
    while (reader->rows_left > 0 && reader->at < scanner->end) {
        const char *at = reader->at, *end = is_sequence ? NULL : scan_value(scanner, at, 0);
        if (is_sequence ? !scan_whole_line(scanner, at, &end) : !end) {
            reader->at = scan_past_bad_record(scanner, at);
            continue;
        }
        if (scanner->encoding > ENCODING_UTF8 || utf8_is_valid(at, (size_t)(end - at))) break;
        reader->at = pass_separator(reader, end);
        reader->rows_left--;
    }
    scan_expected(scanner, NULL, NULL);
}

static const char *decode_record(PartReader *reader) {
    Decoding *decoding = &reader->decoding;
    Members *members = &reader->members;
    const char *at = reader->at;
    if (members->count == 0) return scan_value(&decoding->scanner, at, 0);
    if (!reader->source->table->has_records)
        return decode_value(decoding, members->decoders[0], at, members->datums, members->values);
    if (*at == '{') return decode_members(decoding, members, at);

    if (*at != 'n' && !decoding->options->ignores_errors)
        return scan_expected(&decoding->scanner, at, "an object");
    memset((void *)members->values, 0, members->count * sizeof *members->values);
    return scan_value(&decoding->scanner, at, 0);
}

static bool store_row(const PartReader *reader, uint32_t row, Arena *scratch, Batch *out,
                      Error *err) {
    static const Datum zeros;
    for (uint32_t i = 0; i < out->column_count; i++) {
        Vector *column = &out->columns[i];
        const void *value = reader->members.values[i];
        // What overhangs goes under the next rows, or into the buffer's slack.
        memcpy((char *)column->values + row * reader->widths[i], value ? value : &zeros,
               sizeof(Datum));
        if (value) continue;
        if (!column->validity) TRY(vector_add_validity(column, scratch, err));
        bitmap_clear(column->validity, row);
    }
    return true;
}

static bool read_rows(void *context, uint32_t max_rows, Arena *scratch, Batch *out, Error *err) {
    PartReader *reader = context;
    uint32_t count = reader->members.count;
    max_rows = MIN(MIN(max_rows, reader->rows_left), BATCH_MAX_CELLS / MAX(count, 1));
    TRY(batch_alloc(count, max_rows, scratch, out, err));
    if (!reader->text) {
        reader->rows_left -= max_rows;
        return true;
    }
    for (uint32_t i = 0; i < count; i++)
        TRY(vector_alloc(reader->fields[i].type, max_rows, scratch, &out->columns[i], err));

    Scanner *scanner = &reader->decoding.scanner;
    scanner->scratch = scratch;
    scanner->err = err;
    for (out->row_count = 0; out->row_count < max_rows; out->row_count++) {
        if (reader->part->has_bad_records) pass_bad_records(reader);
        if (reader->rows_left == 0) break;
        const char *end = decode_record(reader);
        if (!end)
            return scanner_report(scanner, reader->source->input, reader->text,
                                  reader->part->offset);
        TRY(store_row(reader, out->row_count, scratch, out, err));
        reader->at = pass_separator(reader, end);
        reader->rows_left--;
    }
    for (uint32_t i = 0; i < count; i++)
        out->columns[i].value_count = out->row_count;
    return true;
}

const RowwiseOps json_source_ops = {.open_part = open_part, .read = read_rows};
