#include "exec/exchange/send.h"

#include "exec/exchange/router.h"
#include "exec/exchange/stream_format.h"

// A piece stays in L2 while it is dealt out, unless that would make its record batches tiny.
#define MIN_PIECE_BYTES (256 * KIB)
#define MAX_PIECE_BYTES (16 * MIB)
#define PIECE_BYTES_PER_OUTPUT (64 * KIB)
enum { MIN_BYTES_PER_ROW = 8 }; // Constants take no room in a piece, but do in a record batch.

typedef struct Sender {
    WireSchema schema;
    Router router;
    ExchangeWriter writer;
    uint32_t output_count;
    bool *has_begun; // For each output.
    uint64_t row_count;
} Sender;

// Where each row of one batch goes.
typedef struct Routes {
    OutputNumber *outputs; // NULL if there is only one.
    uint32_t *places;      // Within its output's record batch.
} Routes;

// ---- Measuring

static inline uint32_t output_of(Routes routes, size_t row) {
    return routes.outputs ? routes.outputs[row] : 0;
}

static bool route(const Sender *sender, const Batch *batch, WireBatch *sent, Arena *scratch,
                  Arena *arena, Routes *out, Error *err) {
    uint32_t count = batch->row_count;
    uint32_t *places = out->places = arena_buffer(arena, count, sizeof *places, err);
    TRY(places);
    if (sender->output_count == 1) {
        for (uint32_t row = 0, first = sent->row_count; row < count; row++)
            places[row] = first + row;
        sent->row_count += count;
        return true;
    }
    OutputNumber *outputs = out->outputs = arena_buffer(arena, count, sizeof *outputs, err);
    TRY(outputs && router_route(&sender->router, batch, scratch, outputs, err));
    for (uint32_t row = 0; row < count; row++)
        places[row] = sent[outputs[row]].row_count++;
    return true;
}

static void measure(const Vector *vector, uint32_t rows, Routes routes, uint32_t column,
                    WireBatch *sent) {
    bool is_text = type_storage(vector->type) == STORAGE_STRING;
    if (!is_text && !vector->validity) return;
    const String *strings = vector->values;
    for (uint32_t row = 0; row < rows; row++) {
        WireColumn *into = &sent[output_of(routes, row)].columns[column];
        if (!validity_get(vector->validity, row))
            into->null_count++;
        else if (is_text)
            into->text_bytes += strings[row].length;
    }
}

// ---- Dealing

static inline ALWAYS_INLINE void deal_as(size_t width, const char *values, uint32_t rows,
                                         Routes routes, WireColumn *const *into) {
    for (size_t row = 0; row < rows; row++)
        memcpy((char *)into[routes.outputs[row]]->values + routes.places[row] * width,
               values + row * width, width);
}

static void deal_fixed(const Vector *vector, uint32_t rows, Routes routes,
                       WireColumn *const *into) {
    size_t width = type_width(vector->type);
    if (!routes.outputs) {
        memcpy((char *)into[0]->values + routes.places[0] * width, vector->values, rows * width);
        return;
    }
    switch (width) {
    case 1: deal_as(1, vector->values, rows, routes, into); break;
    case 2: deal_as(2, vector->values, rows, routes, into); break;
    case 4: deal_as(4, vector->values, rows, routes, into); break;
    case 8: deal_as(8, vector->values, rows, routes, into); break;
    default: deal_as(16, vector->values, rows, routes, into); break;
    }
}

static void deal_strings(const Vector *vector, uint32_t rows, Routes routes,
                         WireColumn *const *into) {
    const String *strings = vector->values;
    for (uint32_t row = 0; row < rows; row++) {
        const WireColumn *column = into[output_of(routes, row)];
        uint32_t *offsets = (uint32_t *)column->values + routes.places[row];
        uint32_t length = validity_get(vector->validity, row) ? strings[row].length : 0;
        memcpy(column->text + offsets[0], string_text(&strings[row]), length);
        offsets[1] = offsets[0] + length;
    }
}

static void deal_nulls(const Vector *vector, uint32_t rows, Routes routes,
                       WireColumn *const *into) {
    size_t width = type_storage(vector->type) == STORAGE_STRING ? 0 : type_width(vector->type);
    for (uint32_t row = 0; vector->validity && row < rows; row++) {
        if (bitmap_get(vector->validity, row)) continue;
        const WireColumn *column = into[output_of(routes, row)];
        bitmap_clear(column->validity, routes.places[row]);
        memset((char *)column->values + routes.places[row] * width, 0, width);
    }
}

// ---- Pieces

// The piece's batches, flat, on their way to a record batch for each output.
typedef struct Dealing {
    const Sender *sender;
    Batch *batches;
    Routes *routes;
    uint32_t batch_count;
    WireBatch *sent;
} Dealing;

static bool take_batch(const Dealing *dealing, uint32_t index, const Batch *batch, Arena *scratch,
                       Arena *arena, Error *err) {
    uint32_t column_count = dealing->sender->schema.column_count, rows = batch->row_count;
    Batch *flat = &dealing->batches[index];
    Routes *routes = &dealing->routes[index];
    TRY(route(dealing->sender, batch, dealing->sent, scratch, arena, routes, err));
    TRY(batch_alloc(column_count, rows, arena, flat, err));
    for (uint32_t i = 0; i < column_count; i++) {
        TRY(vector_flatten(&batch->columns[i], rows, arena, &flat->columns[i], err));
        measure(&flat->columns[i], rows, *routes, i, dealing->sent);
    }
    return true;
}

static void deal_column(const Dealing *dealing, uint32_t column, WireColumn **into) {
    bool is_text = type_storage(dealing->sender->schema.types[column]) == STORAGE_STRING;
    for (uint32_t output = 0; output < dealing->sender->output_count; output++) {
        into[output] = &dealing->sent[output].columns[column];
        if (is_text && into[output]->values) *(uint32_t *)into[output]->values = 0;
    }
    for (uint32_t i = 0; i < dealing->batch_count; i++) {
        const Batch *batch = &dealing->batches[i];
        const Vector *vector = &batch->columns[column];
        (is_text ? deal_strings : deal_fixed)(vector, batch->row_count, dealing->routes[i], into);
        deal_nulls(vector, batch->row_count, dealing->routes[i], into);
    }
}

// The piece is a WireBatch for each output, of which only the message lasts.
static bool encode(void *context, const Batch *batches, uint32_t count, Arena *scratch,
                   Arena *arena, void **piece, Error *err) {
    const Sender *sender = context;
    uint32_t output_count = sender->output_count, column_count = sender->schema.column_count;
    Dealing dealing = {.sender = sender, .batch_count = count};
    TRY(dealing.batches = arena_array(scratch, count, sizeof(Batch), err));
    TRY(dealing.routes = arena_array(scratch, count, sizeof(Routes), err));
    TRY(*piece = dealing.sent = arena_array(arena, output_count, sizeof(WireBatch), err));
    for (uint32_t i = 0; i < output_count; i++)
        TRY(dealing.sent[i].columns = arena_array(scratch, column_count, sizeof(WireColumn), err));

    Arena *brief = arena_child(scratch, NULL, err);
    TRY(brief);
    for (uint32_t i = 0; i < count; i++) {
        TRY(take_batch(&dealing, i, &batches[i], brief, scratch, err));
        arena_reset(brief);
    }
    for (uint32_t i = 0; i < output_count; i++) {
        if (dealing.sent[i].row_count == 0) continue;
        TRY(wire_batch_allocate(&sender->schema, &dealing.sent[i], brief, arena, err));
        arena_reset(brief);
    }
    WireColumn **into = (WireColumn **)arena_array(scratch, output_count, sizeof *into, err);
    TRY(into);
    for (uint32_t column = 0; column < column_count; column++)
        deal_column(&dealing, column, into);
    return true;
}

static bool write_message(Sender *sender, uint32_t output, ExchangeStream message, Error *err) {
    ExchangeWriter writer = sender->writer;
    ExchangeStream schema = sender->schema.message;
    if (!sender->has_begun[output])
        TRY(writer.write(writer.context, output, schema.data, schema.bytes, err));
    sender->has_begun[output] = true;
    return writer.write(writer.context, output, message.data, message.bytes, err);
}

static bool append(void *context, const void *piece, uint64_t rows, Error *err) {
    Sender *sender = context;
    const WireBatch *sent = piece;
    sender->row_count += rows;
    for (uint32_t i = 0; i < sender->output_count; i++)
        if (sent[i].row_count > 0) TRY(write_message(sender, i, sent[i].message, err));
    return true;
}

static bool publish(void *context, uint64_t *rows, Error *err) {
    Sender *sender = context;
    *rows = sender->row_count;
    for (uint32_t i = 0; i < sender->output_count; i++)
        TRY(write_message(sender, i, wire_end, err));
    return true;
}

bool send_target_new(const SendRequest *request, Arena *arena, RowTarget *out, Error *err) {
    const Plan *plan = request->plan;
    Sender *sender = arena_alloc(arena, sizeof *sender, err);
    TRY(sender);
    sender->writer = request->writer;
    sender->output_count = plan->exchange.output_count;
    ColumnList columns = {.items = plan->root->outputs.items, .count = plan->exchange.column_count};
    TRY(wire_schema_new(plan, columns, arena, &sender->schema, err));
    TRY(router_init(&sender->router, plan, request->hash_seed, request->inputs, arena, err));
    TRY(sender->has_begun = arena_array(arena, sender->output_count, sizeof(bool), err));

    size_t bytes = MAX(sender->output_count * PIECE_BYTES_PER_OUTPUT, MIN_PIECE_BYTES);
    bytes = MIN(bytes, MAX_PIECE_BYTES);
    *out = (RowTarget){.context = sender,
                       .size = {bytes / MIN_BYTES_PER_ROW, bytes},
                       .encode = encode,
                       .append = append,
                       .publish = publish};
    return true;
}
