// Turns Arrow arrays into vectors, trusting no offset, code or view in them.
#include "base/utf8.h"
#include "vector/arrow/arrow.h"
#include "vector/json/json.h"
#include "vector/packed.h"

// The values that are being converted. `out` has its type, count and validity.
typedef struct Import {
    const ArrowField *field;
    const ArrowArray *array;
    int64_t start; // In the buffers, so it includes the array's offset.
    uint32_t count;
    const Vector *dictionaries;
    Arena *arena;
    Vector *out;
    Error *err;
} Import;

static bool damaged(const Import *import, const char *what) {
    return FAIL(import->err, SQLSTATE_DATA_CORRUPTED, "%s", what);
}

static bool alloc_values(const Import *import) {
    Vector *out = import->out;
    out->values = arena_buffer(import->arena, import->count, type_width(out->type), import->err);
    return out->values != NULL;
}

static bool is_valid(const Import *import, uint32_t index) {
    return validity_get(import->out->validity, index);
}

// From one of the array's buffers of offsets or sizes.
static inline int64_t load_offset(const Import *import, int buffer, int64_t index) {
    const void *offsets = import->array->buffers[buffer];
    return import->field->width == sizeof(int32_t) ? ((const int32_t *)offsets)[index]
                                                   : ((const int64_t *)offsets)[index];
}

static bool import_validity(const Import *import) {
    const ArrowArray *array = import->array;
    if (array->n_buffers == 0 || !array->buffers[0] || array->null_count == 0) return true;
    Vector *out = import->out;
    TRY(vector_add_validity(out, import->arena, import->err));
    // The bitmap may end within a word.
    size_t shift = (size_t)import->start % 8, bytes = divide_up(shift + import->count, 8);
    uint64_t *words = arena_array(import->arena, divide_up(bytes, 8), sizeof *words, import->err);
    TRY(words);
    memcpy(words, (const char *)array->buffers[0] + import->start / 8, bytes);
    bitmap_copy(words, shift, import->count, out->validity);
    if (bitmap_count(out->validity, import->count) == import->count) out->validity = NULL;
    return true;
}

// ---- Flat values

static bool import_nulls(const Import *import) {
    Vector *out = import->out;
    TRY(alloc_values(import) && vector_add_validity(out, import->arena, import->err));
    memset(out->values, 0, import->count * type_width(out->type));
    memset(out->validity, 0, bitmap_words(import->count) * sizeof(uint64_t));
    return true;
}

static bool import_bits(const Import *import) {
    TRY(alloc_values(import));
    uint8_t *values = import->out->values;
    for (uint32_t i = 0; i < import->count; i++)
        values[i] = packed_bit(import->array->buffers[1], (size_t)import->start + i);
    return true;
}

static bool check_text(const Import *import, bool is_known_utf8) {
    TypeId id = import->out->type.id;
    const String *strings = import->out->values;
    if (id == TYPE_BYTEA || (id == TYPE_TEXT && is_known_utf8)) return true;
    for (uint32_t i = 0; i < import->count; i++) {
        if (!is_valid(import, i)) continue;
        const char *text = string_text(&strings[i]);
        if (!utf8_is_valid(text, strings[i].length))
            return FAIL(import->err, SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                        "text is not valid UTF-8");
        if (id == TYPE_JSON) TRY(json_validate(text, strings[i].length, import->err));
    }
    return true;
}

// As string_make, without a branch on the length. It reads 12 bytes whatever that is.
static inline String string_from_slack(const char *text, uint32_t length) {
    uint64_t prefix_mask = ((uint64_t)1 << 8 * MIN(length, 4)) - 1;
    uint32_t rest_bytes = MIN(length - MIN(length, 4), 8);
    uint64_t rest = load_u64(text + 4) & (uint64_t)(((UInt128)1 << 8 * rest_bytes) - 1);
    return (String){.words = {length | (load_u32(text) & prefix_mask) << 32,
                              length > STRING_INLINE_BYTES ? (uintptr_t)text : rest}};
}

// All the bytes are checked in one run. Each value is then valid unless it starts mid-character.
static bool import_bytes(const Import *import) {
    TRY(alloc_values(import));
    String *strings = import->out->values;
    const char *bytes = import->array->buffers[2];
    int64_t limit = load_offset(import, 1, import->array->offset + import->array->length);
    int64_t first = load_offset(import, 1, import->start), from = first;
    bool splits_character = false;
    for (uint32_t i = 0; i < import->count; i++) {
        int64_t to = load_offset(import, 1, import->start + i + 1);
        if (from < 0 || to < from || to > limit)
            return damaged(import, "an offset is out of bounds");
        if (UNLIKELY(to - from > (int64_t)STRING_MAX_BYTES))
            return packed_check_size((UInt128)(to - from), import->err);
        strings[i] = LIKELY(limit - from >= STRING_INLINE_BYTES)
                         ? string_from_slack(bytes + from, (uint32_t)(to - from))
                         : string_make(bytes + from, (size_t)(to - from));
        splits_character |= utf8_is_continuation(strings[i].prefix[0]);
        from = to;
    }
    bool is_text = import->out->type.id == TYPE_TEXT;
    return check_text(import, is_text && !splits_character &&
                                  utf8_is_valid(bytes + first, (size_t)(from - first)));
}

static bool import_views(const Import *import) {
    enum { FIRST_DATA_BUFFER = 2, BUFFER_AT = 8, OFFSET_AT = 12 };
    TRY(alloc_values(import));
    const ArrowArray *array = import->array;
    int64_t data_count = array->n_buffers - FIRST_DATA_BUFFER - 1;
    const int64_t *sizes = array->buffers[array->n_buffers - 1];
    const char *view = (const char *)array->buffers[1] + import->start * ARROW_VIEW_BYTES;
    String *strings = import->out->values;
    for (uint32_t i = 0; i < import->count; i++, view += ARROW_VIEW_BYTES) {
        uint32_t length = is_valid(import, i) ? load_u32(view) : 0;
        const char *text = view + sizeof length;
        if (length > STRING_INLINE_BYTES) {
            int64_t buffer = load_u32(view + BUFFER_AT), offset = load_u32(view + OFFSET_AT);
            if (buffer >= data_count || offset + length > sizes[buffer] ||
                length > STRING_MAX_BYTES)
                return damaged(import, "a view is out of bounds");
            text = (const char *)array->buffers[FIRST_DATA_BUFFER + buffer] + offset;
        }
        strings[i] = string_from_slack(text, length);
    }
    return check_text(import, false);
}

// ---- Dictionaries and runs

static bool import_codes(const Import *import) {
    const ArrowField *field = import->field;
    const Vector *dictionary = &import->dictionaries[field->dictionary];
    uint64_t mask = field->code_is_signed ? UINT64_MAX : UINT64_MAX >> (64 - 8 * field->code_width);
    uint32_t *index = arena_buffer(import->arena, import->count, sizeof *index, import->err);
    TRY(index);
    for (uint32_t i = 0; i < import->count; i++) {
        uint64_t code = (uint64_t)arrow_load_integer(import->array->buffers[1], field->code_width,
                                                     import->start + i) &
                        mask;
        if (code >= dictionary->value_count && is_valid(import, i))
            return damaged(import, "a code is not in its dictionary");
        index[i] = is_valid(import, i) ? (uint32_t)code : 0;
    }
    if (dictionary->value_count == 0) return import_nulls(import);

    Vector *out = import->out;
    const uint64_t *code_validity = out->validity;
    *out = *dictionary;
    out->encoding = ENCODING_DICTIONARY;
    out->index = index;
    if (!code_validity) return true;
    TRY(vector_flatten(out, import->count, import->arena, out, import->err));
    TRY(vector_add_validity(out, import->arena, import->err));
    for (size_t word = 0; word < bitmap_words(import->count); word++)
        out->validity[word] &= code_validity[word];
    return true;
}

// The result is flat.
static bool import_child(const Import *import, uint32_t child, int64_t first, int64_t count,
                         Vector *out) {
    const ArrowArray *array = import->array->children[child];
    if (first < 0 || count < 0 || count > array->length || first > array->length - count)
        return damaged(import, "an offset is out of bounds");
    if (count > INT32_MAX) return packed_check_size((UInt128)count, import->err);
    TRY(arrow_import(&import->field->children[child], array, first, (uint32_t)count,
                     import->dictionaries, import->arena, out, import->err));
    return vector_flatten(out, (uint32_t)count, import->arena, out, import->err);
}

static int64_t run_end(const Import *import, int64_t run) {
    const ArrowArray *ends = import->array->children[0];
    return arrow_load_integer(ends->buffers[1], import->field->children[0].width,
                              ends->offset + run);
}

static bool import_runs(const Import *import) {
    int64_t run_count = import->array->children[0]->length;
    int64_t first = 0;
    for (int64_t end = run_count; first < end;) {
        int64_t middle = first + (end - first) / 2;
        if (run_end(import, middle) <= import->start)
            first = middle + 1;
        else
            end = middle;
    }
    uint32_t *index = arena_buffer(import->arena, import->count, sizeof *index, import->err);
    TRY(index);
    int64_t run = first;
    for (uint32_t row = 0; row < import->count; run++) {
        if (run == run_count || run_end(import, run) <= import->start + row)
            return damaged(import, "the ends of runs do not rise to the last row");
        for (int64_t end = MIN(run_end(import, run) - import->start, import->count); row < end;
             row++)
            index[row] = (uint32_t)(run - first);
    }
    TRY(import_child(import, 1, first, run - first, import->out));
    return vector_select(import->out, index, import->count, import->arena, import->out,
                         import->err);
}

// ---- Nested values

static bool has_nulls(const Vector *flat) {
    return flat->validity && bitmap_count(flat->validity, flat->value_count) < flat->value_count;
}

static bool check_map_entries(const Import *import, const Vector *entries) {
    Vector keys;
    TRY(packed_structs_unpack(entries, 0, import->arena, &keys, import->err));
    return !has_nulls(&keys) || damaged(import, "a map has a NULL key");
}

static int64_t list_start(const Import *import, int64_t index) {
    if (import->field->kind != ARROW_FIXED_LIST) return load_offset(import, 1, index);
    int64_t start;
    return __builtin_mul_overflow(index, import->field->width, &start) ? -1 : start;
}

static bool import_lists(const Import *import) {
    uint32_t *offsets =
        arena_buffer(import->arena, (size_t)import->count + 1, sizeof *offsets, import->err);
    TRY(offsets && alloc_values(import));
    int64_t first = list_start(import, import->start), last = first;
    for (uint32_t i = 0; i <= import->count; i++) {
        int64_t offset = list_start(import, import->start + i);
        if (first < 0 || offset < last) return damaged(import, "an offset is out of bounds");
        offsets[i] = (uint32_t)(offset - first);
        last = offset;
    }
    Vector elements;
    TRY(import_child(import, 0, first, last - first, &elements));
    if (import->field->kind == ARROW_MAP) TRY(check_map_entries(import, &elements));
    return packed_lists_pack(&elements, offsets, import->count, import->arena, import->out->values,
                             import->err);
}

// Their elements may lie anywhere, and overlap.
static bool import_list_views(const Import *import) {
    TRY(alloc_values(import));
    String *lists = import->out->values;
    for (uint32_t i = 0; i < import->count; i++) {
        lists[i] = string_make(NULL, 0);
        if (!is_valid(import, i)) continue;
        Vector elements;
        TRY(import_child(import, 0, load_offset(import, 1, import->start + i),
                         load_offset(import, 2, import->start + i), &elements));
        uint32_t offsets[] = {0, elements.value_count};
        TRY(packed_lists_pack(&elements, offsets, 1, import->arena, &lists[i], import->err));
    }
    return true;
}

static bool import_structs(const Import *import) {
    uint32_t field_count = import->field->child_count;
    Vector *fields = arena_array(import->arena, field_count, sizeof *fields, import->err);
    TRY(fields && alloc_values(import));
    for (uint32_t i = 0; i < field_count; i++)
        TRY(import_child(import, i, import->start, import->count, &fields[i]));
    return packed_structs_pack(import->out->type, fields, import->count, import->arena,
                               import->out->values, import->err);
}

// Elsewhere an empty String is what lies under a nested NULL.
static void clear_nulls(Vector *out) {
    for (uint32_t i = 0; out->validity && i < out->value_count; i++)
        if (!bitmap_get(out->validity, i)) ((String *)out->values)[i] = string_make(NULL, 0);
}

static bool import_values(const Import *import) {
    const ArrowField *field = import->field;
    switch (arrow_layout(field)) {
    case LAYOUT_BITS: return import_bits(import);
    case LAYOUT_FIXED:
        return arrow_import_fixed(
            field, (const char *)import->array->buffers[1] + import->start * field->width,
            import->arena, import->out, import->err);
    case LAYOUT_BYTES: return import_bytes(import);
    case LAYOUT_VIEWS: return import_views(import);
    case LAYOUT_LIST:
    case LAYOUT_FIXED_LIST: return import_lists(import);
    case LAYOUT_LIST_VIEW: return import_list_views(import);
    case LAYOUT_STRUCT: return import_structs(import);
    default: return import_nulls(import);
    }
}

bool arrow_import(const ArrowField *field, const ArrowArray *array, int64_t first, uint32_t count,
                  const Vector *dictionaries, Arena *arena, Vector *out, Error *err) {
    Import import = {field, array, array->offset + first, count, dictionaries, arena, out, err};
    *out = (Vector){.type = field->type, .value_count = count};
    if (count == 0) return alloc_values(&import);
    TRY(import_validity(&import));
    if (field->code_width > 0) return import_codes(&import);
    if (field->kind == ARROW_RUN_END) return import_runs(&import);
    TRY(import_values(&import));
    if (type_storage(out->type) == STORAGE_STRING) clear_nulls(out);
    return true;
}
