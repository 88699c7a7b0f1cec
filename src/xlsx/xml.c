// Drives Expat, and charges its memory to an arena.
#include "xlsx/xml.h"

#include <expat.h>

enum { READ_BYTES = 64 * 1024 };

struct Xml {
    XML_Parser parser;
    PackagePart *part;
    const char *part_name;
    const XmlHandlers *handlers;
    void *context;
    Arena *arena;
    Buffer *text;
    bool has_failed, is_paused, is_drained;
    Error *err; // Of the call that is running.
};

// Expat's allocator takes no context, so the parser that a thread is running has to be found here.
static _Thread_local Xml *running;

// Expat reuses its small blocks and doubles its large ones, so freeing nothing wastes little.
typedef struct Allocation {
    size_t bytes;
    _Alignas(max_align_t) char data[];
} Allocation;

static void *allocate(size_t bytes) {
    Allocation *allocation = arena_alloc(running->arena, sizeof *allocation + bytes, running->err);
    if (!allocation) {
        running->has_failed = true;
        return NULL;
    }
    allocation->bytes = bytes;
    return allocation->data;
}

static void *reallocate(void *data, size_t bytes) {
    size_t old_bytes = data ? ((Allocation *)data - 1)->bytes : 0;
    if (data && bytes <= old_bytes) return data;
    void *moved = allocate(MAX(bytes, 2 * old_bytes));
    return moved && data ? memcpy(moved, data, old_bytes) : moved;
}

static void leave_to_arena(void *data) {
    UNUSED(data);
}

static const char *local_name(const char *name) {
    for (const char *at = name; *at; at++)
        if (*at == ':') return at + 1;
    return name;
}

const char *xml_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (xml_is(local_name(attributes[0]), name) && strncmp(attributes[0], "xmlns:", 6) != 0)
            return attributes[1];
    return NULL;
}

static void stop(Xml *xml) {
    xml->has_failed = true;
    XML_StopParser(xml->parser, XML_FALSE);
}

static void on_start(void *context, const char *name, const char **attributes) {
    Xml *xml = context;
    if (xml->has_failed) return;
    if (!xml->handlers->start(xml->context, xml, local_name(name), attributes, xml->err)) stop(xml);
}

static void on_end(void *context, const char *name) {
    Xml *xml = context;
    xml->text = NULL;
    if (xml->has_failed || !xml->handlers->end) return;
    if (!xml->handlers->end(xml->context, xml, local_name(name), xml->err)) stop(xml);
}

static void on_text(void *context, const char *text, int length) {
    Xml *xml = context;
    if (xml->text) buffer_append(xml->text, text, (size_t)length);
}

static void on_doctype(void *context, const char *name, const char *system_id,
                       const char *public_id, int has_subset) {
    UNUSED(name);
    UNUSED(system_id);
    UNUSED(public_id);
    UNUSED(has_subset);
    Xml *xml = context;
    error_set(xml->err, 0, SQLSTATE_DATA_CORRUPTED, "\"%s\" has a DTD, which a workbook may not",
              xml->part_name);
    stop(xml);
}

bool xml_open(Package *package, const char *part, const XmlHandlers *handlers, void *context,
              Arena *arena, Xml **out, Error *err) {
    static const XML_Memory_Handling_Suite memory = {allocate, reallocate, leave_to_arena};
    Xml *xml = arena_alloc(arena, sizeof *xml, err);
    TRY(*out = xml);
    *xml = (Xml){
        .part_name = part, .handlers = handlers, .context = context, .arena = arena, .err = err};
    TRY(package_open_part(package, part, arena, &xml->part, err));
    running = xml;
    TRY(xml->parser = XML_ParserCreate_MM(NULL, &memory, NULL));
    XML_SetUserData(xml->parser, xml);
    XML_SetElementHandler(xml->parser, on_start, on_end);
    XML_SetCharacterDataHandler(xml->parser, on_text);
    XML_SetStartDoctypeDeclHandler(xml->parser, on_doctype);
    return true;
}

// Expat 2.9 deprecates the calls whose numbers may have only 32 bits.
#if XML_MAJOR_VERSION > 2 || XML_MINOR_VERSION >= 9
#define CURRENT(place, parser) ((unsigned long)XML_GetCurrent##place##Number64(parser))
#else
#define CURRENT(place, parser) ((unsigned long)XML_GetCurrent##place##Number(parser))
#endif

static bool fail_in_parser(const Xml *xml, Error *err) {
    if (xml->has_failed) return false;
    return FAIL(err, SQLSTATE_DATA_CORRUPTED, "invalid XML at line %lu, column %lu of \"%s\": %s",
                CURRENT(Line, xml->parser), CURRENT(Column, xml->parser) + 1, xml->part_name,
                XML_ErrorString(XML_GetErrorCode(xml->parser)));
}

bool xml_run(Xml *xml, bool *has_ended, Error *err) {
    running = xml;
    xml->err = err;
    enum XML_Status status = xml->is_paused ? XML_ResumeParser(xml->parser) : XML_STATUS_OK;
    while (status == XML_STATUS_OK && !xml->is_drained) {
        void *room = XML_GetBuffer(xml->parser, READ_BYTES);
        if (!room) return fail_in_parser(xml, err);
        size_t length;
        TRY(package_read(xml->part, room, READ_BYTES, &length, err));
        xml->is_drained = length == 0;
        status = XML_ParseBuffer(xml->parser, (int)length, xml->is_drained);
    }
    xml->is_paused = status == XML_STATUS_SUSPENDED;
    *has_ended = !xml->is_paused;
    return status != XML_STATUS_ERROR || fail_in_parser(xml, err);
}

bool xml_read(Package *package, const char *part, const XmlHandlers *handlers, void *context,
              Account *account, Error *err) {
    Arena arena;
    arena_init(&arena, account);
    Xml *xml;
    bool has_ended;
    bool is_read = xml_open(package, part, handlers, context, &arena, &xml, err) &&
                   xml_run(xml, &has_ended, err);
    arena_release(&arena);
    return is_read;
}

void xml_pause(Xml *xml) {
    XML_StopParser(xml->parser, XML_TRUE);
}

void xml_collect_text(Xml *xml, Buffer *out) {
    xml->text = out;
}
