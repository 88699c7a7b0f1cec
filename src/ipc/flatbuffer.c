// A table begins with the distance back to its vtable. That holds its own size, the table's size,
// and each field's place in the table or 0, all in 16 bits. A link is a distance forwards.
#include "ipc/flatbuffer.h"

enum { VTABLE_HEADER_ENTRIES = 2 };

// ---- Reading

static bool holds(FlatBuffer *buffer, size_t at, size_t bytes) {
    bool is_inside = at <= buffer->size && bytes <= buffer->size - at;
    buffer->is_damaged |= !is_inside;
    return is_inside;
}

static uint64_t load(FlatBuffer *buffer, size_t at, size_t bytes) {
    uint64_t value = 0;
    if (holds(buffer, at, bytes)) memcpy(&value, buffer->bytes + at, bytes);
    return value;
}

static size_t follow(FlatBuffer *buffer, size_t link) {
    size_t target = link + load(buffer, link, FLAT_LINK_BYTES);
    return holds(buffer, target, sizeof(uint32_t)) ? target : 0;
}

// 0 if the field is absent.
static size_t find_field(FlatTable table, unsigned field) {
    if (table.at == 0) return 0;
    size_t vtable = table.at - (size_t)(int32_t)load(table.buffer, table.at, sizeof(int32_t));
    size_t entry = (VTABLE_HEADER_ENTRIES + field) * sizeof(uint16_t);
    if (entry + sizeof(uint16_t) > load(table.buffer, vtable, sizeof(uint16_t))) return 0;
    size_t offset = load(table.buffer, vtable + entry, sizeof(uint16_t));
    return offset ? table.at + offset : 0;
}

FlatTable flat_root(FlatBuffer *buffer) {
    return (FlatTable){buffer, follow(buffer, 0)};
}

int64_t flat_integer(FlatTable table, unsigned field, size_t bytes, int64_t if_absent) {
    size_t at = find_field(table, field);
    size_t unused_bits = 64 - 8 * bytes;
    return at ? (int64_t)(load(table.buffer, at, bytes) << unused_bits) >> unused_bits : if_absent;
}

FlatTable flat_table(FlatTable table, unsigned field) {
    size_t link = find_field(table, field);
    return (FlatTable){table.buffer, link ? follow(table.buffer, link) : 0};
}

FlatVector flat_vector(FlatTable table, unsigned field, size_t item_bytes) {
    FlatVector vector = {.buffer = table.buffer};
    size_t at = flat_table(table, field).at;
    if (at == 0) return vector;
    size_t count = load(table.buffer, at, sizeof(uint32_t));
    vector.at = at + sizeof(uint32_t);
    if (holds(table.buffer, vector.at, count * item_bytes)) vector.count = (uint32_t)count;
    return vector;
}

FlatTable flat_table_at(FlatVector tables, uint32_t index) {
    return (FlatTable){tables.buffer,
                       follow(tables.buffer, tables.at + (size_t)index * FLAT_LINK_BYTES)};
}

// ---- Writing

static void put_zeros(Buffer *out, size_t bytes) {
    char *room = buffer_room(out, bytes);
    if (!room) return;
    memset(room, 0, bytes);
    out->length += bytes;
}

static void put_number(Buffer *out, uint64_t number, size_t bytes) {
    buffer_append(out, &number, bytes);
}

static void link_here(Buffer *out, size_t link) {
    uint32_t distance = (uint32_t)(out->length - link);
    if (!out->failed) memcpy(out->data + link, &distance, sizeof distance);
}

void flat_align(Buffer *out) {
    put_zeros(out, -out->length % sizeof(int64_t));
}

size_t flat_begin(Buffer *out) {
    put_zeros(out, FLAT_LINK_BYTES);
    return 0;
}

size_t flat_put_table(Buffer *out, size_t link, const int64_t *values, unsigned count,
                      unsigned absent) {
    flat_align(out);
    size_t vtable = out->length;
    put_number(out, (VTABLE_HEADER_ENTRIES + count) * sizeof(uint16_t), sizeof(uint16_t));
    put_number(out, flat_field_link(0, count), sizeof(uint16_t));
    for (unsigned i = 0; i < count; i++)
        put_number(out, absent >> i & 1 ? 0 : flat_field_link(0, i), sizeof(uint16_t));
    flat_align(out);
    size_t table = out->length;
    link_here(out, link);
    put_number(out, table - vtable, sizeof(int64_t));
    buffer_append(out, values, count * sizeof *values);
    return table;
}

size_t flat_put_vector(Buffer *out, size_t link, const void *items, size_t count,
                       size_t item_bytes) {
    flat_align(out);
    put_zeros(out, sizeof(uint32_t)); // So that the items, after the count, are aligned.
    link_here(out, link);
    put_number(out, count, sizeof(uint32_t));
    size_t first = out->length;
    if (items)
        buffer_append(out, items, count * item_bytes);
    else
        put_zeros(out, count * item_bytes);
    return first;
}

void flat_put_string(Buffer *out, size_t link, const char *text) {
    flat_put_vector(out, link, text, strlen(text), 1);
    put_zeros(out, 1);
}
