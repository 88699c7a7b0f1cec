// XML is Expat's work. JSON is libyaml's, since tarn's own scanner lies in a higher layer.
#include "io/remote/flat_document.h"

#include <expat.h>
#include <time.h>
#include <yaml.h>

#include "base/buffer.h"

enum { MAX_DEPTH = 16, XML_PIECE_BYTES = 64 * 1024 };

// ---- XML

typedef struct XmlReader {
    XML_Parser parser;
    const char *open[MAX_DEPTH + 1]; // The first stands for the document.
    uint32_t depth;
    Buffer text;
    bool is_in_leaf, has_failed;
    FlatDocument *document;
    Arena *arena;
    Error *err;
} XmlReader;

static bool fail_as_not_xml(Error *err) {
    return FAIL(err, SQLSTATE_IO_ERROR, "the reply is not valid XML");
}

static void stop_unless(XmlReader *reader, bool ok) {
    if (ok) return;
    reader->has_failed = true;
    XML_StopParser(reader->parser, XML_FALSE);
}

static bool open_element(XmlReader *reader, const char *name) {
    if (reader->depth == MAX_DEPTH) return fail_as_not_xml(reader->err);
    TRY(arena_keep_text(reader->arena, &name, reader->err));
    reader->open[++reader->depth] = name;
    reader->text.length = 0;
    reader->is_in_leaf = true;
    return true;
}

static bool close_element(XmlReader *reader) {
    size_t length = reader->is_in_leaf ? reader->text.length : 0;
    reader->is_in_leaf = false;
    reader->depth--;
    TRY(buffer_check(&reader->text, reader->err));
    FlatField field = {
        reader->open[reader->depth], reader->open[reader->depth + 1],
        arena_text(reader->arena, length ? reader->text.data : "", length, reader->err)};
    return field.text && ARRAY_PUSH(reader->arena, reader->document, field, reader->err);
}

static void on_start(void *context, const char *name, const char **attributes) {
    UNUSED(attributes);
    XmlReader *reader = context;
    if (!reader->has_failed) stop_unless(reader, open_element(reader, name));
}

static void on_end(void *context, const char *name) {
    UNUSED(name);
    XmlReader *reader = context;
    if (!reader->has_failed) stop_unless(reader, close_element(reader));
}

static void on_text(void *context, const char *text, int length) {
    buffer_append(&((XmlReader *)context)->text, text, (size_t)length);
}

// Its entities could grow without bound.
static void on_doctype(void *context, const char *name, const char *system_id,
                       const char *public_id, int has_subset) {
    UNUSED(name);
    UNUSED(system_id);
    UNUSED(public_id);
    UNUSED(has_subset);
    XmlReader *reader = context;
    stop_unless(reader, fail_as_not_xml(reader->err));
}

bool flat_document_read_xml(const char *data, size_t bytes, Arena *arena, FlatDocument *out,
                            Error *err) {
    *out = (FlatDocument){0};
    XmlReader reader = {.parser = XML_ParserCreate(NULL),
                        .open = {""},
                        .text = buffer_new(arena),
                        .document = out,
                        .arena = arena,
                        .err = err};
    if (!reader.parser) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory");
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader.parser, on_text);
    XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);
    size_t done = 0;
    while (done < bytes && strchr(" \r\n", data[done])) // S3 keeps a slow reply alive with these.
        done++;
    bool ok = done < bytes;
    while (ok && done < bytes) {
        size_t count = MIN(bytes - done, XML_PIECE_BYTES);
        ok = XML_Parse(reader.parser, data + done, (int)count, done + count == bytes) ==
             XML_STATUS_OK;
        done += count;
    }
    XML_ParserFree(reader.parser);
    return !reader.has_failed && (ok || fail_as_not_xml(err));
}

// ---- JSON

typedef struct JsonReader {
    uint32_t depth;
    const char *name; // Of the member whose value comes next.
    bool has_ended;
} JsonReader;

static bool fail_as_not_json(Error *err) {
    return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE, "it is not a JSON object");
}

static bool take_scalar(JsonReader *reader, const yaml_event_t *event, Arena *arena,
                        FlatDocument *out, Error *err) {
    if (reader->depth != 1) return reader->depth > 1 || fail_as_not_json(err);
    char *text =
        arena_text(arena, (const char *)event->data.scalar.value, event->data.scalar.length, err);
    TRY(text);
    FlatField field = {"", reader->name, text};
    reader->name = field.name ? NULL : text;
    bool is_null = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && strcmp(text, "null") == 0;
    return !field.name || is_null || ARRAY_PUSH(arena, out, field, err);
}

static bool take_event(JsonReader *reader, const yaml_event_t *event, Arena *arena,
                       FlatDocument *out, Error *err) {
    switch (event->type) {
    case YAML_STREAM_START_EVENT:
    case YAML_DOCUMENT_START_EVENT: return true;
    case YAML_SCALAR_EVENT: return take_scalar(reader, event, arena, out, err);
    case YAML_SEQUENCE_START_EVENT:
    case YAML_MAPPING_START_EVENT:
        if (reader->depth == 0 && event->type != YAML_MAPPING_START_EVENT) break;
        reader->name = NULL;
        return ++reader->depth <= MAX_DEPTH || fail_as_not_json(err);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT: reader->has_ended = --reader->depth == 0; return true;
    default: break;
    }
    return fail_as_not_json(err);
}

bool flat_document_read_json(const char *data, size_t bytes, Arena *arena, FlatDocument *out,
                             Error *err) {
    *out = (FlatDocument){0};
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) return FAIL(err, SQLSTATE_OUT_OF_MEMORY, "out of memory");
    yaml_parser_set_input_string(&parser, (const uint8_t *)data, bytes);
    JsonReader reader = {0};
    bool ok = true;
    while (ok && !reader.has_ended) {
        yaml_event_t event;
        ok = yaml_parser_parse(&parser, &event) ? take_event(&reader, &event, arena, out, err)
                                                : fail_as_not_json(err);
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return ok;
}

// ---- Settings

static char *trim(char *text) {
    size_t length = strlen(text);
    while (length > 0 && strchr(" \t\r", text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

bool flat_document_read_ini(const char *text, Arena *arena, FlatDocument *out, Error *err) {
    *out = (FlatDocument){0};
    char *rest = arena_text(arena, text, strlen(text), err);
    TRY(rest);
    const char *section = "";
    size_t outer_indent = SIZE_MAX; // Of the setting before.
    for (char *line; (line = strsep(&rest, "\n"));) {
        size_t indent = strspn(line, " \t");
        line = trim(line);
        if (line[0] == '[') {
            line[strcspn(line, "]")] = '\0';
            section = trim(line + 1);
            outer_indent = SIZE_MAX;
            continue;
        }
        char *equals = strchr(line, '=');
        if (!equals || line[0] == '#' || line[0] == ';' || indent > outer_indent) continue;
        outer_indent = indent;
        *equals = '\0';
        FlatField field = {section, trim(line), trim(equals + 1)};
        TRY(ARRAY_PUSH(arena, out, field, err));
    }
    return true;
}

// ---- Fields

const char *flat_document_find(FlatDocument document, const char *parent, const char *name) {
    for (uint32_t i = document.count; i-- > 0;) {
        const FlatField *field = &document.items[i];
        if (strcmp(field->name, name) == 0 && strcmp(field->parent, parent) == 0)
            return field->text[0] ? field->text : NULL;
    }
    return NULL;
}

int64_t flat_document_time(const char *text) {
    struct tm parts = {0};
    return text && strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) ? timegm(&parts) : 0;
}
