#include "parquet/inspect/listing.h"

#include "base/utf8.h"
#include "parquet/fetch.h"
#include "vector/text/text_format.h"

// ---- Cells

void row_add_integer(ListedRow *row, int64_t number, bool is_present) {
    if (is_present) *row->next = value_integer(row->next->type, number);
    row->next++;
}

void row_add_text(ListedRow *row, const char *text) {
    if (text) *row->next = value_string(row->next->type, text, strlen(text));
    row->next++;
}

void row_add_buffer(ListedRow *row, const Buffer *text, bool is_present) {
    row->failed |= !buffer_check(text, row->err);
    if (is_present) *row->next = value_string(row->next->type, text->data, text->length);
    row->next++;
}

void row_add_bytes(ListedRow *row, Bytes bytes) {
    const char *text = (const char *)bytes.at;
    size_t length = MIN(bytes_left(bytes), STRING_MAX_BYTES / 4);
    if (text && row->next->type.id == TYPE_TEXT &&
        (!utf8_is_valid(text, length) || memchr(text, '\0', length))) {
        Buffer escaped = buffer_new(row->arena);
        String string = string_make(text, length);
        text_format(type_of(TYPE_BYTEA), &string, NULL, &escaped);
        row_add_buffer(row, &escaped, true);
        return;
    }
    if (text) *row->next = value_string(row->next->type, text, length);
    row->next++;
}

void row_add_foreign_text(ListedRow *row, const char *text) {
    row_add_bytes(row, (Bytes){(uint8_t *)text, (uint8_t *)text + strlen(text)});
}

void row_add_name(ListedRow *row, int32_t number, const char *const *names, size_t name_count) {
    if (number < 0 || (size_t)number < name_count) {
        row_add_text(row, number < 0 ? NULL : names[number]);
        return;
    }
    Buffer text = buffer_new(row->arena);
    buffer_format(&text, "%d", number);
    row_add_buffer(row, &text, true);
}

void row_add_physical_type(ListedRow *row, int32_t physical) {
    static const char *const names[PHYSICAL_COUNT] = {
        "BOOLEAN", "INT32",  "INT64",      "INT96",
        "FLOAT",   "DOUBLE", "BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"};
    row_add_name(row, physical, names, COUNT_OF(names));
}

// ---- The file

// An element that stands for several columns, as a bare repeated field does, gets the outermost.
static void index_columns(const ParquetColumn *columns, uint32_t count, InspectedFile *file) {
    for (const ParquetColumn *column = columns; column < columns + count; column++) {
        if (column->children) index_columns(column->children, column->child_count, file);
        if (column->unsupported) continue;
        file->columns[column->element] = column;
        if (column->shape == SHAPE_LEAF) file->leaves[column->leaf] = column;
    }
}

static bool name_leaves(InspectedFile *file, Arena *arena, Error *err) {
    const SchemaElement *root = file->elements;
    // Each element's is set to its parent's path before it is reached.
    const char **paths = (const char **)arena_array(arena, root->size, sizeof(void *), err);
    TRY(paths);
    uint32_t leaf = 0;
    for (uint32_t i = 0; i < root->size; i++) {
        const SchemaElement *element = &root[i];
        const char *path = NULL;
        if (i > 0)
            TRY(path = arena_format(arena, err, "%s%s%.*s", paths[i] ? paths[i] : "",
                                    paths[i] ? ", " : "", (int)bytes_left(element->name),
                                    (const char *)element->name.at));
        if (i > 0 && element_is_leaf(element)) file->leaf_paths[leaf++] = path;
        for (const SchemaElement *child = element_first_child(element);
             child < element_next_sibling(element); child = element_next_sibling(child))
            paths[child - root] = path;
    }
    return true;
}

static bool inspect_schema(InspectedFile *file, Arena *arena, Error *err) {
    const ParquetSchema *schema = &file->footer->schema;
    Thrift thrift = {.bytes = schema->elements};
    TRY(elements_read(&thrift, THRIFT_LIST, arena, &file->elements, err));
    size_t element_count = file->elements->size;
    file->columns = (const ParquetColumn **)arena_array(arena, element_count, sizeof(void *), err);
    file->leaves =
        (const ParquetColumn **)arena_array(arena, schema->leaf_count, sizeof(void *), err);
    file->leaf_paths = (const char **)arena_array(arena, schema->leaf_count, sizeof(void *), err);
    TRY(file->columns && file->leaves && file->leaf_paths);
    index_columns(schema->columns, schema->column_count, file);
    return name_leaves(file, arena, err);
}

// ---- Rows

typedef struct Source {
    RowwiseSource rowwise;
    const Listing *listing;
    InspectedFile file; // Its schema is inspected only by a reader.
} Source;

typedef struct Reader {
    const Listing *listing;
    InspectedFile file;
    const uint32_t *positions;
    uint32_t count;
    uint64_t next_row;
} Reader;

static bool open_part(const void *context, uint32_t part, const uint32_t *positions, uint32_t count,
                      Arena *arena, void **out, Error *err) {
    UNUSED(part);
    const Source *source = context;
    Reader *reader = arena_alloc(arena, sizeof *reader, err);
    TRY(*out = reader);
    *reader = (Reader){source->listing, source->file, positions, count};
    return inspect_schema(&reader->file, arena, err);
}

static bool list_row(Reader *reader, Value *cells, Arena *scratch, Error *err) {
    const Listing *listing = reader->listing;
    for (uint32_t i = 0; i < listing->column_count; i++)
        cells[i] = value_null(listing->columns[i].type);
    ListedRow row = {.next = cells, .arena = scratch, .err = err};
    row_add_foreign_text(&row, file_path(reader->file.file));
    listing->fill(&reader->file, reader->next_row++, &row);
    assert(row.next == cells + listing->column_count);
    return !row.failed;
}

static bool read_rows(void *context, uint32_t max_rows, Arena *scratch, Batch *out, Error *err) {
    Reader *reader = context;
    const Listing *listing = reader->listing;
    uint32_t rows = (uint32_t)MIN(max_rows, listing->row_count(&reader->file) - reader->next_row);
    Value *cells = arena_array(scratch, listing->column_count, sizeof *cells, err);
    TRY(cells && batch_alloc(reader->count, rows, scratch, out, err));
    for (uint32_t i = 0; i < reader->count; i++) {
        Type type = listing->columns[reader->positions[i]].type;
        TRY(vector_alloc(type, rows, scratch, &out->columns[i], err));
        TRY(vector_add_validity(&out->columns[i], scratch, err));
    }
    for (uint32_t row = 0; row < rows; row++) {
        TRY(list_row(reader, cells, scratch, err));
        for (uint32_t i = 0; i < reader->count; i++) {
            const Value *cell = &cells[reader->positions[i]];
            size_t width = type_width(cell->type);
            memcpy((char *)out->columns[i].values + row * width, &cell->as, width);
            bitmap_put(out->columns[i].validity, row, !cell->is_null);
        }
    }
    return true;
}

bool listing_open(const Listing *listing, const ReadRequest *request, Arena *arena, FileSource *out,
                  Error *err) {
    static const RowwiseOps ops = {.open_part = open_part, .read = read_rows};
    TRY(options_check_used(request->options, listing->reader->function));
    FetchedFooter *footers;
    TRY(footers_fetch(request, (SchemaOptions){0}, arena, &footers, err));
    Source *sources = arena_array(arena, request->file_count, sizeof *sources, err);
    TRY(sources);
    for (uint32_t i = 0; i < request->file_count; i++) {
        if (footers[i].failure) {
            *err = *footers[i].failure;
            return false;
        }
        uint64_t guess = (uint64_t)footers[i].footer->schema.leaf_count + 1;
        sources[i] = (Source){
            .rowwise = {.ops = &ops, .source = &sources[i], .part_count = 1, .row_count = guess},
            .listing = listing,
            .file = {.file = request->files[i], .footer = footers[i].footer}};
        out[i] = (FileSource){.columns = listing->columns,
                              .column_count = listing->column_count,
                              .rowwise = &sources[i].rowwise};
    }
    return true;
}
