// A plan put into words and facts: all that EXPLAIN says, before a format lays it out.
// Ownership: `arena`. It borrows the request.
#pragma once

#include "plan/explain/explain.h"

typedef enum PropertyForm {
    PROPERTY_FIRST_ITEM, // Of a list.
    PROPERTY_NEXT_ITEM,
    PROPERTY_CONDITION, // One of those that must all hold.
} PropertyForm;

// Those of a node that share a name are neighbours.
typedef struct Property {
    const char *name;
    PropertyForm form;
    Buffer value; // A NUL follows it.
} Property;

typedef ARRAY(Property) Properties;

typedef struct OutlineNode {
    const PlanNode *plan;   // NULL for the change that takes the plan's rows.
    const PlanStage *stage; // If set, this stands for the stage, and `plan` is its root.
    const char *title;
    const char *role; // What its parent does with it, such as "Build". May be NULL.
    double estimated_rows;
    Properties properties;
    struct OutlineNode *inputs;
    uint32_t input_count;

    const NodeProfile *actual; // NULL if the plan has not run.
    Facts facts;
    uint64_t total_ns; // With its inputs.
} OutlineNode;

typedef struct Outline {
    const ExplainRequest *request;
    OutlineNode root;
    Facts totals;
} Outline;

MUST_USE bool outline_plan(const ExplainRequest *request, Arena *arena, Outline *out, Error *err);

// "inner", "right semi".
const char *join_kind_name(JoinKind kind);

// The formats, each in a file of its own. They put a NUL between rows of the result.
void outline_write_text(const Outline *outline, Buffer *out);
void outline_write_json(const Outline *outline, Buffer *out);
void outline_write_html(const Outline *outline, Buffer *out);
