#include "plan/explain/explain.h"

#include "plan/explain/outline.h"

bool plan_explain(const ExplainRequest *request, Arena *arena, ExplainRows *out, Error *err) {
    Outline outline;
    TRY(outline_plan(request, arena, &outline, err));
    Buffer text = buffer_new(arena);
    switch (request->format) {
    case EXPLAIN_TEXT: outline_write_text(&outline, &text); break;
    case EXPLAIN_JSON: outline_write_json(&outline, &text); break;
    case EXPLAIN_HTML: outline_write_html(&outline, &text); break;
    }
    TRY(buffer_text(&text, err));
    for (const char *row = text.data; row < text.data + text.length; row += strlen(row) + 1)
        TRY(ARRAY_PUSH(arena, out, row, err));
    return true;
}
