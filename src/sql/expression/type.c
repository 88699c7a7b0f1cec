// Type names, and the literals that follow one.
#include <stdlib.h>

#include "sql/grammar.h"

enum { FLOAT4_BITS = 24, FLOAT8_BITS = 53 };

// ---- Modifiers

static bool add_modifier(Parser *p, const AstExpr *modifier, AstType *type) {
    if (modifier->kind != AST_INTEGER)
        return FAIL_AT(p->err, type->position, SQLSTATE_SYNTAX_ERROR,
                       "type modifiers must be integer constants");
    long long value = strtoll(modifier->text, NULL, 10);
    if (value < INT32_MIN || value > INT32_MAX || type->modifier_count == COUNT_OF(type->modifiers))
        return FAIL_AT(p->err, type->position, SQLSTATE_INVALID_PARAMETER_VALUE,
                       "invalid type modifier");
    type->modifiers[type->modifier_count++] = (int32_t)value;
    return true;
}

static bool parse_modifiers(Parser *p, AstType *type) {
    if (!take(p, "(")) return true;
    do {
        AstExpr *modifier;
        TRY(parse_expr(p, &modifier) && add_modifier(p, modifier, type));
    } while (take(p, ","));
    return expect(p, ")");
}

// A length or a precision: one number with no sign.
static bool parse_size(Parser *p, AstType *type) {
    if (!take(p, "(")) return true;
    type->modifier_count = 1;
    return parse_int32(p, &type->modifiers[0]) && expect(p, ")");
}

static AstIntervalField take_field(Parser *p, AstIntervalField first, AstIntervalField last) {
    static const char *const names[] = {"", "year", "month", "day", "hour", "minute", "second"};
    for (AstIntervalField field = first; field <= last; field++)
        if (take(p, names[field])) return field;
    return AST_FIELD_NONE;
}

static bool parse_interval_fields(Parser *p, AstType *type) {
    AstIntervalField first = take_field(p, AST_FIELD_YEAR, AST_FIELD_SECOND);
    AstIntervalField finest = first <= AST_FIELD_MONTH ? AST_FIELD_MONTH : AST_FIELD_SECOND;
    type->first_field = type->last_field = first;
    if (first != AST_FIELD_NONE && first != finest && take(p, "to")) {
        type->last_field = take_field(p, first + 1, finest);
        if (type->last_field == AST_FIELD_NONE) return syntax_error(p);
    }
    return type->last_field != AST_FIELD_SECOND || parse_size(p, type);
}

// ---- Types spelt with keywords. Each rule reads what follows the first word.

static bool parse_float(Parser *p, AstType *type) {
    int32_t position = peek(p, 1)->position;
    TRY(parse_size(p, type));
    if (type->modifier_count == 0) return true;
    int32_t bits = type->modifiers[0];
    if (bits < 1 || bits > FLOAT8_BITS)
        return FAIL_AT(p->err, position, SQLSTATE_INVALID_PARAMETER_VALUE,
                       "precision for type float must be %s",
                       bits < 1 ? "at least 1 bit" : "less than 54 bits");
    type->name = bits <= FLOAT4_BITS ? "float4" : "float8";
    type->modifiers[--type->modifier_count] = 0;
    return true;
}

static bool parse_character(Parser *p, AstType *type) {
    if (take(p, "varying")) type->name = "varchar";
    return parse_size(p, type);
}

static bool parse_bit(Parser *p, AstType *type) {
    if (take(p, "varying")) type->name = "varbit";
    return parse_modifiers(p, type);
}

static bool parse_time(Parser *p, AstType *type) {
    TRY(parse_size(p, type));
    if (take_both(p, "with", "time")) {
        type->name = strcmp(type->name, "time") == 0 ? "timetz" : "timestamptz";
        return expect(p, "zone");
    }
    return !take(p, "without") || (expect(p, "time") && expect(p, "zone"));
}

typedef struct KeywordType {
    const char *first_word, *second_word;
    const char *name;
    bool (*parse_rest)(Parser *p, AstType *type);
} KeywordType;

static const KeywordType keyword_types[] = {
    {"smallint", NULL, "int2", NULL},
    {"int", NULL, "int4", NULL},
    {"integer", NULL, "int4", NULL},
    {"bigint", NULL, "int8", NULL},
    {"real", NULL, "float4", NULL},
    {"double", "precision", "float8", NULL},
    {"float", NULL, "float8", parse_float},
    {"numeric", NULL, "numeric", parse_modifiers},
    {"decimal", NULL, "numeric", parse_modifiers},
    {"dec", NULL, "numeric", parse_modifiers},
    {"boolean", NULL, "bool", NULL},
    {"bit", NULL, "bit", parse_bit},
    {"varchar", NULL, "varchar", parse_size},
    {"char", NULL, "bpchar", parse_character},
    {"character", NULL, "bpchar", parse_character},
    {"nchar", NULL, "bpchar", parse_character},
    {"national", "char", "bpchar", parse_character},
    {"national", "character", "bpchar", parse_character},
    {"time", NULL, "time", parse_time},
    {"timestamp", NULL, "timestamp", parse_time},
    {"interval", NULL, "interval", parse_size},
};

static const KeywordType *find_keyword_type(const Parser *p) {
    for (size_t i = 0; i < COUNT_OF(keyword_types); i++) {
        const KeywordType *type = &keyword_types[i];
        if (at(p, type->first_word) &&
            (!type->second_word || token_is(peek(p, 1), type->second_word)))
            return type;
    }
    return NULL;
}

static bool parse_keyword_type(Parser *p, const KeywordType *keyword, AstType **out) {
    TRY(parser_new_type(p, keyword->name, here(p), out));
    advance(p);
    if (keyword->second_word) advance(p);
    return !keyword->parse_rest || keyword->parse_rest(p, *out);
}

static bool is_bare(const AstType *type, const char *name) {
    return type->modifier_count == 0 && strcmp(type->name, name) == 0;
}

// ---- Type names

static bool new_named_type(Parser *p, const AstNameList *names, AstType **out) {
    AstName name = names->items[names->count - 1];
    if (names->count != 2 || strcmp(names->items[0].text, "pg_catalog") != 0)
        TRY(parser_join_names(p, names, &name));
    return parser_new_type(p, name.text, names->items[0].position, out);
}

static bool add_member(Parser *p, AstType *type, AstType *member) {
    TRY(parser_raise(p, &type->height, member->height));
    return ARRAY_PUSH(p->arena, &type->members, member, p->err);
}

static bool parse_member(Parser *p, AstType *type) {
    AstType *member;
    return parse_type_name(p, &member) && add_member(p, type, member);
}

// STRUCT(a int, ...) or MAP(key, value).
static bool parse_nested_type(Parser *p, AstType **out) {
    bool is_map = at(p, "map");
    TRY(parser_new_type(p, is_map ? "map" : "struct", here(p), out));
    advance(p);
    TRY(expect(p, "(") && parser_enter(p));
    if (is_map) {
        TRY(parse_member(p, *out) && expect(p, ",") && parse_member(p, *out));
    } else {
        do {
            TRY(parse_name_onto(p, WORD_RESERVED, &(*out)->member_names) && parse_member(p, *out));
        } while (take_comma(p));
    }
    parser_leave(p);
    return expect(p, ")");
}

static bool parse_element_type(Parser *p, AstType **out) {
    if (at_both(p, "struct", "(") || at_both(p, "map", "(")) return parse_nested_type(p, out);
    if (at(p, "setof")) return unsupported(p, "SETOF");
    const KeywordType *keyword = find_keyword_type(p);
    if (keyword) {
        TRY(parse_keyword_type(p, keyword, out));
        AstType *type = *out;
        if (is_bare(type, "interval")) TRY(parse_interval_fields(p, type));
        if (is_bare(type, "bpchar") || is_bare(type, "bit"))
            type->modifiers[type->modifier_count++] = 1;
    } else {
        AstNameList names = {0};
        TRY(parse_qualified_name(p, WORD_FUNCTION, &names));
        TRY(new_named_type(p, &names, out) && parse_modifiers(p, *out));
    }
    return true;
}

static bool wrap_in_array(Parser *p, AstType **type) {
    AstType *element = *type;
    return parser_new_type(p, "[]", element->position, type) && add_member(p, *type, element);
}

// As in PostgreSQL, a size between the brackets means nothing.
bool parse_type_name(Parser *p, AstType **out) {
    TRY(parse_element_type(p, out));
    int32_t size;
    if (take(p, "array")) {
        if (take(p, "[")) TRY(parse_int32(p, &size) && expect(p, "]"));
        return wrap_in_array(p, out);
    }
    while (take(p, "[")) {
        if (!at(p, "]")) TRY(parse_int32(p, &size));
        TRY(expect(p, "]") && wrap_in_array(p, out));
    }
    return true;
}

// ---- Typed literals

static bool parse_string_of_type(Parser *p, AstType *type, AstExpr **out) {
    if (!at_kind(p, TOKEN_STRING)) return syntax_error(p);
    TRY(parse_literal(p, AST_STRING, out));
    return parser_wrap_in_cast(p, type, type->position, out);
}

// These keywords can also name columns, so the next token decides.
bool parser_at_keyword_literal(const Parser *p) {
    const KeywordType *keyword = find_keyword_type(p);
    if (!keyword) return false;
    const Token *next = peek(p, 1);
    if (keyword->second_word || next->kind == TOKEN_STRING) return true;
    return keyword->parse_rest &&
           (token_is(next, "(") || token_is(next, "varying") || token_is(next, "without") ||
            (token_is(next, "with") && token_is(peek(p, 2), "time")));
}

bool parse_keyword_literal(Parser *p, AstExpr **out) {
    const KeywordType *keyword = find_keyword_type(p);
    assert(keyword);
    AstType *type;
    TRY(parse_keyword_type(p, keyword, &type) && parse_string_of_type(p, type, out));
    return !is_bare(type, "interval") || parse_interval_fields(p, type);
}

bool parse_named_literal(Parser *p, const AstNameList *name, const AstExprList *modifiers,
                         AstExpr **out) {
    AstType *type;
    TRY(new_named_type(p, name, &type));
    for (uint32_t i = 0; i < modifiers->count; i++)
        TRY(add_modifier(p, modifiers->items[i], type));
    return parse_string_of_type(p, type, out);
}
