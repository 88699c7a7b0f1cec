// An entry of a datastore's log, with the views and statistics in it. What is accepted must be
// written as something that reads back the same. The input follows the checksum, which is added
// here.
#include <inttypes.h>
#include <xxhash.h>

#include "catalog/log/snapshot.h"
#include "catalog/log/statistics.h"
#include "catalog/view.h"
#include "target.h"

enum { ENTRY_NUMBER = 2 };

static void read_view(const StoredObject *object, Arena *arena) {
    Error err = {0};
    View view;
    const char *written;
    if (!view_read(object->text, object->name, arena, &view, &err)) {
        require_clear_error(&err);
        return;
    }
    require_success(view_write(&view, arena, &written, &err) &&
                        view_read(written, object->name, arena, &view, &err),
                    &err);
}

static void read_statistics(const char *text) {
    LakeColumn columns[] = {{.id.id = 1}, {.id.id = 2}};
    double distinct[COUNT_OF(columns)] = {0};
    statistics_estimate(text, (LakeColumns){columns, COUNT_OF(columns)}, 100, distinct);
    for (size_t i = 0; i < COUNT_OF(distinct); i++)
        REQUIRE(distinct[i] >= 0);
}

static void require_round_trip(const LogEntry *entry, Arena *arena) {
    Error err;
    StoredBytes written, rewritten;
    LogEntry reread;
    require_success(log_entry_encode(entry, arena, &written, &err) &&
                        log_entry_decode(written, "entry", ENTRY_NUMBER, arena, &reread, &err) &&
                        log_entry_encode(&reread, arena, &rewritten, &err),
                    &err);
    REQUIRE(strcmp(written.data, rewritten.data) == 0);
}

FUZZ_TARGET(catalog) {
    Error err = {0};
    Buffer file = buffer_new(arena);
    buffer_format(&file, "{\"format\":%d,\"checksum\":\"%016" PRIx64 "\",", STORAGE_FORMAT,
                  (uint64_t)XXH64(data, bytes, 0));
    buffer_append(&file, data, bytes);
    REQUIRE(buffer_text(&file, &err));

    LogEntry entry;
    StoredObjects objects;
    if (!log_entry_decode((StoredBytes){file.data, file.length}, "entry", ENTRY_NUMBER, arena,
                          &entry, &err) ||
        !objects_apply(snapshot_initial()->objects, &entry, arena, &objects, &err)) {
        require_clear_error(&err);
        return;
    }
    require_round_trip(&entry, arena);
    for (uint32_t i = 0; i < objects.count; i++) {
        const StoredObject *object = objects.items[i];
        REQUIRE(objects_find(objects, object->id) == object);
        if (object->kind == OBJECT_VIEW) read_view(object, arena);
        if (object->statistics) read_statistics(object->statistics);
    }
}
