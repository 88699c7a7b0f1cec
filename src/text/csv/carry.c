#include "text/csv/carry.h"

#include "text/csv/schema.h"
#include "vector/carry.h"

static bool carry_dialect(Crate *crate, CsvDialect *dialect) {
    ALL_FIELDS(CsvDialect, "", dialect->quote, dialect->escape, dialect->comment, dialect->trims);
    return CRATE_RAW(crate, dialect->delimiter) &&
           CRATE_CHECK(crate, !dialect->delimiter[CSV_MAX_DELIMITER_BYTES], "a delimiter") &&
           CRATE_RAW(crate, dialect->quote) && CRATE_RAW(crate, dialect->escape) &&
           CRATE_RAW(crate, dialect->comment) && crate_bool(crate, &dialect->trims);
}

static bool carry_nulls(Crate *crate, CsvNulls *nulls) {
    ALL_FIELDS(CsvNulls, nulls->texts, nulls->count, nulls->quoted_empty, nulls->quoted_others);
    return CRATE_NUMBER(crate, nulls->count) &&
           CRATE_ITEMS(crate, nulls->texts, nulls->count, crate_text_item) &&
           crate_bool(crate, &nulls->quoted_empty) && crate_bool(crate, &nulls->quoted_others);
}

static bool carry_shape(Crate *crate, CsvShape *shape) {
    ALL_FIELDS(CsvShape, shape->dialect, shape->nulls, shape->column_count, shape->least_cells,
               shape->keeps_empty_rows, shape->skips_bad_rows, shape->max_row_bytes);
    return carry_dialect(crate, &shape->dialect) && carry_nulls(crate, &shape->nulls) &&
           CRATE_UP_TO(crate, shape->column_count, CSV_MAX_COLUMNS) &&
           CRATE_UP_TO(crate, shape->least_cells, shape->column_count) &&
           crate_bool(crate, &shape->keeps_empty_rows) &&
           crate_bool(crate, &shape->skips_bad_rows) &&
           CRATE_UP_TO(crate, shape->max_row_bytes, CSV_MAX_ROW_BYTES);
}

static bool carry_part(Crate *crate, void *item) {
    CsvPart *part = item;
    ALL_FIELDS(CsvPart, part->start, part->end, part->row_count);
    return CRATE_NUMBER(crate, part->end) && CRATE_UP_TO(crate, part->start, part->end) &&
           CRATE_NUMBER(crate, part->row_count);
}

// The rest of its format follows from the options and the survey.
static bool carry_column(Crate *crate, CsvColumn *column, CsvFacts *facts) {
    CsvFormat *format = &column->format;
    ALL_FIELDS(CsvFormat, format->type, format->is_strict, format->point, format->thousands,
               format->order, format->times, format->style, format->encoding);
    TRY(crate_type(crate, &format->type) && CRATE_RAW(crate, format->point));
    TRY(CRATE_BELOW(crate, format->order, DATE_ORDER_COUNT));
    TRY(crate_bool(crate, &facts->is_declared) && crate_bool(crate, &column->is_ambiguous));
    return !column->is_ambiguous ||
           (CRATE_NUMBER(crate, facts->readings) && CRATE_RAW(crate, facts->witness) &&
            CRATE_CHECK(crate, memchr(facts->witness, '\0', sizeof facts->witness), "a cell") &&
            CRATE_NUMBER(crate, facts->witness_offset));
}

static bool carry_columns(Crate *crate, CsvFile *file, CsvSurvey *survey, const TimeZone *zone) {
    TRY(CRATE_UP_TO(crate, file->column_count, survey->layout.shape.column_count));
    uint32_t count = file->column_count;
    TRY(CRATE_ITEMS(crate, survey->names, count, crate_text_item));
    TRY(CRATE_ALLOCATE(crate, file->columns, count));
    TRY(CRATE_ALLOCATE(crate, survey->facts, count));
    const CsvSpelling *spelling = &file->options->spelling;
    for (uint32_t i = 0; i < count; i++) {
        if (crate_is_reading(crate))
            file->columns[i].format = (CsvFormat){.thousands = spelling->thousands,
                                                  .times = spelling->times,
                                                  .style.zone = zone,
                                                  .encoding = survey->encoding};
        TRY(carry_column(crate, &file->columns[i], &survey->facts[i]));
    }
    return true;
}

bool csv_carry_file(Crate *crate, CsvFile *file, const TimeZone *zone, PartRange *parts) {
    CsvSurvey survey = {0};
    if (!crate_is_reading(crate)) {
        survey = *file->survey;
        survey.parts.items += parts->first;
    }
    survey.parts.count = parts->count;
    TRY(carry_shape(crate, &survey.layout.shape) && crate_bool(crate, &survey.is_stream));
    TRY(CRATE_UP_TO(crate, survey.encoding, ENCODING_LATIN1));
    TRY(CRATE_ITEMS(crate, survey.parts.items, parts->count, carry_part));
    TRY(carry_columns(crate, file, &survey, zone));
    if (!crate_is_reading(crate)) return true;

    parts->first = 0;
    for (uint32_t i = 0; i < parts->count; i++)
        survey.row_count += survey.parts.items[i].row_count;
    return (file->survey = arena_copy(crate->arena, &survey, sizeof survey, crate->err)) != NULL;
}
