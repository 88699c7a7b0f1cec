// What SQL functions can ask about the objects that a statement sees, which lie in a layer above.
// Threads: `expect` on the connection's own, while a call is being bound; the others then on any.
#pragma once

#include "expr/function.h"
#include "expr/session/inquiry.h"
#include "vector/opaque.h"

typedef enum CatalogFact {
    FACT_RELATION_IS_VISIBLE,
    FACT_RELATION_IS_STORED, // It is a table that outlasts the connection.
    FACT_RELATION_BYTES,
    FACT_RELATION_INDEX_BYTES,
    FACT_RELATION_COMMENT, // Of the column with that number, or for 0 of the whole.
    FACT_VIEW_QUERY,
    FACT_SCHEMA_COMMENT,
    FACT_DATABASE_BYTES,
    FACT_SEARCH_PATH, // With the schemas that are searched unasked, if the number is 1.
    FACT_TEMPORARY_SCHEMA,
    FACT_USER_NAME,
    FACT_FUNCTION_IS_VISIBLE,
    FACT_FUNCTION_ARGUMENTS, // With their defaults, if the number is 1.
    FACT_FUNCTION_RESULT,
    FACT_FUNCTION_COMMENT,
} CatalogFact;

// The kind of object that has to be listed to know the fact.
static inline SystemType fact_subject(CatalogFact fact) {
    if (fact == FACT_USER_NAME) return SYSTEM_REGROLE;
    return fact < FACT_USER_NAME ? SYSTEM_REGCLASS : SYSTEM_REGPROC;
}

typedef struct CatalogQuestion {
    CatalogFact fact;
    uint32_t oid;
    int32_t number;
} CatalogQuestion;

// A kind of object is named by its reg* type.
typedef struct CatalogView {
    // Lists the objects of one kind, unless that has been done.
    bool (*expect)(void *context, SystemType kind, Error *err);
    // Turns a name as it was written into an OID and the name to show, or an OID alone into that
    // name. Fails if no object has the name, but not if none has the OID.
    bool (*identify)(const void *context, SystemType kind, Reg *reg, Arena *arena, Error *err);
    // `out` comes as a NULL of the answer's type, and stays so if there is no such object.
    bool (*answer)(const void *context, CatalogQuestion question, Arena *arena, Value *out,
                   Error *err);
    // Whether a user holds a privilege. Relations must have been expected.
    bool (*inquire)(const void *context, const Inquiry *inquiry, Arena *scratch, InquiryAnswer *out,
                    Error *err);
    void *context;
} CatalogView;

// For a `bind` hook. Fails with 0A000 where there is no catalog.
MUST_USE static inline bool catalog_expect(const ExprBuilder *builder, SystemType kind) {
    const CatalogView *view = builder->session ? builder->session->catalog : NULL;
    if (view) return view->expect(view->context, kind, builder->err);
    return FAIL_AT(builder->err, builder->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                   "objects cannot be looked up here");
}

// For the kernel of a call that has been bound so.
static inline const CatalogView *call_catalog(const Call *call) {
    return call->expr->session->catalog;
}
