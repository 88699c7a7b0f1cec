// GetInfo. Its result has a union, which SQL lacks, so its one batch is built by hand.
#include <errno.h>
#include <stdlib.h>

#include "adbc/driver.h"
#include "library/parcel.h"
#include "library/schema.h"

// The members of the union that tarn has values for.
typedef enum Member { MEMBER_TEXT, MEMBER_BOOL, MEMBER_INT64 } Member;

// `index` is a place among that member's values. Within a member it must rise.
static const struct Fact {
    uint32_t code;
    Member member;
    int32_t index;
} facts[] = {
    {0, MEMBER_TEXT, 0},    // The vendor's name.
    {1, MEMBER_TEXT, 1},    // Its version.
    {3, MEMBER_BOOL, 0},    // It takes SQL.
    {4, MEMBER_BOOL, 1},    // It takes no Substrait.
    {100, MEMBER_TEXT, 2},  // The driver's name.
    {101, MEMBER_TEXT, 3},  // Its version.
    {103, MEMBER_INT64, 0}, // ADBC's.
};

enum { NAME_BYTES = sizeof "tarn" - 1, PAIR_BYTES = sizeof "tarn" TARN_VERSION - 1 };
static const char text_values[] = "tarn" TARN_VERSION "tarn" TARN_VERSION;
static const int32_t text_offsets[] = {0, NAME_BYTES, PAIR_BYTES, PAIR_BYTES + NAME_BYTES,
                                       2 * PAIR_BYTES};
static const uint64_t true_and_false = 1;
static const int64_t int64_values[] = {ADBC_VERSION_1_1};

// ---- The schema

#define CHILDREN(array) .children = (array), .child_count = COUNT_OF(array)
#define INT32_TYPE .kind = ARROW_INT, .width = 4, .is_signed = true

static ArrowField text_item[] = {{"item", ARROW_UTF8, .is_nullable = true}};
static ArrowField int32_item[] = {{"item", INT32_TYPE, .is_nullable = true}};
static ArrowField map_entry[] = {{"key", INT32_TYPE},
                                 {"value", ARROW_LIST, .is_nullable = true, CHILDREN(int32_item)}};
static ArrowField map_entries[] = {{"entries", ARROW_STRUCT, CHILDREN(map_entry)}};
static ArrowField members[] = {
    {"string_value", ARROW_UTF8, .is_nullable = true},
    {"bool_value", ARROW_BOOL, .is_nullable = true},
    {"int64_value", ARROW_INT, 8, .is_signed = true, .is_nullable = true},
    {"int32_bitmask", INT32_TYPE, .is_nullable = true},
    {"string_list", ARROW_LIST, .is_nullable = true, CHILDREN(text_item)},
    {"int32_to_int32_list_map", ARROW_MAP, .is_nullable = true, CHILDREN(map_entries)},
};
static ArrowField columns[] = {{"info_name", ARROW_INT, 4},
                               {"info_value", ARROW_UNION, .is_nullable = true, CHILDREN(members)}};
static const ArrowField row = {"", ARROW_STRUCT, CHILDREN(columns)};

// ---- The batch

#define BATCH_BYTES (8 * KIB)

static void make_empty(const ArrowField *field, Parcel *parcel, ArrowArray *out) {
    static const int64_t zero;
    ArrowLayout layout = arrow_layout(field);
    int64_t buffer_count = layout == LAYOUT_STRUCT ? 1 : 2 + (layout == LAYOUT_BYTES);
    parcel_array(parcel, 0, buffer_count, field->child_count, out);
    for (int64_t i = 1; i < buffer_count; i++)
        out->buffers[i] = &zero;
    for (uint32_t i = 0; i < field->child_count; i++)
        make_empty(&field->children[i], parcel, out->children[i]);
}

static void fill_members(ArrowArray *const *arrays) {
    arrays[MEMBER_TEXT]->length = COUNT_OF(text_offsets) - 1;
    arrays[MEMBER_TEXT]->buffers[1] = text_offsets;
    arrays[MEMBER_TEXT]->buffers[2] = text_values;
    arrays[MEMBER_BOOL]->length = 2;
    arrays[MEMBER_BOOL]->buffers[1] = &true_and_false;
    arrays[MEMBER_INT64]->length = COUNT_OF(int64_values);
    arrays[MEMBER_INT64]->buffers[1] = int64_values;
}

static bool is_wanted(uint32_t code, const uint32_t *codes, size_t code_count) {
    for (size_t i = 0; codes && i < code_count; i++)
        if (codes[i] == code) return true;
    return !codes;
}

static void make_batch(const uint32_t *codes, size_t code_count, Parcel *parcel, ArrowArray *out) {
    make_empty(&row, parcel, out);
    ArrowArray *names = out->children[0], *values = out->children[1];
    uint32_t *found = parcel_take(parcel, COUNT_OF(facts) * sizeof *found);
    int8_t *kinds = parcel_take(parcel, COUNT_OF(facts) * sizeof *kinds);
    int32_t *indexes = parcel_take(parcel, COUNT_OF(facts) * sizeof *indexes);
    int64_t count = 0;
    for (const struct Fact *fact = facts; fact < facts + COUNT_OF(facts); fact++) {
        if (!is_wanted(fact->code, codes, code_count)) continue;
        found[count] = fact->code;
        kinds[count] = (int8_t)fact->member;
        indexes[count++] = fact->index;
    }
    out->length = names->length = values->length = count;
    names->buffers[1] = found;
    values->buffers[0] = kinds;
    values->buffers[1] = indexes;
    fill_members(values->children);
}

// ---- The stream, whose private data is the batch

static int get_schema(ArrowArrayStream *stream, ArrowSchema *out) {
    Error ignored;
    if (!stream->release) return EINVAL;
    return schema_export(&row, out, &ignored) ? 0 : ENOMEM;
}

static int get_next(ArrowArrayStream *stream, ArrowArray *out) {
    if (!stream->release) return EINVAL;
    ArrowArray *batch = stream->private_data;
    *out = *batch;
    batch->release = NULL;
    return 0;
}

static const char *get_last_error(ArrowArrayStream *stream) {
    UNUSED(stream);
    return NULL;
}

static void release(ArrowArrayStream *stream) {
    ArrowArray *batch = stream->private_data;
    if (batch->release) batch->release(batch);
    free(batch);
    stream->release = NULL;
}

static bool make_stream(const uint32_t *codes, size_t code_count, ArrowArrayStream *out,
                        Error *err) {
    Parcel *parcel;
    TRY(parcel_new(BATCH_BYTES, &parcel, err));
    ArrowArray *batch = malloc(sizeof *batch);
    if (batch) {
        make_batch(codes, code_count, parcel, batch);
        *out = (ArrowArrayStream){get_schema, get_next, get_last_error, release, batch};
    }
    parcel_release(parcel);
    return batch || fail_out_of_memory(err);
}

AdbcStatus adbc_get_info(AdbcObject *connection, const uint32_t *codes, size_t code_count,
                         ArrowArrayStream *out, AdbcError *error) {
    if (!adbc_session_id(connection)) return adbc_fail_not_open(error, "connection");
    if (!out) return adbc_fail_missing(error, "stream to fill in");
    Error err = {0};
    return adbc_report(make_stream(codes, code_count, out, &err), &err, error);
}
