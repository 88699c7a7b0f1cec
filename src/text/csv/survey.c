// Workers take a round of parts side by side, each guessing where its first row starts. The parts
// are then joined in order, and one that did not start where the last one ended is read again. So a
// wrong guess costs time but changes nothing.
#include "text/csv/survey.h"

#include "base/cancel.h"
#include "table/table.h"
#include "text/csv/names.h"
#include "text/spelling/totals.h"

enum {
    BATCH_ROWS = 256, // Few enough for their text to stay in L1 from one column to the next.
    PLAIN_PARTS_FOR_EACH_WORKER = 16,
    STREAM_PARTS_FOR_EACH_WORKER = 4, // What a stream keeps, so that none is decoded twice.
};

// What one part had, or all so far.
typedef struct Findings {
    CsvPart part;
    CsvFacts *facts;
    EncodingCensus census;
    CsvQuirks quirks;
    uint64_t blank_rows, blank_tail; // In a file of one column: all, and those at the end.
    bool ends_with_totals;
    bool is_done, is_last;
} Findings;

typedef struct Member {
    Arena *arena;
    CsvSplitter *splitter;
} Member;

typedef struct Pass {
    const CsvFile *file;
    const Workers *workers;
    CsvSurvey *survey;
    Member *members;
    Findings total;
    Findings *round;
    uint64_t round_start;
} Pass;

static void add_batch(const Pass *pass, CsvSplitter *splitter, uint32_t count, Findings *out) {
    const CsvSpelling *spelling = &pass->file->options->spelling;
    uint32_t column_count = pass->survey->layout.shape.column_count;
    TextCursor cells[BATCH_ROWS];
    for (uint32_t column = 0; column < column_count; column++) {
        CsvFacts *facts = &out->facts[column];
        if (facts->readings == 0 && (facts->sightings & SAW_VALUE)) continue;
        csv_splitter_raw_cells(splitter, column, cells);
        uint32_t first = csv_facts_skip(facts, spelling, cells, 0, count);
        if (first == count) continue;
        csv_splitter_cells(splitter, column, cells);
        uint32_t witness = first + csv_facts_add(facts, spelling, cells + first, count - first);
        if (witness < count) facts->witness_offset = csv_splitter_row_offset(splitter, witness);
    }
    out->part.row_count += count;
    out->ends_with_totals = totals_label_opens(csv_splitter_row_text(splitter, count - 1));
    for (uint32_t row = 0; column_count == 1 && row < count; row++) {
        bool is_blank = csv_is_line_end(*csv_splitter_row_text(splitter, row).at);
        out->blank_rows += is_blank;
        out->blank_tail = is_blank ? out->blank_tail + 1 : 0;
    }
}

static void add_text(TextCursor text, Findings *out) {
    size_t length = cursor_left(&text);
    encoding_count(&out->census, text.at, length, out->part.end - length);
}

static bool read_rows(const Pass *pass, CsvSplitter *splitter, Findings *out, Error *err) {
    *out = (Findings){.part.start = csv_splitter_offset(splitter), .facts = out->facts};
    memcpy(out->facts, pass->total.facts,
           pass->survey->layout.shape.column_count * sizeof *out->facts);
    for (uint32_t count = 1; count > 0;) {
        TRY(cancel_check(pass->workers->cancelled, err));
        TRY(csv_splitter_next(splitter, BATCH_ROWS, &count, err));
        out->part.end = csv_splitter_offset(splitter);
        add_text(csv_splitter_text(splitter), out);
        if (count > 0) add_batch(pass, splitter, count, out);
    }
    out->quirks = csv_splitter_quirks(splitter);
    out->is_last = csv_splitter_is_at_end(splitter);
    out->is_done = true;
    return true;
}

static CsvSplitter *splitter_of(const Pass *pass, uint32_t member_index, Error *err) {
    Member *member = &pass->members[member_index];
    if (!member->splitter)
        member->splitter = csv_splitter_create(&pass->survey->layout.shape,
                                               csv_file_source(pass->file), member->arena, err);
    return member->splitter;
}

static uint64_t part_offset(const Pass *pass, uint64_t index) {
    return pass->round_start + index * pass->file->options->part_bytes;
}

// A failure here may come from a wrong guess, so it only leaves the part to be read again.
static bool guess_part(void *context, uint32_t member, uint64_t index, Error *err) {
    const Pass *pass = context;
    CsvSplitter *splitter = splitter_of(pass, member, err);
    TRY(splitter);
    uint64_t start = part_offset(pass, index), stop = part_offset(pass, index + 1);
    Findings *findings = &pass->round[index];
    findings->is_done = false;
    if (index == 0) csv_splitter_move(splitter, start, stop);
    if ((index == 0 || csv_splitter_guess(splitter, start, stop, err)) &&
        read_rows(pass, splitter, findings, err))
        return true;
    return error_is(err, SQLSTATE_BAD_COPY_FILE_FORMAT);
}

static bool read_again(const Pass *pass, uint32_t index, Arena *scratch, Error *err) {
    CsvSplitter *splitter = splitter_of(pass, 0, err);
    TRY(splitter);
    csv_splitter_move(splitter, pass->total.part.end, part_offset(pass, index + 1));
    return read_rows(pass, splitter, &pass->round[index], err) ||
           csv_file_fail(pass->file, csv_splitter_offset(splitter), NULL, scratch, err);
}

static bool join_part(Pass *pass, const Findings *next, Arena *arena, Error *err) {
    Findings *total = &pass->total;
    CsvSurvey *survey = pass->survey;
    for (uint32_t i = 0; i < survey->layout.shape.column_count; i++)
        csv_facts_merge(&total->facts[i], &next->facts[i]);
    encoding_merge(&total->census, &next->census);
    total->quirks.has_stray_quote |= next->quirks.has_stray_quote;
    total->quirks.hints_backslashes |= next->quirks.hints_backslashes;
    if (next->blank_tail < next->part.row_count) total->blank_tail = 0;
    total->blank_tail += next->blank_tail;
    total->blank_rows += next->blank_rows;
    if (next->part.row_count > 0) survey->ends_with_totals = next->ends_with_totals;
    total->part.end = next->part.end;
    total->is_last = next->is_last;
    survey->row_count += next->part.row_count;
    return next->part.row_count == 0 || ARRAY_PUSH(arena, &survey->parts, next->part, err);
}

// In a file of one column a blank line is a NULL. Those at the end are rather an editor's, unless
// the file has others or nothing else.
static void drop_blank_tail(CsvSurvey *survey, const Findings *total) {
    uint64_t rows = total->blank_tail;
    if (rows < total->blank_rows || rows == survey->row_count) return;
    survey->row_count -= rows;
    while (rows > 0) {
        CsvPart *last = &survey->parts.items[survey->parts.count - 1];
        uint32_t dropped = (uint32_t)MIN(rows, last->row_count);
        last->row_count -= dropped;
        rows -= dropped;
        if (last->row_count == 0) survey->parts.count--;
    }
}

static CsvFacts first_facts(const CsvOptions *options, const Type *declared) {
    unsigned readings = (READ_ANY & ~READ_DATE) | options->date_readings;
    if (options->point)
        readings &= ~(options->point == '.' ? READ_COMMA_NUMBER : READ_POINT_NUMBER);
    if (!declared) return (CsvFacts){.readings = readings};
    bool has_date = declared->id == TYPE_DATE || type_is_timestamp(*declared);
    readings &= type_is_number(*declared) ? READ_NUMBER : has_date ? READ_DATE : 0;
    return (CsvFacts){.readings = readings, .is_declared = true};
}

static bool prepare(Pass *pass, uint32_t round_parts, Arena *scratch, Error *err) {
    const CsvOptions *options = pass->file->options;
    CsvSurvey *survey = pass->survey;
    uint32_t column_count = survey->layout.shape.column_count;
    for (uint32_t i = 0; i < column_count; i++)
        survey->facts[i] = first_facts(options, csv_declared_type(options, survey->names[i], i));
    pass->total = (Findings){.facts = survey->facts, .part.end = survey->layout.data_start};

    TRY(pass->members = arena_array(scratch, pass->workers->count, sizeof *pass->members, err));
    for (uint32_t i = 0; i < pass->workers->count; i++)
        TRY(pass->members[i].arena = arena_child(scratch, NULL, err));
    TRY(pass->round = arena_array(scratch, round_parts, sizeof *pass->round, err));
    for (uint32_t i = 0; i < round_parts; i++)
        TRY(pass->round[i].facts = arena_array(scratch, column_count, sizeof(CsvFacts), err));
    return true;
}

static bool decide_encoding(Pass *pass, Arena *scratch, Error *err) {
    const CsvLayout *layout = &pass->survey->layout;
    EncodingCensus *census = &pass->total.census, header = {0};
    for (uint32_t i = 0; i < layout->shape.column_count; i++)
        encoding_count(&header, layout->names[i], strlen(layout->names[i]), 0);
    header.first_stray = layout->data_start - 1;
    encoding_merge(census, &header);
    TextEncoding declared = input_encoding(pass->file->input);
    return encoding_decide(census, declared, &pass->survey->encoding, err) ||
           csv_file_fail(pass->file, census->first_stray, NULL, scratch, err);
}

// Fills in all of the survey but its layout and names.
static bool run_pass(Pass *pass, Arena *scratch, Arena *arena, Error *err) {
    CsvSurvey *survey = pass->survey;
    Input *input = pass->file->input;
    uint64_t round_parts = pass->workers->count * STREAM_PARTS_FOR_EACH_WORKER;
    if (!input_is_stream(input))
        round_parts = MIN(pass->workers->count * PLAIN_PARTS_FOR_EACH_WORKER,
                          input_size(input) / pass->file->options->part_bytes + 1);
    *survey = (CsvSurvey){.layout = survey->layout, .names = survey->names};
    TRY(survey->facts =
            arena_array(arena, survey->layout.shape.column_count, sizeof(CsvFacts), err));
    TRY(prepare(pass, (uint32_t)round_parts, scratch, err));

    for (pass->total.is_last = survey->layout.shape.column_count == 0; !pass->total.is_last;) {
        pass->round_start = pass->total.part.end;
        Workers workers = workers_for_part(pass->workers, pass->round_start,
                                           part_offset(pass, round_parts), input_size(input));
        TRY(parallel_for(&workers, round_parts, guess_part, pass, scratch, err));
        for (uint32_t i = 0; i < round_parts && !pass->total.is_last; i++) {
            const Findings *next = &pass->round[i];
            if (!next->is_done || next->part.start != pass->total.part.end)
                TRY(read_again(pass, i, scratch, err));
            TRY(join_part(pass, next, arena, err));
        }
    }
    if (!pass->file->options->keeps_empty_rows) drop_blank_tail(survey, &pass->total);
    return decide_encoding(pass, scratch, err);
}

// The first lines may have had no quote to show the dialect by. If a later one goes wrong, another
// dialect is tried, and kept if the whole file fits it.
static bool find_other_dialect(const Pass *pass, bool has_failed, CsvDialect *out) {
    const CsvOptions *options = pass->file->options;
    const CsvLayout *layout = &pass->survey->layout;
    *out = layout->shape.dialect;
    if (has_failed && !options->has_quote && out->quote && out->delimiter[0] == '\t' &&
        !layout->has_quoted_cells) {
        out->quote = '\0';
        return true;
    }
    if (options->has_escape || out->escape || !out->quote) return false;
    out->escape = '\\';
    return has_failed || pass->total.quirks.hints_backslashes;
}

static bool run_passes(Pass *pass, Arena *scratch, Arena *arena, Error *err) {
    bool is_read = run_pass(pass, scratch, arena, err);
    TRY(is_read || error_is(err, SQLSTATE_BAD_COPY_FILE_FORMAT));
    CsvSurvey other = *pass->survey;
    if (!find_other_dialect(pass, !is_read, &other.layout.shape.dialect)) return is_read;

    Pass again = {.file = pass->file, .workers = pass->workers, .survey = &other};
    Error failure;
    arena_reset(scratch);
    if (!run_pass(&again, scratch, arena, &failure)) {
        if (error_is(&failure, SQLSTATE_BAD_COPY_FILE_FORMAT)) return is_read;
        *err = failure;
        return false;
    }
    if (again.total.quirks.has_stray_quote) return is_read;
    *pass->survey = other;
    return true;
}

static bool survey_file(Pass *pass, Arena *holder, Arena *arena, Error *err) {
    const CsvFile *file = pass->file;
    CsvSurvey *survey = pass->survey;
    Arena *scratch = arena_child(holder, NULL, err);
    TRY(scratch && input_open(file->input, holder, err));
    TRY(csv_layout_find(file->input, file_path(file->file), file->options, scratch, arena,
                        &survey->layout, err));
    TRY(csv_name_columns(&survey->layout, file->options, arena, &survey->names, err));
    arena_release(scratch);
    TRY(run_passes(pass, scratch, arena, err));
    survey->is_stream = input_is_stream(file->input);
    return true;
}

bool csv_survey(const CsvFile *file, const Workers *workers, Arena *arena, const CsvSurvey **out,
                Error *err) {
    Pass pass = {.file = file, .workers = workers};
    TRY(*out = pass.survey = arena_alloc(arena, sizeof *pass.survey, err));
    Arena holder;
    arena_init(&holder, arena->account);
    bool is_done = survey_file(&pass, &holder, arena, err);
    arena_release(&holder);
    return is_done;
}
