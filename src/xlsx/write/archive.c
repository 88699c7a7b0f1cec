// Follows PKWARE's APPNOTE.TXT, section 4.3. An entry's sizes come after its data.
#include "xlsx/write/archive.h"

#include <zlib.h>

#include "base/array.h"

enum {
    LOCAL_HEADER = 0x04034b50,
    DATA_DESCRIPTOR = 0x08074b50,
    DIRECTORY_HEADER = 0x02014b50,
    DIRECTORY_END = 0x06054b50,
};
enum { VERSION_WITH_DEFLATE = 20, SIZES_FOLLOW_DATA = 8, FIRST_DAY_OF_1980 = 0x21 };
enum { DEFLATED_BYTES = 64 * KIB, MEMORY_LEVEL = 8 };

typedef struct Entry {
    const char *name;
    uint64_t offset, bytes, stored_bytes;
    uint32_t checksum;
} Entry;

struct Archive {
    Output *output;
    Arena *arena;
    ARRAY(Entry) entries;
    Buffer record; // Yet to be written.
    z_stream stream;
    Error memory_error;
    uint8_t deflated[DEFLATED_BYTES];
};

// ---- Records

static void put(Archive *archive, uint64_t number, unsigned bytes) {
    for (unsigned i = 0; i < bytes; i++)
        buffer_append_char(&archive->record, (char)(number >> (8 * i)));
}

static void put_sizes(Archive *archive, const Entry *entry) {
    put(archive, entry->checksum, 4);
    put(archive, entry->stored_bytes, 4);
    put(archive, entry->bytes, 4);
}

// What an entry's two headers have in common.
static void put_description(Archive *archive, const Entry *entry) {
    put(archive, VERSION_WITH_DEFLATE, 2);
    put(archive, SIZES_FOLLOW_DATA, 2);
    put(archive, Z_DEFLATED, 2);
    put(archive, 0, 2); // The time of day.
    put(archive, FIRST_DAY_OF_1980, 2);
    put_sizes(archive, entry);
    put(archive, strlen(entry->name), 2);
    put(archive, 0, 2); // No extra field.
}

static bool write_record(Archive *archive, Error *err) {
    Buffer *record = &archive->record;
    TRY(buffer_check(record, err) &&
        output_write(archive->output, record->data, record->length, err));
    record->length = 0;
    return true;
}

// ---- Entries

static void *allocate(void *context, unsigned count, unsigned bytes) {
    Archive *archive = context;
    return arena_array(archive->arena, count, bytes, &archive->memory_error);
}

static void leave_to_arena(void *context, void *memory) {
    UNUSED(context), UNUSED(memory);
}

bool archive_begin(Output *output, Arena *arena, Archive **out, Error *err) {
    Archive *archive = *out = arena_alloc(arena, sizeof *archive, err);
    TRY(archive);
    archive->output = output;
    archive->arena = arena;
    archive->record = buffer_new(arena);
    archive->stream = (z_stream){.zalloc = allocate, .zfree = leave_to_arena, .opaque = archive};
    if (deflateInit2(&archive->stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) == Z_OK)
        return true;
    *err = archive->memory_error;
    return false;
}

static Entry *last_entry(const Archive *archive) {
    return &archive->entries.items[archive->entries.count - 1];
}

static bool drain(Archive *archive, int flush, Error *err) {
    z_stream *stream = &archive->stream;
    do {
        stream->next_out = archive->deflated;
        stream->avail_out = DEFLATED_BYTES;
        (void)deflate(stream, flush); // It has its memory, and so cannot fail.
        size_t bytes = DEFLATED_BYTES - stream->avail_out;
        last_entry(archive)->stored_bytes += bytes;
        TRY(bytes == 0 || output_write(archive->output, archive->deflated, bytes, err));
    } while (stream->avail_out == 0);
    return true;
}

static bool end_entry(Archive *archive, Error *err) {
    if (archive->entries.count == 0) return true;
    TRY(drain(archive, Z_FINISH, err));
    deflateReset(&archive->stream);
    put(archive, DATA_DESCRIPTOR, 4);
    put_sizes(archive, last_entry(archive));
    return write_record(archive, err);
}

bool archive_add_entry(Archive *archive, const char *name, Error *err) {
    TRY(end_entry(archive, err));
    Entry entry = {.name = name, .offset = output_size(archive->output)};
    put(archive, LOCAL_HEADER, 4);
    put_description(archive, &entry);
    buffer_append_text(&archive->record, name);
    return ARRAY_PUSH(archive->arena, &archive->entries, entry, err) && write_record(archive, err);
}

bool archive_write(Archive *archive, Buffer *text, Error *err) {
    TRY(buffer_text(text, err));
    Entry *entry = last_entry(archive);
    entry->bytes += text->length;
    if (entry->bytes >= UINT32_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "a sheet can take at most 4 GiB");
    entry->checksum = (uint32_t)crc32_z(entry->checksum, (uint8_t *)text->data, text->length);
    archive->stream.next_in = (uint8_t *)text->data;
    archive->stream.avail_in = (unsigned)text->length;
    text->length = 0;
    return drain(archive, Z_NO_FLUSH, err);
}

bool archive_end(Archive *archive, Error *err) {
    TRY(end_entry(archive, err));
    for (uint32_t i = 0; i < archive->entries.count; i++) {
        const Entry *entry = &archive->entries.items[i];
        put(archive, DIRECTORY_HEADER, 4);
        put(archive, VERSION_WITH_DEFLATE, 2);
        put_description(archive, entry);
        put(archive, 0, 6); // No comment, the first disk, and no attributes of either kind.
        put(archive, 0, 4);
        put(archive, entry->offset, 4);
        buffer_append_text(&archive->record, entry->name);
    }
    size_t directory_bytes = archive->record.length;
    put(archive, DIRECTORY_END, 4);
    put(archive, 0, 4); // The numbers of this disk and the directory's.
    put(archive, archive->entries.count, 2);
    put(archive, archive->entries.count, 2);
    put(archive, directory_bytes, 4);
    put(archive, output_size(archive->output), 4);
    put(archive, 0, 2); // No comment.
    return write_record(archive, err);
}
