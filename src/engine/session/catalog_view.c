#include "engine/session/catalog_view.h"

#include "catalog/users/inquiry.h"
#include "vector/packed.h"

typedef struct Answer {
    const KnownObjects *known;
    CatalogQuestion question;
    Arena *arena;
    Value *out;
    Error *err;
} Answer;

static bool give_number(const Answer *answer, Int128 number) {
    *answer->out = value_integer(answer->out->type, number);
    return true;
}

// NULL stays NULL.
static bool give_text(const Answer *answer, const char *text) {
    if (text) *answer->out = value_string(answer->out->type, text, strlen(text));
    return true;
}

// Takes the result of a call that can fail.
static bool give_new_text(const Answer *answer, const char *text) {
    return text && give_text(answer, text);
}

// ---- Relations

static bool add_bytes(const Answer *answer, const ListedRelation *relation, uint64_t *bytes) {
    RelationSize size;
    TRY(inventory_measure(answer->known->session, relation, &size, answer->err));
    *bytes += size.bytes;
    return true;
}

static bool answer_from_details(const Answer *answer, const ListedRelation *relation) {
    if (!listed_is_defined(relation)) return true;
    const RelationDetails *details;
    TRY(inventory_describe(answer->known->session, relation, &details, answer->err));
    if (answer->question.fact == FACT_VIEW_QUERY)
        return !details->query || give_new_text(answer, arena_format(answer->arena, answer->err,
                                                                     " %s;", details->query));
    uint32_t column = (uint32_t)answer->question.number;
    if (column > details->columns.count) return true;
    return give_text(answer,
                     column ? details->columns.items[column - 1].comment : details->comment);
}

static bool answer_about_relation(const Answer *answer) {
    const ListedRelation *relation =
        listed_relation_by_oid(answer->known->listed, answer->question.oid);
    if (!relation) return true;
    RelationKind kind = relation->relation.kind;
    uint64_t bytes = 0;
    switch (answer->question.fact) {
    case FACT_RELATION_IS_VISIBLE: return give_number(answer, relation->is_visible);
    case FACT_RELATION_IS_STORED:
        return give_number(answer, kind != RELATION_VIEW && kind != RELATION_SYSTEM &&
                                       !relation->relation.temp);
    case FACT_RELATION_BYTES:
        return add_bytes(answer, relation, &bytes) && give_number(answer, bytes);
    case FACT_RELATION_INDEX_BYTES: return give_number(answer, 0);
    default: return answer_from_details(answer, relation);
    }
}

// ---- Schemas and the database

static bool answer_database_bytes(const Answer *answer) {
    if (answer->question.oid != 0 && answer->question.oid != OID_DATABASE) return true;
    const ListedObjects *listed = answer->known->listed;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < listed->relations.count; i++)
        TRY(add_bytes(answer, &listed->relations.items[i], &bytes));
    return give_number(answer, bytes);
}

// Two names on the path can mean one schema.
static const ListedSchema *first_mention(const Answer *answer, CatalogSchemas path, uint32_t step) {
    const ListedSchema *schema = listed_schema_of(answer->known->listed, &path.items[step]);
    for (uint32_t i = 0; i < step; i++)
        if (listed_schema_of(answer->known->listed, &path.items[i]) == schema) return NULL;
    return schema;
}

static bool answer_search_path(const Answer *answer) {
    CatalogSchemas path;
    TRY((answer->question.number ? catalog_lookup_path : catalog_search_path)(
        answer->known->session, answer->arena, &path, answer->err));
    ListBuilder names = list_builder_new(type_element(answer->out->type), answer->arena);
    for (uint32_t i = 0; i < path.count; i++) {
        const ListedSchema *schema = first_mention(answer, path, i);
        if (!schema) continue;
        String name = string_make(schema->name, strlen(schema->name));
        list_builder_add(&names, &name);
    }
    answer->out->is_null = false;
    return list_builder_finish(&names, answer->arena, &answer->out->as.string, answer->err);
}

static bool answer_schema_comment(const Answer *answer) {
    const ListedSchema *schema = listed_schema_by_oid(answer->known->listed, answer->question.oid);
    return !schema || give_text(answer, schema->comment);
}

static bool answer_temporary_schema(const Answer *answer) {
    const ListedSchema *schema = listed_schema_of(answer->known->listed, &temporary_schema);
    return give_number(answer, schema ? schema->oid : 0);
}

// ---- Users and functions

static bool answer_user_name(const Answer *answer) {
    uint32_t oid = answer->question.oid;
    const User *user = user_with_oid(answer->known->session->users, oid);
    if (user) return give_text(answer, user->name);
    return give_new_text(answer, arena_format(answer->arena, answer->err, "unknown (OID=%u)", oid));
}

static bool answer_about_function(const Answer *answer) {
    const Procedure *procedure = procedures_find(answer->known->procedures, answer->question.oid);
    if (!procedure) return true;
    Buffer text = buffer_new(answer->arena);
    switch (answer->question.fact) {
    case FACT_FUNCTION_IS_VISIBLE: return give_number(answer, true);
    case FACT_FUNCTION_COMMENT: return give_text(answer, procedure->doc);
    case FACT_FUNCTION_ARGUMENTS:
        procedure_write_arguments(procedure, answer->question.number, &text);
        break;
    default:
        buffer_format(&text, "%s%s", procedure->returns_set ? "SETOF " : "",
                      pg_type_format(procedure->result_type, NULL).text);
    }
    return give_new_text(answer, buffer_text(&text, answer->err));
}

// ---- The view

static bool answer_question(const void *context, CatalogQuestion question, Arena *arena, Value *out,
                            Error *err) {
    Answer answer = {context, question, arena, out, err};
    if (fact_subject(question.fact) == SYSTEM_REGPROC) return answer_about_function(&answer);
    switch (question.fact) {
    case FACT_SCHEMA_COMMENT: return answer_schema_comment(&answer);
    case FACT_DATABASE_BYTES: return answer_database_bytes(&answer);
    case FACT_SEARCH_PATH: return answer_search_path(&answer);
    case FACT_TEMPORARY_SCHEMA: return answer_temporary_schema(&answer);
    case FACT_USER_NAME: return answer_user_name(&answer);
    default: return answer_about_relation(&answer);
    }
}

static bool inquire(const void *context, const Inquiry *inquiry, Arena *scratch, InquiryAnswer *out,
                    Error *err) {
    const KnownObjects *known = context;
    return catalog_inquire(known->session, inquiry, scratch, out, err);
}

static bool expect(void *context, SystemType kind, Error *err) {
    KnownObjects *known = context;
    if (kind == SYSTEM_REGCLASS || kind == SYSTEM_REGNAMESPACE)
        return inventory_list(known->session, &known->listed, err);
    if (kind == SYSTEM_REGTYPE || kind == SYSTEM_REGROLE || known->procedures.count > 0)
        return true;
    Procedures all;
    TRY(procedures_list(known->arena, &all, err));
    known->procedures = all;
    return true;
}

bool statement_offer_catalog(Statement *statement, Error *err) {
    struct {
        CatalogView view;
        KnownObjects known;
    } *offer = arena_alloc(statement->arena, sizeof *offer, err);
    TRY(offer);
    offer->known = (KnownObjects){.session = &statement->catalog, .arena = statement->arena};
    offer->view = (CatalogView){expect, object_identify, answer_question, inquire, &offer->known};
    statement->session.catalog = &offer->view;
    return true;
}
