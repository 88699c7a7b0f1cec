// The input and output of regclass and its kin: from a name to an OID, and back.
#include "engine/session/catalog_view.h"
#include "plan/bind/expression/type_name.h"
#include "sql/identifier.h"
#include "sql/parser.h"

typedef struct Naming {
    const KnownObjects *known;
    Arena *arena;
    Buffer *shown; // The name to show.
    Error *err;
} Naming;

static void show_name(const Naming *naming, const char *name) {
    identifier_write(cursor_over(name), naming->shown);
}

static bool is_name_character(char character) {
    return character != '.' && !ascii_is_space(character);
}

static bool split_name(const Naming *naming, TextCursor text, AstNameList *out) {
    TRY(identifier_split(&text, is_name_character, naming->arena, out, naming->err));
    return (out->count > 0 && cursor_done(&text)) ||
           FAIL(naming->err, SQLSTATE_INVALID_NAME, "invalid name syntax");
}

// ---- Relations and schemas

static bool find_relation(const Naming *naming, TextCursor text, uint32_t *out) {
    const CatalogSession *session = naming->known->session;
    AstNameList name;
    CatalogRelation relation;
    TRY(split_name(naming, text, &name));
    TRY(catalog_name_relation(session, &name, naming->arena, &relation, naming->err));
    const ListedRelation *listed =
        listed_relation_of(session->catalog, naming->known->listed, &relation);
    if (!listed)
        return FAIL(naming->err, SQLSTATE_UNDEFINED_TABLE, "relation \"%.*s\" has no OID",
                    QUOTED(text));
    *out = listed->oid;
    return true;
}

static void show_relation(const Naming *naming, uint32_t oid) {
    const ListedRelation *relation = listed_relation_by_oid(naming->known->listed, oid);
    if (!relation) return;
    if (!relation->is_visible) {
        show_name(naming, relation->schema->name);
        buffer_append_char(naming->shown, '.');
    }
    show_name(naming, relation->name);
}

static bool find_schema(const Naming *naming, TextCursor text, uint32_t *out) {
    AstNameList name;
    CatalogSchema schema;
    TRY(split_name(naming, text, &name));
    TRY(catalog_find_schema(naming->known->session, &name, &schema, naming->err));
    const ListedSchema *listed =
        schema.name ? listed_schema_of(naming->known->listed, &schema) : NULL;
    if (!listed)
        return FAIL(naming->err, SQLSTATE_INVALID_SCHEMA_NAME, "schema \"%s\" does not exist",
                    name_last(&name)->text);
    *out = listed->oid;
    return true;
}

static void show_schema(const Naming *naming, uint32_t oid) {
    const ListedSchema *schema = listed_schema_by_oid(naming->known->listed, oid);
    if (schema) show_name(naming, schema->name);
}

// ---- Users

const User *user_with_oid(const Users *users, uint32_t oid) {
    for (uint32_t i = 0; i < users->list.count; i++)
        if (user_oid(&users->list.items[i]) == oid) return &users->list.items[i];
    return NULL;
}

static bool find_user(const Naming *naming, TextCursor text, uint32_t *out) {
    AstNameList name;
    const User *user;
    TRY(split_name(naming, text, &name));
    if (name.count > 1) return FAIL(naming->err, SQLSTATE_INVALID_NAME, "invalid name syntax");
    TRY(users_need(naming->known->session->users, name.items[0].text, &user, naming->err));
    *out = user_oid(user);
    return true;
}

static void show_user(const Naming *naming, uint32_t oid) {
    const User *user = user_with_oid(naming->known->session->users, oid);
    if (user) show_name(naming, user->name);
}

// ---- Types

// Also tells the type, which is TYPE_UNKNOWN unless it is one that PostgreSQL may lack.
static bool read_type(const Naming *naming, TextCursor text, uint32_t *oid, Type *type) {
    const char *sql = arena_text(naming->arena, text.at, cursor_left(&text), naming->err);
    AstType *ast;
    TRY(sql && sql_parse_type(sql, naming->arena, &ast, naming->err));
    *type = type_of(TYPE_UNKNOWN);
    const PgTypeEntry *entry = pg_type_named(ast->name);
    if (entry) {
        *oid = entry->oid;
        return true;
    }
    if (!bind_type_text(sql, naming->arena, type, naming->err)) {
        if (error_is(naming->err, SQLSTATE_FEATURE_NOT_SUPPORTED)) // pg_type does not list it.
            error_set(naming->err, 0, SQLSTATE_UNDEFINED_OBJECT, "type \"%s\" does not exist", sql);
        return false;
    }
    *oid = pg_type_of(*type).oid;
    return true;
}

// One of tarn's own types keeps its name, as with pg_typeof.
static bool find_type(const Naming *naming, TextCursor text, uint32_t *out) {
    Type type;
    TRY(read_type(naming, text, out, &type));
    if (type.id != TYPE_UNKNOWN) buffer_append_text(naming->shown, type_label(type).text);
    return true;
}

static void show_type(const Naming *naming, uint32_t oid) {
    if (pg_type_entry(oid)) buffer_append_text(naming->shown, pg_type_format(oid, NULL).text);
}

// ---- Functions

typedef ARRAY(uint32_t) TypeOids;

// `types` is NULL to take any arguments.
static bool is_procedure(const Procedure *procedure, const char *name, const TypeOids *types) {
    TRY(procedure->kind != PROCEDURE_OPERATOR && strcmp(procedure->name, name) == 0);
    if (!types) return true;
    TRY(procedure->arguments.count == types->count);
    for (uint32_t i = 0; i < types->count; i++)
        TRY(procedure->arguments.items[i].type == types->items[i]);
    return true;
}

// Counts those that fit, and gives the OID of the first.
static uint32_t match_procedures(const Naming *naming, const char *name, const TypeOids *types,
                                 uint32_t *first) {
    Procedures all = naming->known->procedures;
    uint32_t count = 0;
    for (uint32_t i = 0; i < all.count; i++)
        if (is_procedure(&all.items[i], name, types) && count++ == 0) *first = all.items[i].oid;
    return count;
}

static bool find_procedure(const Naming *naming, TextCursor text, TextCursor written_name,
                           const TypeOids *types, uint32_t *out) {
    AstNameList name;
    TRY(split_name(naming, written_name, &name));
    bool is_built_in =
        name.count == 1 || (name.count == 2 && strcmp(name.items[0].text, "pg_catalog") == 0);
    uint32_t count = is_built_in ? match_procedures(naming, name_last(&name)->text, types, out) : 0;
    if (count > 1 && !types)
        return FAIL(naming->err, SQLSTATE_AMBIGUOUS_FUNCTION,
                    "more than one function named \"%.*s\"", QUOTED(text));
    return count > 0 || FAIL(naming->err, SQLSTATE_UNDEFINED_FUNCTION,
                             "function \"%.*s\" does not exist", QUOTED(text));
}

static bool find_function(const Naming *naming, TextCursor text, uint32_t *out) {
    return find_procedure(naming, text, text, NULL, out);
}

static void show_function(const Naming *naming, uint32_t oid) {
    const Procedure *procedure = procedures_find(naming->known->procedures, oid);
    if (!procedure) return;
    if (match_procedures(naming, procedure->name, NULL, &oid) > 1)
        buffer_append_text(naming->shown, "pg_catalog.");
    show_name(naming, procedure->name);
}

// Up to a comma that no parenthesis encloses.
static TextCursor take_type_name(TextCursor *list) {
    const char *start = list->at;
    for (int depth = 0; !cursor_done(list) && (depth > 0 || *list->at != ','); list->at++)
        depth += (*list->at == '(') - (*list->at == ')');
    return (TextCursor){start, list->at};
}

static bool find_overload(const Naming *naming, TextCursor text, uint32_t *out) {
    text = cursor_trim(text);
    const char *open = memchr(text.at, '(', cursor_left(&text));
    if (!open || text.end[-1] != ')')
        return FAIL(naming->err, SQLSTATE_INVALID_TEXT_REPRESENTATION, "expected a %s parenthesis",
                    open ? "right" : "left");
    TypeOids types = {0};
    TextCursor list = cursor_trim((TextCursor){open + 1, text.end - 1});
    for (bool has_more = !cursor_done(&list); has_more; has_more = cursor_accept(&list, ',')) {
        uint32_t oid;
        Type type;
        TRY(read_type(naming, take_type_name(&list), &oid, &type));
        TRY(ARRAY_PUSH(naming->arena, &types, oid, naming->err));
    }
    return find_procedure(naming, text, (TextCursor){text.at, open}, &types, out);
}

static void show_overload(const Naming *naming, uint32_t oid) {
    const Procedure *procedure = procedures_find(naming->known->procedures, oid);
    if (!procedure) return;
    show_name(naming, procedure->name);
    buffer_append_char(naming->shown, '(');
    for (uint32_t i = 0; i < procedure->arguments.count; i++)
        buffer_format(naming->shown, "%s%s", i > 0 ? "," : "",
                      pg_type_format(procedure->arguments.items[i].type, NULL).text);
    buffer_append_char(naming->shown, ')');
}

// ---- Any of them

bool object_identify(const void *context, SystemType kind, Reg *reg, Arena *arena, Error *err) {
    static const struct {
        bool (*find)(const Naming *naming, TextCursor text, uint32_t *out);
        void (*show)(const Naming *naming, uint32_t oid);
    } kinds[SYSTEM_TYPE_COUNT] = {
        [SYSTEM_REGCLASS] = {find_relation, show_relation},
        [SYSTEM_REGNAMESPACE] = {find_schema, show_schema},
        [SYSTEM_REGROLE] = {find_user, show_user},
        [SYSTEM_REGTYPE] = {find_type, show_type},
        [SYSTEM_REGPROC] = {find_function, show_function},
        [SYSTEM_REGPROCEDURE] = {find_overload, show_overload},
    };
    assert(kinds[kind].find && kinds[kind].show);
    Buffer shown = buffer_new(arena);
    Naming naming = {context, arena, &shown, err};
    if (reg->oid == 0) TRY(kinds[kind].find(&naming, reg->name, &reg->oid));
    if (shown.length == 0) kinds[kind].show(&naming, reg->oid);
    const char *name = buffer_text(&shown, err);
    TRY(name);
    reg->name = (TextCursor){name, name + shown.length};
    return true;
}
