#include "engine/write/stored.h"

#include "catalog/log/log.h"
#include "lake/iceberg/scan.h"
#include "lake/iceberg/write/data_target.h"

#define DEFAULT_FILE_BYTES (64 * MIB)

uint64_t stored_file_bytes(const Transaction *transaction) {
    size_t configured = transaction_options(transaction)->compact_bytes;
    return configured > 0 ? configured : DEFAULT_FILE_BYTES;
}

bool stored_write_begin(StoredWrite *write, const ExprSession *session, Arena *arena, Error *err) {
    DataTargetRequest request = {.place = &write->table.place,
                                 .definition = write->table.definition,
                                 .file_bytes = stored_file_bytes(write->transaction),
                                 .session = session,
                                 .written = &write->added};
    return transaction_staging(write->transaction, &request.staging, err) &&
           data_target_new(&request, arena, &write->target, err);
}

bool stored_write_scan(const StoredWrite *write, const Statement *statement, DataFiles files,
                       AddressedTable *out, Error *err) {
    const StoredTable *table = &write->table;
    out->file_column = table->definition->columns.count + LAKE_COLUMN_FILE_NUMBER;
    out->position_column = table->definition->columns.count + LAKE_COLUMN_POSITION;
    return lake_table(&table->place, table->definition, files, table->object->name,
                      statement->catalog.workers, statement->arena, &out->table, err);
}

bool stored_write_end_files(const StoredWrite *write, Error *err) {
    uint64_t rows;
    return write->target.publish(write->target.context, &rows, err);
}

bool stored_write_finish(StoredWrite *write, bool keeps_rows, Error *err) {
    TRY(stored_write_end_files(write, err));
    if (write->added.count == 0 && write->removed.count == 0) return true;
    return transaction_change_files(write->transaction, write->table.object, write->added,
                                    write->removed, keeps_rows, err);
}
