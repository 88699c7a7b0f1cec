// Follows the package's relationships to the workbook, and from there to its other parts.
#include "xlsx/workbook.h"

#include <stdlib.h>
#include <strings.h>

#include "base/c_string.h"
#include "xlsx/rich_text.h"

typedef struct Relationship {
    const char *id, *part;
    const char *kind; // The last word of its type, which the strict namespaces share.
} Relationship;

typedef struct SheetEntry {
    const char *name, *part;
    bool is_hidden;
} SheetEntry;

typedef struct NumberFormat {
    int64_t id;
    CellKind kind;
} NumberFormat;

typedef struct Loader {
    Package *package;
    Arena *arena, *work;
    Workbook *workbook;

    TextCursor folder; // Of the part whose relationships these are, with its slash.
    ARRAY(Relationship) relationships;
    ARRAY(SheetEntry) sheets;
    ARRAY(NumberFormat) formats;
    bool is_in_formats, is_in_cell_styles;
    RichText string;
} Loader;

static bool read_part(Loader *loader, const char *part, XmlHandlers handlers, Error *err) {
    return xml_read(loader->package, part, &handlers, loader, loader->work->account, err);
}

static const char *keep(Arena *arena, const char *text, Error *err) {
    return arena_text(arena, text, strlen(text), err);
}

// ---- Relationships

static const char *resolve_target(const Loader *loader, const char *target, Error *err) {
    TextCursor folder = loader->folder;
    if (*target == '/') return keep(loader->work, target + 1, err);
    text_take_prefix(&target, "./");
    while (!cursor_done(&folder) && text_take_prefix(&target, "../")) {
        const char *slash = memrchr(folder.at, '/', cursor_left(&folder) - 1);
        folder.end = slash ? slash + 1 : folder.at;
    }
    return arena_format(loader->work, err, "%.*s%s", QUOTED(folder), target);
}

static bool start_relationship(void *context, Xml *xml, const char *name, const char **attributes,
                               Error *err) {
    UNUSED(xml);
    Loader *loader = context;
    const char *id = xml_attribute(attributes, "Id"), *type = xml_attribute(attributes, "Type");
    const char *target = xml_attribute(attributes, "Target");
    if (!xml_is(name, "Relationship") || !id || !type || !target) return true;
    const char *slash = strrchr(type, '/');
    Relationship relationship = {.id = keep(loader->work, id, err),
                                 .part = resolve_target(loader, target, err),
                                 .kind = keep(loader->work, slash ? slash + 1 : type, err)};
    return relationship.id && relationship.part && relationship.kind &&
           ARRAY_PUSH(loader->work, &loader->relationships, relationship, err);
}

// The package itself is the part with no name.
static bool read_relationships(Loader *loader, const char *part, Error *err) {
    const char *slash = strrchr(part, '/');
    loader->folder = (TextCursor){part, slash ? slash + 1 : part};
    loader->relationships.count = 0;
    const char *list = arena_format(loader->work, err, "%.*s_rels/%s.rels", QUOTED(loader->folder),
                                    loader->folder.end);
    return list && read_part(loader, list, (XmlHandlers){start_relationship}, err);
}

// By id, or else by kind. NULL if there is none.
static const char *find_part(const Loader *loader, const char *kind, const char *id) {
    for (uint32_t i = 0; i < loader->relationships.count; i++) {
        const Relationship *relationship = &loader->relationships.items[i];
        if (strcmp(relationship->kind, kind) == 0 && (!id || strcmp(relationship->id, id) == 0))
            return relationship->part;
    }
    return NULL;
}

// ---- Sheets

static bool start_in_workbook(void *context, Xml *xml, const char *name, const char **attributes,
                              Error *err) {
    UNUSED(xml);
    Loader *loader = context;
    const char *from_1904 = xml_attribute(attributes, "date1904");
    if (xml_is(name, "workbookPr") && from_1904)
        loader->workbook->counts_from_1904 = xml_is(from_1904, "1") || xml_is(from_1904, "true");

    const char *title = xml_attribute(attributes, "name"), *id = xml_attribute(attributes, "id");
    const char *state = xml_attribute(attributes, "state");
    if (!xml_is(name, "sheet") || !title || !id) return true;
    SheetEntry sheet = {.part = find_part(loader, "worksheet", id),
                        .is_hidden = state && !xml_is(state, "visible")};
    if (!sheet.part) return true; // A chart.
    return (sheet.name = keep(loader->work, title, err)) &&
           ARRAY_PUSH(loader->work, &loader->sheets, sheet, err);
}

static const SheetEntry *find_sheet(const Loader *loader, const char *name) {
    const SheetEntry *fallback = NULL;
    for (uint32_t i = 0; i < loader->sheets.count; i++) {
        const SheetEntry *sheet = &loader->sheets.items[i];
        if (name ? strcmp(sheet->name, name) == 0 : !sheet->is_hidden) return sheet;
        if (!fallback && (!name || strcasecmp(sheet->name, name) == 0)) fallback = sheet;
    }
    return fallback;
}

static bool choose_sheet(const Loader *loader, const char *name, Error *err) {
    const SheetEntry *sheet = find_sheet(loader, name);
    if (sheet)
        return (loader->workbook->sheet_name = keep(loader->arena, sheet->name, err)) &&
               (loader->workbook->sheet_part = keep(loader->arena, sheet->part, err));
    if (loader->sheets.count == 0)
        return FAIL(err, SQLSTATE_DATA_CORRUPTED, "not a workbook, or one without worksheets");

    Buffer names = buffer_new(loader->work);
    for (uint32_t i = 0; i < loader->sheets.count; i++)
        buffer_format(&names, "%s\"%s\"", i > 0 ? ", " : "", loader->sheets.items[i].name);
    TRY(buffer_text(&names, err));
    return FAIL(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                "sheet \"%s\" does not exist; the workbook has %s", name, names.data);
}

// ---- Styles. Other lists in the part have elements of the same names.

static CellKind kind_of_style(const Loader *loader, int64_t format_id) {
    for (uint32_t i = 0; i < loader->formats.count; i++)
        if (loader->formats.items[i].id == format_id) return loader->formats.items[i].kind;
    return cell_kind_of_format(format_id, NULL);
}

static bool start_in_styles(void *context, Xml *xml, const char *name, const char **attributes,
                            Error *err) {
    UNUSED(xml);
    Loader *loader = context;
    loader->is_in_formats |= xml_is(name, "numFmts");
    loader->is_in_cell_styles |= xml_is(name, "cellXfs");
    const char *written_id = xml_attribute(attributes, "numFmtId");
    int64_t id = written_id ? strtoll(written_id, NULL, 10) : 0;
    if (loader->is_in_formats && xml_is(name, "numFmt")) {
        NumberFormat format = {id,
                               cell_kind_of_format(id, xml_attribute(attributes, "formatCode"))};
        return ARRAY_PUSH(loader->work, &loader->formats, format, err);
    }
    if (!loader->is_in_cell_styles || !xml_is(name, "xf")) return true;
    return ARRAY_PUSH(loader->arena, &loader->workbook->styles, kind_of_style(loader, id), err);
}

static bool end_in_styles(void *context, Xml *xml, const char *name, Error *err) {
    UNUSED(xml);
    UNUSED(err);
    Loader *loader = context;
    loader->is_in_formats &= !xml_is(name, "numFmts");
    loader->is_in_cell_styles &= !xml_is(name, "cellXfs");
    return true;
}

// ---- Shared strings

static bool start_in_strings(void *context, Xml *xml, const char *name, const char **attributes,
                             Error *err) {
    UNUSED(attributes);
    UNUSED(err);
    rich_text_start(&((Loader *)context)->string, xml, name);
    return true;
}

static bool end_in_strings(void *context, Xml *xml, const char *name, Error *err) {
    UNUSED(xml);
    Loader *loader = context;
    rich_text_end(&loader->string, name);
    if (!xml_is(name, "si")) return true;
    TextCursor text;
    return rich_text_take(&loader->string, loader->arena, &text, err) &&
           ARRAY_PUSH(loader->arena, &loader->workbook->strings, text, err);
}

// ---- The whole

static bool refuse_other_formats(const Package *package, Error *err) {
    const char *ending = package_has(package, "xl/workbook.bin") ? "xlsb"
                         : package_has(package, "content.xml")   ? "ods"
                                                                 : NULL;
    if (!ending) return true;
    error_set(err, 0, SQLSTATE_FEATURE_NOT_SUPPORTED, "cannot read a workbook in the .%s format",
              ending);
    error_hint(err, "Save it as an .xlsx.");
    return false;
}

bool workbook_read(Package *package, const char *sheet, Arena *arena, Arena *work, Workbook *out,
                   Error *err) {
    *out = (Workbook){0};
    Loader loader = {package, arena, work, out, .string = {.text = buffer_new(work)}};
    TRY(refuse_other_formats(package, err));
    if (package_has(package, "_rels/.rels")) TRY(read_relationships(&loader, "", err));
    const char *main_part = find_part(&loader, "officeDocument", NULL);
    if (!main_part) main_part = "xl/workbook.xml";

    TRY(read_relationships(&loader, main_part, err));
    TRY(read_part(&loader, main_part, (XmlHandlers){start_in_workbook}, err));
    TRY(choose_sheet(&loader, sheet, err));
    const char *styles = find_part(&loader, "styles", NULL);
    if (styles) TRY(read_part(&loader, styles, (XmlHandlers){start_in_styles, end_in_styles}, err));
    // Some writers name a table that they leave out. A cell that needs it fails.
    const char *strings = find_part(&loader, "sharedStrings", NULL);
    if (!strings || !package_has(package, strings)) return true;
    return read_part(&loader, strings, (XmlHandlers){start_in_strings, end_in_strings}, err);
}
