#include "expr/signature.h"

static bool spells(TextCursor text, const char *name) {
    size_t length = cursor_left(&text);
    return name && *name == *text.at && strncmp(text.at, name, length) == 0 && name[length] == '\0';
}

static Type find_type(TextCursor text) {
    static const char *const short_names[TYPE_COUNT] = {[TYPE_UNKNOWN] = "any",
                                                        [TYPE_FLOAT64] = "double",
                                                        [TYPE_VARCHAR] = "varchar",
                                                        [TYPE_CHAR] = "char",
                                                        [TYPE_TIME] = "time",
                                                        [TYPE_TIMESTAMP] = "timestamp",
                                                        [TYPE_TIMESTAMPTZ] = "timestamptz"};
    for (TypeId id = 0; id < TYPE_COUNT; id++)
        if (spells(text, short_names[id]) || spells(text, type_id_name(id))) return type_of(id);
    for (SystemType tag = SYSTEM_OID; tag < SYSTEM_TYPE_COUNT; tag++)
        if (spells(text, system_type_name(tag))) return system_type(tag);
    assert(!"a signature names an unknown type");
    return type_of(TYPE_UNKNOWN);
}

static ParameterType read_type(const char *at) {
    size_t length = strcspn(at, ",.)[=");
    Type type = find_type(cursor_trim((TextCursor){at, at + length}));
    if (at[length] == '[') return (ParameterType){TYPE_LIST, type.id, type.system};
    return (ParameterType){.id = type.id, .system = type.system};
}

// From the start of one parameter to that of the next, or to the closing parenthesis.
static const char *next_parameter(const char *at) {
    at += strcspn(at, ",)");
    return at + strspn(at, ", ");
}

Signature signature_parse(const char *text) {
    Signature signature = {.text = text};
    const char *at = text + strlen("(");
    for (; *at != ')'; at = next_parameter(at)) {
        assert(signature.parameter_count < SIGNATURE_MAX_PARAMETERS);
        signature.parameters[signature.parameter_count++] = read_type(strchr(at, ' ') + 1);
        char ending = at[strcspn(at, ",.)=")];
        signature.is_variadic = ending == '.';
        if (ending != '=') signature.required_count = signature.parameter_count;
    }
    signature.result = read_type(at + strlen(") -> "));
    return signature;
}

uint32_t signature_find(const Signature *signature, const char *name) {
    uint32_t index = 0;
    for (const char *at = signature->text + 1; *at != ')'; at = next_parameter(at), index++)
        if (spells((TextCursor){at, strchr(at, ' ')}, name)) break;
    return index;
}

TextCursor signature_default(const Signature *signature, uint32_t index) {
    const char *at = signature->text + 1;
    for (uint32_t i = 0; i < index; i++)
        at = next_parameter(at);
    at = strchr(at, '=') + 1;
    TextCursor literal = cursor_trim((TextCursor){at, at + strcspn(at, ",)")});
    if (cursor_accept(&literal, '\'')) literal.end--;
    return literal;
}

bool parameter_type_resolve(ParameterType parameter, Arena *arena, Type *out, Error *err) {
    *out = parameter_type_leaf(parameter);
    return parameter.element == TYPE_UNKNOWN || type_list(*out, arena, out, err);
}
