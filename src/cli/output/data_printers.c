// Results for programs, by way of the writers that COPY uses: CSV and its kin, JSON and Arrow.
#include "cli/output/printer.h"
#include "ipc/ipc.h"
#include "table/name_set.h"
#include "text/write/csv_rows.h"
#include "text/write/text_writer.h"

// Few enough that the output's buffer stays small even if the rows are long.
enum { ROWS_PER_STEP = 64 };

typedef struct DataPrinter {
    Printer base;
    Arena *scratch;
    bool has_begun;
    CsvStyle style;     // Of CSV.
    const void *writer; // Of JSON and Arrow.
    Output *output;     // Of Arrow, like `file`.
    void *file;
} DataPrinter;

static DataPrinter *data_printer_new(Printer base, Printer **out, Error *err) {
    Arena *arena = base.statement->arena;
    DataPrinter *printer = arena_alloc(arena, sizeof *printer, err);
    if (!printer) return NULL;
    *printer = (DataPrinter){.base = base, .scratch = arena_child(arena, NULL, err)};
    *out = &printer->base;
    return printer->scratch ? printer : NULL;
}

static bool print_in_steps(Printer *base, const Batch *batch, PrintRows *print, Error *err) {
    Arena *scratch = ((DataPrinter *)base)->scratch;
    for (uint32_t row = 0; row < batch->row_count; row += ROWS_PER_STEP) {
        Batch rows;
        arena_reset(scratch);
        TRY(batch_slice(batch, row, MIN(batch->row_count - row, ROWS_PER_STEP), scratch, &rows,
                        err));
        TRY(print(base, &rows, err) && destination_flush_if_full(base->destination, err));
    }
    return true;
}

static bool name_columns_apart(const Statement *statement, const Field **out, Error *err) {
    uint32_t count = statement->column_count;
    Field *columns = arena_array(statement->arena, count, sizeof *columns, err);
    const char **names = arena_array(statement->arena, count, sizeof *names, err);
    TRY(columns && names);
    for (uint32_t i = 0; i < count; i++)
        names[i] = statement->columns[i].name;
    TRY(names_make_unique(names, count, statement->arena, err));
    for (uint32_t i = 0; i < count; i++)
        columns[i] = (Field){names[i], statement->columns[i].type};
    *out = columns;
    return true;
}

static bool prepare_writer(DataPrinter *printer, const FileWriter *format, FileOptions *options,
                           Error *err) {
    const Statement *statement = printer->base.statement;
    if (statement->column_count == 0)
        return FAIL(err, SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "cannot write a result without columns as %s", format->format);
    WriteRequest request = {.column_count = statement->column_count,
                            .path = "",
                            .options = options,
                            .style = statement->session.style,
                            .is_stream = true};
    PieceSize size;
    return name_columns_apart(statement, &request.columns, err) &&
           format->prepare(&request, statement->arena, &printer->writer, &size, err);
}

// ---- CSV, TSV and plain values

static void begin_csv(DataPrinter *printer) {
    const Statement *statement = printer->base.statement;
    if (!printer->has_begun && printer->base.options.format != FORMAT_PLAIN)
        csv_write_header(&printer->style, statement->columns, statement->column_count,
                         &printer->base.destination->text);
    printer->has_begun = true;
}

static bool write_csv(Printer *base, const Batch *batch, Error *err) {
    DataPrinter *printer = (DataPrinter *)base;
    begin_csv(printer);
    TextRows out = {.text = &base->destination->text};
    return csv_write_rows(&printer->style, batch, printer->scratch, out, err);
}

static bool take_csv_rows(Printer *base, const Batch *batch, Error *err) {
    return print_in_steps(base, batch, write_csv, err);
}

static bool end_csv(Printer *base, Error *err) {
    UNUSED(err);
    begin_csv((DataPrinter *)base);
    return true;
}

bool csv_printer_new(Printer base, Printer **out, Error *err) {
    DataPrinter *printer = data_printer_new(printer_with(base, take_csv_rows, end_csv), out, err);
    TRY(printer);
    printer->style = csv_default_style(base.statement->session.style);
    if (base.options.format != FORMAT_CSV) printer->style.delimiter = "\t";
    if (base.options.format == FORMAT_PLAIN) printer->style.quote = printer->style.escape = '\0';
    return true;
}

// ---- JSON

static bool write_json(Printer *base, const Batch *batch, Error *err) {
    DataPrinter *printer = (DataPrinter *)base;
    const TextWriter *writer = printer->writer;
    TextRows out = {.text = &base->destination->text};
    bool is_first = !printer->has_begun;
    printer->has_begun = true;
    if (is_first) buffer_append(out.text, writer->opening.data, writer->opening.length);
    return text_writer_write(writer, batch, is_first, printer->scratch, out, err);
}

static bool take_json_rows(Printer *base, const Batch *batch, Error *err) {
    return print_in_steps(base, batch, write_json, err);
}

static bool end_json(Printer *base, Error *err) {
    UNUSED(err);
    const DataPrinter *printer = (DataPrinter *)base;
    const TextWriter *writer = printer->writer;
    Buffer *out = &base->destination->text;
    if (!printer->has_begun) buffer_append(out, writer->opening.data, writer->opening.length);
    buffer_append(out, writer->closing.data, writer->closing.length);
    return true;
}

bool json_printer_new(Printer base, Printer **out, Error *err) {
    DataPrinter *printer = data_printer_new(printer_with(base, take_json_rows, end_json), out, err);
    FileOptions options = {.arena = base.statement->arena, .err = err};
    FileOption array = {.name = "array", .value = value_bool(base.options.format == FORMAT_JSON)};
    return printer && ARRAY_PUSH(options.arena, &options.list, array, err) &&
           prepare_writer(printer, &json_writer, &options, err);
}

// ---- Arrow

static bool relay(void *context, const char *data, size_t bytes, Error *err) {
    Destination *destination = context;
    buffer_append(&destination->text, data, bytes);
    return destination_flush_if_full(destination, err);
}

static bool begin_arrow(DataPrinter *printer, Error *err) {
    if (printer->has_begun) return true;
    printer->has_begun = true;
    Arena *arena = printer->base.statement->arena;
    OutputRelay to_destination = {relay, printer->base.destination};
    return output_create_relayed(to_destination, arena, &printer->output, err) &&
           arrow_stream_writer.begin_file(printer->writer, printer->output, arena, &printer->file,
                                          err);
}

static bool take_arrow_rows(Printer *base, const Batch *batch, Error *err) {
    DataPrinter *printer = (DataPrinter *)base;
    arena_reset(printer->scratch);
    Arena *scratch = arena_child(printer->scratch, NULL, err);
    void *piece;
    return scratch && begin_arrow(printer, err) &&
           arrow_stream_writer.encode(printer->writer, batch, 1, scratch, printer->scratch, &piece,
                                      err) &&
           arrow_stream_writer.append(printer->file, piece, err);
}

static bool end_arrow(Printer *base, Error *err) {
    DataPrinter *printer = (DataPrinter *)base;
    return begin_arrow(printer, err) && arrow_stream_writer.end_file(printer->file, err) &&
           output_publish(printer->output, err);
}

bool arrow_printer_new(Printer base, Printer **out, Error *err) {
    TRY(destination_admit_binary(base.destination, err));
    DataPrinter *printer =
        data_printer_new(printer_with(base, take_arrow_rows, end_arrow), out, err);
    FileOptions options = {.arena = base.statement->arena, .err = err};
    return printer && prepare_writer(printer, &arrow_stream_writer, &options, err);
}
