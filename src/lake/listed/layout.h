// What the files of this folder share. A listed table's columns are the listing's, the hidden ones,
// and then the structs' fields that are offered as columns of their own.
#pragma once

#include "lake/listed/listing.h"
#include "table/files/file_set.h"

typedef struct ColumnPlace {
    const ListedColumn *column; // NULL for a hidden one.
    uint32_t parent, field;     // Of a field: its struct's position, and its place in that.
} ColumnPlace;

typedef struct Layout {
    const Listing *listing;
    ARRAY(TableColumn) shown;
    ARRAY(ColumnPlace) places; // One for each of those.

    // Of a deferred share: the columns whose statistics are sent with it. The reader's listing has
    // none of its own, so its layout holds them, file after file.
    ColumnList sent_positions;
    const ChunkStats *sent_stats;
} Layout;

typedef struct ChosenFile {
    const ListedFile *listed;
    uint32_t number; // Its place among those that were listed.
} ChosenFile;

typedef ARRAY(ChosenFile) ChosenFiles;

static inline uint32_t layout_first_field(const Layout *layout) {
    return layout->listing->column_count + LAKE_HIDDEN_COLUMNS;
}

// What a table of opened files was made from, as its FileSet.recipe, or what a deferred one has.
typedef struct ListedChoice {
    const Layout *layout;
    ChosenFiles files;
} ListedChoice;

// `travel`, or NULL if the listing cannot be sent.
static inline const struct TableTravel *layout_travel(const Layout *layout,
                                                      const struct TableTravel *travel) {
    return layout->listing->ops->carry && !layout->listing->is_guarded ? travel : NULL;
}

// ---- table.c

const Layout *listed_table_layout(const Table *table);

// ---- layout.c

MUST_USE bool layout_init(Layout *layout, const Listing *listing, Arena *arena, Error *err);

// NULL if the file has none for that column.
const Value *listed_file_constant(const ListedFile *file, uint32_t column);

// What the listing says about a column of a file.
void layout_file_stats(const Layout *layout, const ListedFile *file, uint32_t position,
                       Arena *scratch, ChunkStats *out);

// Without the deleted ones. A guess where the listing does not say.
uint64_t listed_file_live_rows(const ListedFile *file);

// ---- pruning.c

// Gives the files that may have a row that passes the request's filters. They are among `files`,
// or if that is NULL, among all.
MUST_USE bool layout_choose_files(const Layout *layout, const ChosenFiles *files,
                                  const ScanRequest *request, Workers workers, Arena *arena,
                                  ChosenFiles *out, Error *err);

// ---- matching.c

// Sets the positions and readings of a file that has been opened.
MUST_USE bool layout_match_columns(const Layout *layout, const ListedFile *listed, TableFile *file,
                                   Arena *scratch, Arena *arena, Error *err);

// ---- opening.c

// Reads the files' footers and finds their deleted rows. The result is a columnar table.
MUST_USE bool layout_open_files(const Layout *layout, ChosenFiles files, const char *label,
                                Workers workers, Arena *arena, Table **out, Error *err);

// The same for files that have been found.
MUST_USE bool layout_open_found(const Layout *layout, ChosenFiles files, File *const *found,
                                const char *label, Workers workers, Arena *arena,
                                const FileSet **out, Error *err);

// ---- deferred.c

ListedChoice deferred_table_choice(const Table *table);

// A table whose files are opened by the tasks that scan them.
MUST_USE bool layout_defer_files(const Layout *layout, ChosenFiles files, const char *label,
                                 Arena *arena, Table **out, Error *err);

// ---- deferred_scan.c. As in TableOps, for the files that the request leaves of `files`.

MUST_USE bool deferred_begin_scan(const Layout *layout, const ChosenFiles *files,
                                  const ScanRequest *request, Arena *arena, void **out,
                                  uint64_t *morsel_count, Error *err);
MUST_USE bool deferred_open_cursor(void *context, Arena *arena, void **out, Error *err);
MUST_USE bool deferred_seek(void *context, uint64_t morsel, Error *err);
MUST_USE bool deferred_next(void *context, Arena *scratch, Batch *out, bool *ended, Error *err);
void deferred_describe_scan(const void *context, Facts *out);
