// read_xlsx. The input holds the styles, the shared strings and the sheet, with NULs between them.
// It is zipped here, since a changed byte in an archive would only ever fail its checksum.
#include <zip.h>

#include "rowwise.h"
#include "xlsx/xlsx.h"

static const char relationships[] = "<Relationship Id='a' Type='styles' Target='0'/>"
                                    "<Relationship Id='b' Type='sharedStrings' Target='1'/>"
                                    "<Relationship Id='c' Type='worksheet' Target='2'/>";

static void add_part(zip_t *zip, const char *name, const char *body, Arena *arena) {
    Error err;
    const char *text = arena_format(arena, &err, "<part>%s</part>", body);
    REQUIRE(text);
    zip_int64_t index = zip_file_add(zip, name, zip_source_buffer(zip, text, strlen(text), 0), 0);
    REQUIRE(index >= 0 && zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0);
}

FUZZ_TARGET(xlsx) {
    Error err;
    size_t capacity = bytes + 4 * KIB;
    const char *body = arena_text(arena, (const char *)data, bytes, &err);
    char *archive = arena_bytes(arena, capacity, &err);
    if (!body || !archive) return;

    zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *zip = zip_open_from_source(memory, ZIP_TRUNCATE, NULL);
    REQUIRE(zip);
    zip_source_keep(memory);
    add_part(zip, "xl/_rels/workbook.xml.rels", relationships, arena);
    add_part(zip, "xl/workbook.xml", "<sheet name='S' id='c'/>", arena);
    const char *end = body + bytes, *names[] = {"xl/0", "xl/1", "xl/2"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        add_part(zip, names[i], body, arena);
        body = MIN(body + strlen(body) + 1, end);
    }
    REQUIRE(zip_close(zip) == 0 && zip_source_open(memory) == 0);
    zip_int64_t length = zip_source_read(memory, archive, capacity);
    zip_source_close(memory);
    zip_source_free(memory);
    REQUIRE(length > 0);
    read_as_file(&xlsx_reader, bytes % 2 ? "all_varchar" : NULL, archive, (size_t)length, arena);
}
