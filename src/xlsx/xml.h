// Streams one XML part of a workbook through Expat. Names come without their prefixes, so every
// namespace reads alike, the strict ones too. A DTD is refused, and with it any entity.
// Ownership: the arena given to xml_open, which also gives Expat its memory. Threads: one at a
// time.
#pragma once

#include "base/buffer.h"
#include "xlsx/package.h"

typedef struct Xml Xml;

// `attributes` holds names and values by turns, and ends with NULL.
typedef struct XmlHandlers {
    bool (*start)(void *context, Xml *xml, const char *name, const char **attributes, Error *err);
    bool (*end)(void *context, Xml *xml, const char *name, Error *err); // May be NULL.
} XmlHandlers;

MUST_USE bool xml_open(Package *package, const char *part, const XmlHandlers *handlers,
                       void *context, Arena *arena, Xml **out, Error *err);

// Calls the handlers until one pauses or the part ends.
MUST_USE bool xml_run(Xml *xml, bool *has_ended, Error *err);

// All of a part, for handlers that never pause.
MUST_USE bool xml_read(Package *package, const char *part, const XmlHandlers *handlers,
                       void *context, Account *account, Error *err);

// ---- For handlers

void xml_pause(Xml *xml);

// Appends the text from here up to the next end tag.
void xml_collect_text(Xml *xml, Buffer *out);

// NULL if there is none.
const char *xml_attribute(const char **attributes, const char *name);

static inline bool xml_is(const char *name, const char *wanted) {
    return name[0] == wanted[0] && strcmp(name, wanted) == 0;
}
