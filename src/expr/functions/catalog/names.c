// Functions between names and what they stand for: objects, types, keywords and encodings.
#include "expr/cast/reg_cast.h"
#include "expr/functions/arguments.h"
#include "expr/functions/hooks.h"
#include "expr/functions/nested/list_call.h"
#include "expr/functions/text_result.h"
#include "expr/session/catalog_view.h"
#include "sql/identifier.h"
#include "sql/keywords.h"
#include "vector/pg_type.h"

static String string_of(const char *text) {
    return string_make(text, strlen(text));
}

// ---- Objects and types

// Unlike a cast, it takes digits for a name.
static bool unidentified_row(const Call *call, size_t row) {
    Reg reg = {.name = call_text(call, 0, row)};
    if (cursor_done(&reg.name))
        return FAIL(call->err, SQLSTATE_INVALID_NAME, "invalid name syntax");
    return reg_pack(reg, call->scratch, &CALL_RESULT(String, call, row), call->err);
}
ROW_KERNEL(unidentified)

// Puts the answer in place of the argument.
static bool bind_to_reg(BIND_PARAMETERS) {
    static const Function written = {.name = "object_name",
                                     .signature = "(name text) -> any",
                                     .kernel = unidentified,
                                     .flags = FUNCTION_CAN_FAIL};
    const Expr *name = build_bound_call(builder, &written, *result, args, 1);
    args[0] = build_identified(builder, name, UNKNOWN_GIVES_NULL);
    return args[0] != NULL;
}

static bool format_type_row(const Call *call, size_t row, Buffer *out) {
    if (call_arg_is_null(call, 0, row)) return call_set_null(call, row);
    const int32_t *modifier = call_datum(call, 1, row);
    buffer_append_text(out, pg_type_format(CALL_ARG(uint32_t, call, 0, row), modifier).text);
    return true;
}
WRITING_KERNEL(format_type)

static bool type_names_row(const Call *call, size_t row, Buffer *out) {
    PackedList types = call_list(call, 0, row);
    for (uint32_t i = 0; i < types.count; i++) {
        Datum oid;
        packed_list_get(&types, i, &oid);
        buffer_format(out, "%s%s", i > 0 ? ", " : "", pg_type_format((uint32_t)oid.i32, NULL).text);
    }
    return true;
}
WRITING_KERNEL(type_names)

static bool first_text_row(const Call *call, size_t row) {
    return call_put(call, row, call_string(call, 0, row));
}
ROW_KERNEL(first_text)

// ---- Identifiers and keywords

static bool is_identifier_character(char character) {
    return ascii_is_letter(character) || ascii_is_digit(character) || character == '_' ||
           character == '$' || (uint8_t)character >= 0x80;
}

static bool parse_ident_list(const Call *call, size_t row, ListBuilder *out) {
    TextCursor whole = call_text(call, 0, row);
    TextCursor rest = whole;
    AstNameList names;
    TRY(identifier_split(&rest, is_identifier_character, call->scratch, &names, call->err));
    bool is_valid = names.count > 0 && (cursor_done(&rest) || !CALL_ARG(uint8_t, call, 1, row));
    for (uint32_t i = 0; i < names.count; i++) {
        const AstName *name = &names.items[i];
        is_valid &= name->quoted || (!ascii_is_digit(name->text[0]) && name->text[0] != '$');
        String part = string_of(name->text);
        list_builder_add(out, &part);
    }
    return is_valid || FAIL(call->err, SQLSTATE_INVALID_PARAMETER_VALUE,
                            "string is not a valid identifier: \"%.*s\"", QUOTED(whole));
}
LIST_KERNEL(parse_ident)

static bool keywords_list(const Call *call, size_t row, ListBuilder *out) {
    static const char *const classes[][2] = {
        [WORD_PLAIN] = {"U", "unreserved"},
        [WORD_COLUMN] = {"C", "unreserved (cannot be function or type name)"},
        [WORD_FUNCTION] = {"T", "reserved (can be function or type name)"},
        [WORD_RESERVED] = {"R", "reserved"}};
    UNUSED(row);
    for (const char *word = ""; (word = keyword_after(word));) {
        const char *const *class = classes[keyword_class(word)];
        bool is_bare = !keyword_needs_as(word);
        String texts[] = {string_of(word), string_of(class[0]), string_of(class[1]),
                          string_of(is_bare ? "can be bare label" : "requires AS")};
        const void *fields[] = {&texts[0], &texts[1], &is_bare, &texts[2], &texts[3]};
        String keyword;
        TRY(packed_struct_make(type_element(call->result->type), fields, call->scratch, &keyword,
                               call->err));
        list_builder_add(out, &keyword);
    }
    return true;
}
LIST_KERNEL(keywords)

static bool bind_keywords(BIND_PARAMETERS) {
    UNUSED(args);
    Type text = type_of(TYPE_TEXT);
    const Field fields[] = {{"word", text},
                            {"catcode", system_type(SYSTEM_CHAR)},
                            {"barelabel", type_of(TYPE_BOOL)},
                            {"catdesc", text},
                            {"baredesc", text}};
    return type_struct(fields, COUNT_OF(fields), builder->arena, result, builder->err) &&
           type_list(*result, builder->arena, result, builder->err);
}

// ---- Encodings

// In the order of PostgreSQL's numbers.
// clang-format off
static const char *const encodings[] = {
    "SQL_ASCII", "EUC_JP", "EUC_CN", "EUC_KR", "EUC_TW", "EUC_JIS_2004", "UTF8", "MULE_INTERNAL",
    "LATIN1", "LATIN2", "LATIN3", "LATIN4", "LATIN5", "LATIN6", "LATIN7", "LATIN8", "LATIN9",
    "LATIN10", "WIN1256", "WIN1258", "WIN866", "WIN874", "KOI8R", "WIN1251", "WIN1252",
    "ISO_8859_5", "ISO_8859_6", "ISO_8859_7", "ISO_8859_8", "WIN1250", "WIN1253", "WIN1254",
    "WIN1255", "WIN1257", "KOI8U", "SJIS", "BIG5", "GBK", "UHC", "GB18030", "JOHAB",
    "SHIFT_JIS_2004",
};
// clang-format on

enum { UTF8_ENCODING = 6 };

static bool encoding_name_row(const Call *call, size_t row) {
    uint32_t number = call->arg_count > 0 ? CALL_ARG(uint32_t, call, 0, row) : UTF8_ENCODING;
    CALL_RESULT(String, call, row) =
        string_of(number < COUNT_OF(encodings) ? encodings[number] : "");
    return true;
}
ROW_KERNEL(encoding_name)

// Only letters and digits count, in any case.
static bool names_encoding(TextCursor text, const char *name) {
    for (; !cursor_done(&text); text.at++) {
        if (!ascii_is_letter(*text.at) && !ascii_is_digit(*text.at)) continue;
        if (*name == '_') name++;
        if (ascii_lower(*text.at) != ascii_lower(*name++)) return false;
    }
    return *name == '\0';
}

static bool encoding_number_row(const Call *call, size_t row) {
    int32_t number = COUNT_OF(encodings) - 1;
    while (number >= 0 && !names_encoding(call_text(call, 0, row), encodings[number]))
        number--;
    CALL_RESULT(int32_t, call, row) = number;
    return true;
}
ROW_KERNEL(encoding_number)

#define FINDS_OBJECT .kernel = call_same_bytes, .bind = bind_to_reg

// clang-format off
const Function name_functions[] = {
    {.name = "to_regclass", .signature = "(name text) -> regclass", FINDS_OBJECT,
     .doc = "The relation with this name, or NULL where a cast would fail.",
     .example = "to_regclass('pg_catalog.pg_class')", .result = "pg_class"},
    {.name = "to_regtype", .signature = "(name text) -> regtype", FINDS_OBJECT,
     .doc = "Likewise for a type.", .example = "to_regtype('int4[]')", .result = "integer[]"},
    {.name = "to_regnamespace", .signature = "(name text) -> regnamespace", FINDS_OBJECT,
     .doc = "Likewise for a schema.", .example = "to_regnamespace('PUBLIC')", .result = "public"},
    {.name = "to_regrole", .signature = "(name text) -> regrole", FINDS_OBJECT,
     .doc = "Likewise for a user.", .example = "to_regrole('nobody') IS NULL", .result = "t"},
    {.name = "to_regproc", .signature = "(name text) -> regproc", FINDS_OBJECT,
     .doc = "Likewise for a function with no overloads.",
     .example = "to_regproc('now')", .result = "now"},
    {.name = "to_regprocedure", .signature = "(name text) -> regprocedure", FINDS_OBJECT,
     .doc = "Likewise for a function with these types of argument.",
     .example = "to_regprocedure('chr(int8)')", .result = "chr(bigint)"},
    {.name = "format_type", .signature = "(type oid, modifier integer) -> text",
     .kernel = format_type, .flags = FUNCTION_HANDLES_NULLS | FUNCTION_MAY_BE_NULL,
     .doc = "A type as SQL writes it. The modifier may be NULL.",
     .example = "format_type(1043, 14)", .result = "character varying(10)"},
    {.name = "oidvectortypes", .signature = "(types oidvector) -> text", .kernel = type_names,
     .doc = "The names of several types.",
     .example = "oidvectortypes('23 25')", .result = "integer, text"},
    {.name = "pg_get_expr",
     .signature = "(expression pg_node_tree, relation oid, pretty boolean = false) -> text",
     .kernel = first_text, .doc = "An expression from a catalog, such as a default, as it was written.",
     .example = "pg_get_expr(NULL, 0) IS NULL", .result = "t"},
    {.name = "parse_ident", .signature = "(name text, strict boolean = true) -> text[]",
     .kernel = parse_ident, .flags = FUNCTION_CAN_FAIL,
     .doc = "The parts of a qualified name. Unless `strict`, anything may follow it.",
     .example = "parse_ident('Sales.\"Q1\"')", .result = "{sales,Q1}"},
    {.name = "pg_get_keywords", .signature = "() -> array", .kernel = keywords,
     .flags = FUNCTION_RETURNS_SET, .bind = bind_keywords,
     .doc = "A row for each keyword that cannot stand wherever a name can.",
     .example = "(SELECT catcode FROM pg_get_keywords() WHERE word = 'join')", .result = "T"},
    {.name = "pg_encoding_to_char", .signature = "(encoding integer) -> name",
     .kernel = encoding_name, .doc = "The name of the encoding with this number.",
     .example = "pg_encoding_to_char(6)", .result = "UTF8"},
    {.name = "pg_char_to_encoding", .signature = "(encoding text) -> integer",
     .kernel = encoding_number, .doc = "The reverse, or -1.",
     .example = "pg_char_to_encoding('utf-8')", .result = "6"},
    {.name = "getdatabaseencoding", .signature = "() -> name", .kernel = encoding_name,
     .doc = "The encoding of all text.", .example = "getdatabaseencoding()", .result = "UTF8"},
    {.name = "pg_client_encoding", .alias_of = "getdatabaseencoding"},
    {0},
};
// clang-format on
