#include "pgwire/messages.h"

#include "engine/prepare/prepared.h"
#include "pgwire/framing.h"
#include "vector/pg_type.h"

static void put_string(Buffer *out, const char *text) {
    buffer_append(out, text, strlen(text) + 1);
}

bool send_protocol_version(Wire *wire, const char *const *names, uint32_t count, Error *err) {
    size_t start = begin_message(&wire->output, 'v');
    buffer_append_be32(&wire->output, PROTOCOL_VERSION);
    buffer_append_be32(&wire->output, count);
    for (uint32_t i = 0; i < count; i++)
        put_string(&wire->output, names[i]);
    return end_message(wire, start, err);
}

bool send_authentication(Wire *wire, AuthenticationCode code, const char *data, size_t bytes,
                         Error *err) {
    size_t start = begin_message(&wire->output, 'R');
    buffer_append_be32(&wire->output, code);
    buffer_append(&wire->output, data, bytes);
    return end_message(wire, start, err);
}

bool send_parameter_status(Wire *wire, const char *name, const char *value, Error *err) {
    size_t start = begin_message(&wire->output, 'S');
    put_string(&wire->output, name);
    put_string(&wire->output, value);
    return end_message(wire, start, err);
}

bool send_cancel_key(Wire *wire, CancelKey key, Error *err) {
    size_t start = begin_message(&wire->output, 'K');
    buffer_append_be32(&wire->output, key.id);
    buffer_append_be32(&wire->output, key.secret);
    return end_message(wire, start, err);
}

bool send_ready(Wire *wire, TransactionStatus status, Error *err) {
    size_t start = begin_message(&wire->output, 'Z');
    buffer_append_char(&wire->output, (char)status);
    return end_message(wire, start, err);
}

bool send_parameter_description(Wire *wire, const Type *types, uint32_t count, Error *err) {
    size_t start = begin_message(&wire->output, 't');
    buffer_append_be16(&wire->output, (uint16_t)count);
    for (uint32_t i = 0; i < count; i++)
        buffer_append_be32(&wire->output, pg_type_of(types[i]).oid);
    return end_message(wire, start, err);
}

bool send_row_description(Wire *wire, const Field *columns, const ColumnSource *sources,
                          const bool *is_binary, uint32_t count, Error *err) {
    if (count > INT16_MAX)
        return FAIL(err, SQLSTATE_TOO_MANY_COLUMNS, "cannot send a result of more than %d columns",
                    INT16_MAX);
    Buffer *out = &wire->output;
    size_t start = begin_message(out, 'T');
    buffer_append_be16(out, (uint16_t)count);
    for (uint32_t i = 0; i < count; i++) {
        PgType type = pg_type_of(columns[i].type);
        put_string(out, columns[i].name);
        buffer_append_be32(out, sources ? sources[i].relation_oid : 0);
        buffer_append_be16(out, sources ? (uint16_t)sources[i].column_number : 0);
        buffer_append_be32(out, type.oid);
        buffer_append_be16(out, (uint16_t)type.length);
        buffer_append_be32(out, (uint32_t)type.modifier);
        buffer_append_be16(out, is_binary && is_binary[i]);
    }
    return end_message(wire, start, err);
}

bool send_rows(Wire *wire, TupleWriter *writer, const Batch *batch, Error *err) {
    tuple_writer_use(writer, batch);
    for (uint32_t row = 0; row < batch->row_count; row++) {
        size_t start = begin_message(&wire->output, 'D');
        if (!tuple_write(writer, row, &wire->output, err)) {
            withdraw_message(&wire->output, start);
            return false;
        }
        TRY(end_message(wire, start, err));
    }
    return true;
}

bool send_command_complete(Wire *wire, const char *tag, Error *err) {
    size_t start = begin_message(&wire->output, 'C');
    put_string(&wire->output, tag);
    return end_message(wire, start, err);
}

bool send_signal(Wire *wire, Signal signal, Error *err) {
    return end_message(wire, begin_message(&wire->output, (char)signal), err);
}

static void put_field(Buffer *out, char code, const char *text) {
    buffer_append_char(out, code);
    put_string(out, text);
}

bool send_report(Wire *wire, Severity severity, const Error *report, Error *err) {
    static const char *const names[] = {[SEVERITY_INFO] = "INFO",
                                        [SEVERITY_NOTICE] = "NOTICE",
                                        [SEVERITY_WARNING] = "WARNING",
                                        [SEVERITY_ERROR] = "ERROR",
                                        [SEVERITY_FATAL] = "FATAL"};
    Buffer *out = &wire->output;
    size_t start = begin_message(out, severity < SEVERITY_ERROR ? 'N' : 'E');
    put_field(out, 'S', names[severity]);
    put_field(out, 'V', names[severity]);
    put_field(out, 'C', report->sqlstate);
    put_field(out, 'M', report->message);
    if (*report->hint) put_field(out, 'H', report->hint);
    // asyncpg and JDBC prepare again only if they also get the name of PostgreSQL's routine.
    if (strcmp(report->message, PREPARED_STALE_MESSAGE) == 0)
        put_field(out, 'R', "RevalidateCachedQuery");
    if (report->position > 0) buffer_format(out, "P%d%c", report->position, '\0');
    buffer_append_char(out, '\0');
    return end_message(wire, start, err);
}
