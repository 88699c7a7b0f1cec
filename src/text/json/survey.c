// Workers survey pieces side by side, and then add them to the result in turn.
#include "text/json/survey.h"

#include <pthread.h>

#include "text/json/piece.h"

typedef struct Surveyor {
    PieceFormat format;
    const Workers *workers;
    Piece *pieces;        // One for each worker.
    uint64_t first_piece; // Of this round.
    Arena *work;

    // The rest belongs to the worker whose turn it is.
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    uint64_t turn;
    _Atomic uint64_t next; // Where the next record starts, or UINT64_MAX to stop.
    bool has_text_after_array;
    EncodingCensus census;
    Arena *arena;
    JsonSurvey *result;
} Surveyor;

static bool add_records(Surveyor *surveyor, const PieceRecords *records, Error *err) {
    JsonSurvey *result = surveyor->result;
    bool drops_strays = surveyor->format.options->ignores_errors && records->census.strays > 0;
    JsonPart part = {.offset = records->start,
                     .bytes = records->next - records->start,
                     .record_count = records->count,
                     .has_bad_records = records->has_bad_records || drops_strays};
    TRY(ARRAY_PUSH(surveyor->arena, &result->parts, part, err));
    result->record_count += records->count;
    encoding_merge(&surveyor->census, &records->census);
    surveyor->next = records->is_last ? UINT64_MAX : records->next;
    ShapeBuilder builder = {surveyor->format.options, surveyor->arena, err};
    return shape_merge(&builder, &result->shape, &records->shape);
}

static bool take_turn(Surveyor *surveyor, Piece *piece, bool has_guess, Error *err) {
    if (!(has_guess && piece->records.start == surveyor->next) &&
        !json_piece_survey(piece, surveyor->next, err)) {
        surveyor->has_text_after_array = piece->has_text_after_array;
        return false;
    }
    return add_records(surveyor, &piece->records, err);
}

static bool survey_piece(void *context, uint32_t member, uint64_t index, Error *err) {
    Surveyor *surveyor = context;
    Piece *piece = &surveyor->pieces[member];
    uint64_t number = surveyor->first_piece + index, offset = number * PIECE_BYTES;
    uint64_t next = surveyor->next, limit = offset + PIECE_BYTES;
    bool is_fine = next >= limit || json_piece_load(piece, offset, err);
    bool has_guess = is_fine && next < offset && json_piece_guess(piece);

    pthread_mutex_lock(&surveyor->lock);
    while (surveyor->turn != number)
        pthread_cond_wait(&surveyor->turn_passed, &surveyor->lock);
    if (is_fine && surveyor->next < limit) is_fine = take_turn(surveyor, piece, has_guess, err);
    if (!is_fine) surveyor->next = UINT64_MAX;
    surveyor->turn++;
    pthread_cond_broadcast(&surveyor->turn_passed);
    pthread_mutex_unlock(&surveyor->lock);
    return is_fine;
}

// Moves `*offset` to the next byte that is not a space, and gives it, or -1 at the end.
static bool peek(Input *input, uint64_t *offset, int *out, Error *err) {
    for (;;) {
        char text[256];
        size_t length;
        TRY(input_read(input, *offset, sizeof text - 1, text, &length, err));
        text[length] = '\0';
        size_t spaces = (size_t)(scan_spaces(text) - text);
        *offset += spaces;
        *out = length > 0 ? (uint8_t)text[spaces] : -1;
        if (spaces < length || length == 0) return true;
    }
}

static bool fail_in_file(const Surveyor *surveyor, const char *reason, Error *err) {
    return FAIL(err, SQLSTATE_INVALID_TEXT_REPRESENTATION, "file \"%s\": invalid JSON: %s",
                file_path(surveyor->format.file), reason);
}

static bool find_first_record(Surveyor *surveyor, JsonLayout layout, Error *err) {
    PieceFormat *format = &surveyor->format;
    uint64_t offset = 0;
    int first;
    TRY(peek(format->input, &offset, &first, err));
    format->layout = layout;
    if (layout == LAYOUT_AUTO) format->layout = first == '[' ? LAYOUT_ARRAY : LAYOUT_SEQUENCE;

    if (format->layout == LAYOUT_ARRAY && first >= 0) {
        if (first != '[') return fail_in_file(surveyor, "it does not start with an array", err);
        offset++;
        TRY(peek(format->input, &offset, &first, err));
        if (first < 0) return fail_in_file(surveyor, "its array is not closed", err);
        if (first == ']') {
            offset++;
            TRY(peek(format->input, &offset, &first, err));
            surveyor->has_text_after_array = first >= 0;
            if (first >= 0) return fail_in_file(surveyor, "text follows its array", err);
        }
    }
    format->starts_with_object = first == '{';
    surveyor->next = first < 0 ? UINT64_MAX : offset;
    return true;
}

static bool survey_as(Surveyor *surveyor, JsonLayout layout, Error *err) {
    *surveyor->result = (JsonSurvey){0};
    surveyor->census = (EncodingCensus){0};
    surveyor->turn = 0;
    TRY(find_first_record(surveyor, layout, err));
    surveyor->result->layout = surveyor->format.layout;

    // A stream's size is a guess, so it may take several rounds.
    uint64_t round = divide_up(input_size(surveyor->format.input) + 1, PIECE_BYTES);
    for (; surveyor->next != UINT64_MAX; round *= 2) {
        surveyor->first_piece = surveyor->turn;
        TRY(parallel_for(surveyor->workers, round, survey_piece, surveyor, surveyor->work, err));
    }
    return true;
}

// Lines that are arrays look like one array until the first of them ends.
static bool survey_records(Surveyor *surveyor, Error *err) {
    JsonLayout layout = surveyor->format.options->layout;
    if (survey_as(surveyor, layout, err)) return true;
    return layout == LAYOUT_AUTO && surveyor->has_text_after_array &&
           survey_as(surveyor, LAYOUT_SEQUENCE, err);
}

static bool settle_encoding(Surveyor *surveyor, Error *err) {
    PieceFormat *format = &surveyor->format;
    TextEncoding declared = format->encoding;
    if (!encoding_decide(&surveyor->census, declared, &format->encoding, err) &&
        !format->options->ignores_errors)
        return input_fail_at(format->input, surveyor->census.first_stray, surveyor->work, err);
    // The keys were taken for UTF-8.
    if (declared == ENCODING_AUTO && format->encoding != ENCODING_UTF8)
        TRY(survey_as(surveyor, format->layout, err));
    surveyor->result->encoding = format->encoding;
    surveyor->result->is_stream = input_is_stream(format->input);
    return true;
}

static bool run(Surveyor *surveyor, Error *err) {
    uint32_t count = surveyor->workers->count;
    TRY(input_open(surveyor->format.input, surveyor->work, err));
    surveyor->format.encoding = input_encoding(surveyor->format.input);
    TRY(surveyor->result = arena_alloc(surveyor->arena, sizeof *surveyor->result, err));
    TRY(surveyor->pieces = arena_array(surveyor->work, count, sizeof *surveyor->pieces, err));
    for (uint32_t i = 0; i < count; i++)
        TRY(json_piece_init(&surveyor->pieces[i], &surveyor->format, surveyor->work, err));
    return survey_records(surveyor, err) && settle_encoding(surveyor, err);
}

bool json_survey(const File *file, Input *input, const JsonOptions *options, const Workers *workers,
                 Arena *arena, const JsonSurvey **out, Error *err) {
    Arena work;
    arena_init(&work, arena->account);
    Surveyor surveyor = {.format = {.file = file, .input = input, .options = options},
                         .workers = workers,
                         .work = &work,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .turn_passed = PTHREAD_COND_INITIALIZER,
                         .arena = arena};
    bool is_done = run(&surveyor, err);
    arena_release(&work);
    input_rewind(input);
    *out = surveyor.result;
    return is_done;
}
