#include "pgwire/rows.h"

#include "pgwire/framing.h"

bool send_rows(Wire *wire, TupleWriter *writer, const Batch *batch, uint32_t first, uint32_t count,
               Error *err) {
    tuple_writer_use(writer, batch);
    for (uint32_t row = first; row < first + count; row++) {
        size_t start = begin_message(&wire->output, 'D');
        if (!tuple_write(writer, row, &wire->output, err)) {
            withdraw_message(&wire->output, start);
            return false;
        }
        TRY(end_message(wire, start, err));
    }
    return true;
}
