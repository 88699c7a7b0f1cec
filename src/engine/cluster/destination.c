#include "engine/cluster/destination.h"

#include "lake/iceberg/carry.h"
#include "table/origin.h"
#include "vector/carry.h"

// ---- Destinations

// The driver has checked the options, and has used those that a task does not ask for.
static bool carry_option(Crate *crate, void *item) {
    FileOption *option = item;
    return crate_text(crate, &option->name) && crate_value(crate, &option->value) &&
           crate_bool(crate, &option->is_used);
}

static bool carry_origin(Crate *crate, Type type, Origin *origin) {
    ALL_FIELDS(Origin, origin->name, origin->is_required, origin->form, origin->fixed_bytes,
               origin->second_digits, origin->is_utc, origin->children, origin->arrow_schema,
               origin->arrow_field);
    bool has_children = origin->children != NULL;
    TRY(crate_text_or_null(crate, &origin->name) && crate_bool(crate, &origin->is_required));
    TRY(CRATE_UP_TO(crate, origin->form, STORED_AS_TIMESTAMP) &&
        CRATE_NUMBER(crate, origin->fixed_bytes));
    TRY(CRATE_NUMBER(crate, origin->second_digits) && crate_bool(crate, &origin->is_utc));
    TRY(crate_text_or_null(crate, &origin->arrow_schema) &&
        CRATE_NUMBER(crate, origin->arrow_field));
    TRY(crate_bool(crate, &has_children));
    if (!has_children) return true;
    TRY(CRATE_ALLOCATE(crate, origin->children, type.child_count));
    for (uint32_t i = 0; i < type.child_count; i++)
        TRY(carry_origin(crate, type.children[i].type, (Origin *)&origin->children[i]));
    return true;
}

static bool carry_origins(Crate *crate, WriteRequest *request) {
    bool has_origins = request->origins != NULL;
    TRY(crate_bool(crate, &has_origins));
    if (!has_origins) return true;
    TRY(CRATE_ALLOCATE(crate, request->origins, request->column_count));
    for (uint32_t i = 0; i < request->column_count; i++) {
        bool has_origin = request->origins[i] != NULL;
        TRY(crate_bool(crate, &has_origin));
        if (!has_origin) continue;
        TRY(CRATE_ALLOCATE(crate, request->origins[i], 1));
        TRY(carry_origin(crate, request->columns[i].type, (Origin *)request->origins[i]));
    }
    return true;
}

static bool carry_folder(Crate *crate, FolderDestination *folder) {
    WriteRequest *request = &folder->request;
    TRY(crate_text(crate, &folder->address) && crate_text(crate, &request->path));
    TRY(CRATE_NUMBER(crate, request->column_count));
    TRY(CRATE_ITEMS(crate, request->columns, request->column_count, crate_field_item));
    TRY(carry_origins(crate, request) && CRATE_ALLOCATE(crate, request->options, 1));
    return CRATE_LIST(crate, request->options->list, carry_option) &&
           CRATE_UP_TO(crate, folder->partitioning.mode, FOLDER_ADD_FILES) &&
           CRATE_LIST(crate, folder->partitioning.columns, crate_text_item);
}

static bool carry_table(Crate *crate, TableDestination *table) {
    Writer *writer = &table->writer;
    TRY(crate_text(crate, &table->name) && crate_text(crate, &table->place.root) &&
        crate_text(crate, &table->place.folder));
    TRY(crate_definition(crate, &table->definition) && CRATE_NUMBER(crate, table->file_bytes));
    return CRATE_SIGNED(crate, writer->id) && CRATE_SIGNED(crate, writer->start) &&
           CRATE_NUMBER(crate, writer->errand) && crate_bool(crate, &table->syncs);
}

bool crate_destination(Crate *crate, Destination *destination) {
    TRY(CRATE_BELOW(crate, destination->kind, DESTINATION_TARGET));
    if (destination->kind == DESTINATION_FOLDER) return carry_folder(crate, &destination->folder);
    return destination->kind != DESTINATION_TABLE || carry_table(crate, &destination->table);
}

// ---- Reports

static bool carry_handed_file(Crate *crate, void *item) {
    HandedFile *file = item;
    UploadTicket *ticket = &file->ticket;
    TRY(crate_text(crate, &file->relative_path));
    TRY(crate_text_or_null(crate, &file->staged_path));
    if (file->staged_path) return CRATE_NUMBER(crate, file->bytes);
    return crate_text(crate, &ticket->id) && crate_text(crate, &ticket->mark) &&
           crate_text(crate, &ticket->manifest);
}

bool crate_task_report(Crate *crate, TaskReport *report) {
    return CRATE_RAW(crate, report->totals) && CRATE_NUMBER(crate, report->sent_bytes) &&
           CRATE_NUMBER(crate, report->elapsed_ns) && CRATE_NUMBER(crate, report->result_rows) &&
           CRATE_LIST(crate, report->data_files, crate_data_file_item) &&
           CRATE_LIST(crate, report->handed_files, carry_handed_file);
}
