// Walks from record to record within a piece.
#include "text/json/piece.h"

#define FIRST_OVERLAP_BYTES (16 * KIB)

// A token that the end of the text cuts short fails at most this far before it.
enum { LONGEST_WORD_BYTES = 16 };

bool json_piece_init(Piece *piece, const PieceFormat *format, Arena *arena, Error *err) {
    *piece = (Piece){.format = format, .overlap = FIRST_OVERLAP_BYTES};
    return (piece->arena = arena_child(arena, NULL, err)) && region_init(&piece->text, arena, err);
}

static bool read_up_to(Piece *piece, size_t length, Error *err) {
    Input *input = piece->format->input;
    // One byte more than there is shows where the text ends.
    if (!input_is_stream(input))
        length = MIN(length, MAX(input_size(input), piece->offset) - piece->offset + 1);
    TRY(region_reserve(&piece->text, length + 1, piece->length, err));
    char *text = piece->text.data;
    size_t added;
    TRY(input_read(input, piece->offset + piece->length, length - piece->length,
                   text + piece->length, &added, err));
    piece->length += added;
    piece->reaches_end = piece->length < length;
    text[piece->length] = '\0';
    return true;
}

bool json_piece_load(Piece *piece, uint64_t offset, Error *err) {
    piece->offset = offset;
    piece->length = 0;
    piece->overlap = MIN(piece->overlap, INPUT_PIECE_BYTES - PIECE_BYTES);
    return read_up_to(piece, PIECE_BYTES + piece->overlap, err);
}

static bool has_run_out(const Piece *piece) {
    const Scanner *scanner = &piece->scanner;
    return !piece->reaches_end && scanner->expected &&
           scanner->end - scanner->fault_at < LONGEST_WORD_BYTES;
}

static const char *take_record(Piece *piece, const char *at) {
    const PieceFormat *format = piece->format;
    Scanner *scanner = &piece->scanner;
    const char *end;
    if (format->options->ignores_errors && format->layout == LAYOUT_SEQUENCE &&
        !scan_whole_line(scanner, at, &end)) {
        if (has_run_out(piece)) return NULL;
        scan_expected(scanner, NULL, NULL);
        piece->records.has_bad_records = true;
        return scan_past_bad_record(scanner, at);
    }
    piece->records.count++;
    ShapeBuilder builder = {format->options, piece->arena, scanner->err};
    return shape_observe(&builder, scanner, &piece->records.shape, at);
}

// From the end of a record to the start of the next, or to the end of the text.
static const char *take_separator(Piece *piece, const char *at) {
    Scanner *scanner = &piece->scanner;
    if (piece->format->layout == LAYOUT_SEQUENCE) {
        const char *next = scan_spaces(at);
        bool runs_on = next == at && at < scanner->end && !strchr("}]\"\r\n", at[-1]);
        return runs_on ? scan_expected(scanner, at, "the end of the line") : next;
    }
    bool has_more;
    at = scan_next(scanner, at, ']', &has_more);
    if (!at) return NULL;
    if (has_more) return at < scanner->end ? at : scan_expected(scanner, at, "a value");
    at = scan_spaces(at);
    piece->has_text_after_array = at < scanner->end;
    return at == scanner->end ? at : scan_expected(scanner, at, "nothing after the array");
}

// The last record is the first to end beyond the piece, so a separator in the next piece follows
// it.
static bool take_records(Piece *piece, const char *start, Error *err) {
    const char *text = piece->text.data, *at = start;
    Scanner *scanner = &piece->scanner;
    arena_reset(piece->arena);
    *scanner = (Scanner){.end = text + piece->length,
                         .encoding = piece->format->encoding,
                         .scratch = piece->arena,
                         .err = err};
    PieceRecords *records = &piece->records;
    *records = (PieceRecords){.start = piece->offset + (uint64_t)(start - text)};
    piece->has_text_after_array = false;

    for (bool is_within = true; is_within && at < scanner->end;) {
        TRY(at = take_record(piece, at));
        is_within = (size_t)(at - text) < PIECE_BYTES;
        TRY(at = take_separator(piece, at));
    }
    records->is_last = at == scanner->end;
    if (records->is_last && !piece->reaches_end) return scan_expected(scanner, at, "more") != NULL;
    records->next = piece->offset + (uint64_t)(at - text);
    if (scanner->encoding <= ENCODING_UTF8)
        encoding_count(&records->census, start, (size_t)(at - start), records->start);
    return true;
}

static const char *find_likely_start(const Piece *piece, const char *at) {
    const PieceFormat *format = piece->format;
    const char *limit = (const char *)piece->text.data + MIN(piece->length, PIECE_BYTES);
    char separator = format->layout == LAYOUT_ARRAY ? ',' : '\n';
    while (at < limit && (at = memchr(at, separator, (size_t)(limit - at)))) {
        at = scan_spaces(at + 1);
        if (*at == '{' || !format->starts_with_object) return at;
    }
    return NULL;
}

bool json_piece_guess(Piece *piece) {
    Error ignored; // If it is real, json_piece_survey will meet it again.
    for (const char *at = piece->text.data; (at = find_likely_start(piece, at));) {
        if (take_records(piece, at, &ignored)) return true;
        TRY(piece->scanner.expected && !has_run_out(piece));
        at = MAX(piece->scanner.fault_at, at + 1);
    }
    return false;
}

bool json_piece_survey(Piece *piece, uint64_t start, Error *err) {
    const PieceFormat *format = piece->format;
    while (!take_records(piece, (const char *)piece->text.data + (start - piece->offset), err)) {
        if (has_run_out(piece)) {
            piece->overlap *= 4;
            TRY(read_up_to(piece, PIECE_BYTES + piece->overlap, err));
            continue;
        }
        scanner_report(&piece->scanner, format->input, piece->text.data, piece->offset);
        if (piece->scanner.expected && format->layout == LAYOUT_SEQUENCE &&
            format->starts_with_object)
            error_hint(err, "To leave out such records, set ignore_errors = true.");
        return false;
    }
    return true;
}
