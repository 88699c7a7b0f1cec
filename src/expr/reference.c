#include "expr/reference.h"

#include "expr/aggregates/ops.h"
#include "expr/function.h"
#include "expr/window.h"

static bool find_aliases(const Reference *aliases, ReferenceEntry *entry, Arena *arena,
                         Error *err) {
    for (uint32_t i = 0; i < aliases->count; i++) {
        const ReferenceEntry *alias = &aliases->items[i];
        if (strcmp(alias->name, entry->name) != 0) continue;
        TRY(entry->aliases = entry->aliases
                                 ? arena_format(arena, err, "%s %s", entry->aliases, alias->aliases)
                                 : alias->aliases);
    }
    return true;
}

static bool list_scalars(Arena *arena, Reference *out, Error *err) {
    Reference aliases = {0};
    FunctionCursor cursor = {0};
    const char *doc = NULL;
    for (const Function *row; (row = function_next(&cursor, NULL));) {
        if (row->alias_of) {
            ReferenceEntry alias = {.name = row->alias_of, .aliases = row->name};
            TRY(ARRAY_PUSH(arena, &aliases, alias, err));
            continue;
        }
        if (row->doc) doc = row->doc;
        ReferenceEntry entry = {.topic = function_topics[cursor.topic]->title,
                                .name = row->name,
                                .signature = row->signature,
                                .doc = doc,
                                .example = row->example,
                                .result = row->result,
                                .kind = REFERENCE_SCALAR,
                                .flags = row->flags};
        TRY(ARRAY_PUSH(arena, out, entry, err));
    }
    for (uint32_t i = 0; i < out->count; i++)
        TRY(find_aliases(&aliases, &out->items[i], arena, err));
    return true;
}

bool reference_list(Arena *arena, Reference *out, Error *err) {
    *out = (Reference){0};
    TRY(list_scalars(arena, out, err));
    for (const AggregateFunction *const *table = aggregate_tables; *table; table++) {
        for (const AggregateFunction *row = *table; row->name; row++) {
            ReferenceEntry entry = {"Aggregates", row->name,    row->aliases, row->signature,
                                    row->doc,     row->example, row->result,  REFERENCE_AGGREGATE};
            TRY(ARRAY_PUSH(arena, out, entry, err));
        }
    }
    for (const WindowFunction *row = window_functions; row->name; row++) {
        ReferenceEntry entry = {"Window functions", row->name,    NULL,        row->signature,
                                row->doc,           row->example, row->result, REFERENCE_WINDOW};
        TRY(ARRAY_PUSH(arena, out, entry, err));
    }
    for (const ReferenceEntry *form = reference_forms; form->name; form++)
        TRY(ARRAY_PUSH(arena, out, *form, err));
    return true;
}
