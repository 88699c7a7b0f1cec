#include "text/csv/schema.h"

#include <stdio.h>

#include "table/name_set.h"
#include "text/csv/names.h"

// What all files show of the columns that have one name.
typedef struct Namesakes {
    unsigned evidence; // The readings that some file's cells prove.
    CsvFacts facts;    // As if all files had decimal points and days first.
} Namesakes;

typedef struct Schema {
    NameSet names;
    Namesakes *columns; // For each slot of `names`.
} Schema;

static Namesakes *namesakes_of(Schema *schema, const char *name) {
    size_t slot = name_set_slot(&schema->names, name);
    if (!schema->names.names[slot]) {
        schema->names.names[slot] = name;
        schema->columns[slot].facts.readings = READ_ANY;
    }
    return &schema->columns[slot];
}

static bool is_single(unsigned readings) {
    return __builtin_popcount(readings) == 1;
}

// Dates come first: a cell is both a date and a number only by a format that an option names.
static unsigned readings_left(const CsvFacts *facts) {
    return facts->readings & READ_DATE ? facts->readings & READ_DATE : facts->readings;
}

static unsigned proven_reading(const CsvFacts *facts) {
    unsigned readings = readings_left(facts);
    bool is_proven = (facts->sightings & SAW_VALUE) && is_single(readings) &&
                     csv_facts_type(facts, readings).id != TYPE_TEXT;
    return is_proven ? readings : 0;
}

// What is customary for 1.234 or 1,234 in a file with this delimiter, or nothing.
static unsigned customary_number(const CsvFacts *facts, char delimiter) {
    bool has_point = strchr(facts->witness, '.');
    return delimiter == ',' || (has_point && delimiter != ';') ? READ_POINT_NUMBER : 0;
}

// Of two readings that both fit, takes the one that the same column has in other files, or else the
// one that other columns have in this file.
static void choose_reading(const CsvFile *file, const CsvFacts *facts, unsigned namesake_evidence,
                           unsigned file_evidence, CsvColumn *out) {
    unsigned readings = readings_left(facts);
    unsigned pair = readings & READ_DATE ? READ_DATE : READ_NUMBER;
    out->reading = readings;
    if ((readings & pair) != pair) return;
    out->reading = pair == READ_DATE ? READ_MONTH_FIRST : READ_POINT_NUMBER;
    if (!facts->witness[0]) return;

    char delimiter = file->survey->layout.shape.dialect.delimiter[0];
    unsigned custom = pair == READ_NUMBER                       ? customary_number(facts, delimiter)
                      : facts->sightings & SAW_DATE_WITH_POINTS ? READ_DAY_FIRST
                                                                : 0;
    // Between commas, "1,2" may be a list, which says nothing of 1.234.
    if (pair == READ_NUMBER && delimiter == ',' && strchr(facts->witness, '.')) return;
    if (is_single(namesake_evidence & pair))
        out->reading = namesake_evidence & pair;
    else if (is_single(file_evidence & pair) && !(custom & READ_DAY_FIRST))
        out->reading = file_evidence & pair;
    else if (custom)
        out->reading = custom;
    else
        out->is_ambiguous = true;
}

static void add_to_namesakes(Namesakes *namesakes, CsvFacts facts, Reading reading) {
    if (!(facts.sightings & SAW_VALUE)) return;
    facts.numbers[0] = facts.numbers[reading == READ_COMMA_NUMBER];
    facts.readings = reading & READ_NUMBER ? READ_POINT_NUMBER
                     : reading & READ_DATE ? READ_DAY_FIRST
                                           : reading;
    csv_facts_merge(&namesakes->facts, &facts);
}

static bool choose_readings(Schema *schema, CsvFile *file, Arena *arena, Error *err) {
    const CsvSurvey *survey = file->survey;
    TRY(file->columns = arena_array(arena, file->column_count, sizeof *file->columns, err));
    unsigned evidence = 0;
    for (uint32_t i = 0; i < file->column_count; i++)
        evidence |= proven_reading(&survey->facts[i]);
    for (uint32_t i = 0; i < file->column_count; i++) {
        Namesakes *namesakes = namesakes_of(schema, survey->names[i]);
        choose_reading(file, &survey->facts[i], namesakes->evidence, evidence, &file->columns[i]);
        add_to_namesakes(namesakes, survey->facts[i], file->columns[i].reading);
    }
    return true;
}

static void choose_formats(Schema *schema, CsvFile *file, const TimeZone *zone) {
    const CsvOptions *options = file->options;
    for (uint32_t i = 0; i < file->column_count; i++) {
        CsvColumn *column = &file->columns[i];
        const char *name = file->survey->names[i];
        const CsvFacts *all = &namesakes_of(schema, name)->facts;
        const Type *declared = csv_declared_type(options, name, i);
        Type type = csv_facts_type(all, all->sightings & SAW_VALUE ? all->readings : 0);
        if (declared) type = *declared;
        if (type_is_text(type)) column->is_ambiguous = false;
        bool has_comma = column->reading == READ_COMMA_NUMBER || options->point == ',';
        bool is_day_first =
            column->reading == READ_DAY_FIRST || options->date_readings == READ_DAY_FIRST;
        column->format = (CsvFormat){.type = type,
                                     .point = has_comma ? ',' : '.',
                                     .thousands = options->spelling.thousands,
                                     .order = is_day_first ? DAY_FIRST : MONTH_FIRST,
                                     .times = options->spelling.times,
                                     .style.zone = zone,
                                     .encoding = file->survey->encoding};
    }
}

// A delimiter at the end of each row makes no column.
static uint32_t count_columns(const CsvFile *file) {
    const CsvSurvey *survey = file->survey;
    const CsvOptions *options = file->options;
    uint32_t count = survey->layout.shape.column_count;
    uint32_t named = MAX(options->names.count, 1);
    if (options->types.count > 0 && !options->types.items[0].name)
        named = MAX(named, options->types.count);
    while (count > named && !*survey->layout.names[count - 1] &&
           !(survey->facts[count - 1].sightings & SAW_VALUE))
        count--;
    return count;
}

static bool check_declarations(const Schema *schema, const CsvOptions *options, uint32_t widest,
                               Error *err) {
    uint32_t listed = options->names.count;
    for (uint32_t i = 0; i < options->types.count; i++) {
        const char *name = options->types.items[i].name;
        if (!name) listed = MAX(listed, i + 1);
        if (name && !schema->names.names[name_set_slot(&schema->names, name)])
            return FAIL(err, SQLSTATE_UNDEFINED_COLUMN,
                        "option \"types\" names column \"%s\", which no file has", name);
    }
    if (listed <= widest || widest == 0) return true;
    return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                "the options list %u columns, but the file has %u", listed, widest);
}

// An upper limit on the names that differ. Most files repeat those of the one before.
static size_t count_names(const CsvFile *files, uint32_t file_count) {
    size_t count = files[0].column_count;
    for (const CsvFile *file = files + 1; file < files + file_count; file++)
        for (uint32_t i = 0; i < file->column_count; i++)
            count += i >= file[-1].column_count ||
                     strcmp(file->survey->names[i], file[-1].survey->names[i]) != 0;
    return count;
}

bool csv_settle_columns(CsvFile *files, uint32_t file_count, const TimeZone *zone, Arena *arena,
                        Error *err) {
    CsvFile *end = files + file_count;
    uint32_t widest = 0;
    for (CsvFile *file = files; file < end; file++) {
        file->column_count = count_columns(file);
        widest = MAX(widest, file->column_count);
    }
    Schema schema;
    TRY(name_set_init(&schema.names, count_names(files, file_count), arena, err));
    TRY(schema.columns = arena_array(arena, schema.names.mask + 1, sizeof *schema.columns, err));
    for (const CsvFile *file = files; file < end; file++)
        for (uint32_t i = 0; i < file->column_count; i++)
            namesakes_of(&schema, file->survey->names[i])->evidence |=
                proven_reading(&file->survey->facts[i]);
    TRY(check_declarations(&schema, files->options, widest, err));
    for (CsvFile *file = files; file < end; file++)
        TRY(choose_readings(&schema, file, arena, err));
    for (CsvFile *file = files; file < end; file++)
        choose_formats(&schema, file, zone);
    return true;
}

// The format that spells the witness with one part first, such as %d/%m/%Y.
static void suggest_format(const char *witness, const char *first, const char *second, char *out,
                           size_t room) {
    const char *digits = "0123456789";
    const char *gap = witness + strcspn(witness, digits);
    gap += strspn(gap, digits);
    const char *last_gap = strchr(gap + (*gap != '\0'), *gap);
    bool is_short = *gap && last_gap && strspn(last_gap + 1, digits) == 2;
    char separator = *gap ? *gap : '/';
    (void)snprintf(out, room, "%%%s%c%%%s%c%%%c", first, separator, second, separator,
                   is_short ? 'y' : 'Y');
}

bool csv_fail_ambiguous(const CsvFile *file, uint32_t column, Arena *scratch, Error *err) {
    const CsvFacts *facts = &file->survey->facts[column];
    if (facts->readings & READ_DATE) {
        char day_first[16], month_first[16];
        suggest_format(facts->witness, "d", "m", day_first, sizeof day_first);
        suggest_format(facts->witness, "m", "d", month_first, sizeof month_first);
        error_set(err, 0, SQLSTATE_INVALID_DATETIME_FORMAT,
                  "\"%s\" is ambiguous: no date shows whether the day or the month comes first, so "
                  "set dateformat",
                  facts->witness);
        error_hint(err, "Add dateformat = '%s' or dateformat = '%s' to read_csv.", day_first,
                   month_first);
    } else {
        error_set(err, 0, SQLSTATE_INVALID_TEXT_REPRESENTATION,
                  "\"%s\" is ambiguous: no number shows whether it has decimals or thousands, so "
                  "set decimal_separator",
                  facts->witness);
        error_hint(err, "Add decimal_separator = '.' or decimal_separator = ',' to read_csv.");
    }
    return csv_file_fail(file, facts->witness_offset, file->survey->names[column], scratch, err);
}
