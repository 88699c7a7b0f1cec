#include "expr/overload.h"

enum { MAX_OVERLOADS = 64 };

typedef enum Category {
    CATEGORY_ANY,
    CATEGORY_BOOLEAN,
    CATEGORY_NUMBER,
    CATEGORY_STRING,
    CATEGORY_DATETIME,
    CATEGORY_TIMESPAN,
    CATEGORY_OTHER,
} Category;

typedef struct Candidate {
    const Function *function;
    Signature signature;
} Candidate;

typedef struct Resolution {
    const Expr *const *args;
    uint32_t arg_count;
    bool is_binary_operator;
    Candidate candidates[MAX_OVERLOADS];
    uint32_t count;
} Resolution;

static bool spells(const char *text, size_t length, const char *name) {
    return strlen(name) == length && memcmp(text, name, length) == 0;
}

static TypeId parse_type(const char *text, size_t length) {
    static const char *const short_names[TYPE_COUNT] = {[TYPE_UNKNOWN] = "any",
                                                        [TYPE_FLOAT64] = "double",
                                                        [TYPE_TIME] = "time",
                                                        [TYPE_TIMESTAMP] = "timestamp",
                                                        [TYPE_TIMESTAMPTZ] = "timestamptz"};
    for (TypeId id = 0; id < TYPE_COUNT; id++) {
        if (spells(text, length, type_id_name(id))) return id;
        if (short_names[id] && spells(text, length, short_names[id])) return id;
    }
    assert(!"a signature names an unknown type");
    return TYPE_UNKNOWN;
}

Signature signature_of(const Function *function) {
    Signature signature = {0};
    const char *at = function->signature + strlen("(");
    while (*at != ')') {
        at = strchr(at, ' ') + 1; // Past the parameter's name.
        size_t length = strcspn(at, ",.)");
        assert(signature.parameter_count < SIGNATURE_MAX_PARAMETERS);
        signature.parameters[signature.parameter_count++] =
            parse_type(at, length - (at[length - 1] == ' '));
        size_t separator = strspn(at + length, ",. ");
        signature.is_variadic = memchr(at + length, '.', separator) != NULL;
        at += length + separator;
    }
    at += strlen(") -> ");
    signature.result = parse_type(at, strlen(at));
    return signature;
}

static Category category_of(TypeId id) {
    switch (id) {
    case TYPE_UNKNOWN: return CATEGORY_ANY;
    case TYPE_BOOL: return CATEGORY_BOOLEAN;
    case TYPE_TEXT: return CATEGORY_STRING;
    case TYPE_DATE:
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ: return CATEGORY_DATETIME;
    case TYPE_INTERVAL: return CATEGORY_TIMESPAN;
    default: return type_is_number(type_of(id)) ? CATEGORY_NUMBER : CATEGORY_OTHER;
    }
}

static bool is_preferred(TypeId id) {
    return id == TYPE_BOOL || id == TYPE_FLOAT64 || id == TYPE_TEXT || id == TYPE_TIMESTAMPTZ ||
           id == TYPE_INTERVAL;
}

static bool is_operator(const char *name) {
    return name[0] != '\0' && strchr("+-*/<>=~!@#%^&|`?", name[0]);
}

Type overload_operand_type(Type type, Type other) {
    bool widens = type.id == TYPE_FLOAT32 && other.id != TYPE_FLOAT32 && type_is_number(other);
    return widens ? type_of(TYPE_FLOAT64) : type;
}

// The integers that PostgreSQL lacks count as the first of its own types that holds them.
static Type arg_type(const Resolution *resolution, uint32_t arg) {
    Type type = resolution->args[arg]->type;
    if (resolution->is_binary_operator)
        type = overload_operand_type(type, resolution->args[1 - arg]->type);
    switch (type.id) {
    case TYPE_INT8:
    case TYPE_UINT8: return type_of(TYPE_INT16);
    case TYPE_UINT16: return type_of(TYPE_INT32);
    case TYPE_UINT32: return type_of(TYPE_INT64);
    case TYPE_UINT64: return cast_numeric_type(type);
    default: return type;
    }
}

static bool converts(Type from, TypeId to) {
    if (from.id == to || from.id == TYPE_UNKNOWN || to == TYPE_UNKNOWN) return true;
    if (to == TYPE_NUMERIC) return type_is_integer(from);
    return cast_context(from, type_of(to)) == CAST_IMPLICIT;
}

static bool accepts(const Resolution *resolution, const Signature *signature) {
    if (resolution->arg_count < signature->parameter_count) return false;
    if (resolution->arg_count > signature->parameter_count && !signature->is_variadic) return false;
    for (uint32_t i = 0; i < resolution->arg_count; i++)
        if (!converts(arg_type(resolution, i), signature_parameter(signature, i))) return false;
    return true;
}

static void search_table(Resolution *resolution, const Function *table, const char *name) {
    for (const Function *function = table; function->name; function++) {
        if (function->name[0] != name[0] || strcmp(function->name, name) != 0) continue;
        Candidate candidate = {function, signature_of(function)};
        if (!accepts(resolution, &candidate.signature)) continue;
        assert(resolution->count < MAX_OVERLOADS);
        resolution->candidates[resolution->count++] = candidate;
    }
}

static void find_candidates(Resolution *resolution, const char *name) {
    for (const FunctionTopic *const *topic = function_topics; *topic; topic++)
        for (const Function *const *table = (*topic)->tables; *table; table++)
            search_table(resolution, *table, name);
}

// Says whether a candidate's `parameter` suits an argument of type `arg`. `hint` is the rule's own.
typedef bool Rule(Type arg, TypeId parameter, TypeId hint);

static bool is_exact(Type arg, TypeId parameter, TypeId hint) {
    TypeId id = arg.id == TYPE_UNKNOWN ? hint : arg.id;
    return id != TYPE_UNKNOWN && id == parameter;
}

static bool is_exact_or_preferred(Type arg, TypeId parameter, TypeId hint) {
    if (arg.id == TYPE_UNKNOWN) return false;
    return is_exact(arg, parameter, hint) ||
           (is_preferred(parameter) && category_of(parameter) == category_of(arg.id));
}

static bool takes_hint(Type arg, TypeId parameter, TypeId hint) {
    return arg.id != TYPE_UNKNOWN || converts(type_of(hint), parameter);
}

// Keeps the candidates for which `rule` holds at the most arguments, if those are at least `least`.
static void keep_best(Resolution *resolution, Rule *rule, TypeId hint, uint32_t least) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < resolution->count; i++) {
        Candidate candidate = resolution->candidates[i];
        uint32_t score = 0;
        for (uint32_t arg = 0; arg < resolution->arg_count; arg++)
            score += rule(arg_type(resolution, arg), signature_parameter(&candidate.signature, arg),
                          hint);
        if (score < least) continue;
        if (score > least) kept = 0;
        least = score;
        resolution->candidates[kept++] = candidate;
    }
    if (kept > 0) resolution->count = kept;
}

// A quoted literal is text if any candidate takes text there. Otherwise, if all take one category,
// it is that category's preferred type.
static void settle_literal(Resolution *resolution, uint32_t arg) {
    TypeId choice = TYPE_UNKNOWN;
    bool agree = true;
    Category first = category_of(signature_parameter(&resolution->candidates->signature, arg));
    for (uint32_t i = 0; i < resolution->count; i++) {
        TypeId parameter = signature_parameter(&resolution->candidates[i].signature, arg);
        agree &= category_of(parameter) == first;
        if (is_preferred(parameter) && choice != TYPE_TEXT) choice = parameter;
    }
    if (choice == TYPE_UNKNOWN || (!agree && choice != TYPE_TEXT)) return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < resolution->count; i++)
        if (signature_parameter(&resolution->candidates[i].signature, arg) == choice)
            resolution->candidates[kept++] = resolution->candidates[i];
    resolution->count = kept;
}

// The one type of all the arguments that have a type, or TYPE_UNKNOWN.
static TypeId known_type(const Resolution *resolution) {
    TypeId known = TYPE_UNKNOWN;
    for (uint32_t i = 0; i < resolution->arg_count; i++) {
        TypeId id = arg_type(resolution, i).id;
        if (id == TYPE_UNKNOWN) continue;
        if (known != TYPE_UNKNOWN && known != id) return TYPE_UNKNOWN;
        known = id;
    }
    return known;
}

static bool is_textual(const Expr *arg) {
    return arg->type.id == TYPE_TEXT || arg->type.id == TYPE_UNKNOWN;
}

// PostgreSQL takes text after substring's first argument as a pattern, even if it spells a number.
static bool is_pattern_substring(const char *name, const Expr *const *args, uint32_t count) {
    return strcmp(name, "substring") == 0 && (count == 2 || count == 3) && is_textual(args[1]) &&
           is_textual(args[count - 1]) && !expr_is_null_constant(args[1]);
}

bool overload_resolve(const ExprBuilder *builder, const char *name, const Expr *const *args,
                      uint32_t count, const Function **out) {
    if (is_pattern_substring(name, args, count))
        return FAIL_AT(builder->err, builder->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                       "substring with a pattern is not supported yet");
    Resolution resolution = {
        .args = args, .arg_count = count, .is_binary_operator = count == 2 && is_operator(name)};
    find_candidates(&resolution, name);
    TypeId known = known_type(&resolution);
    if (resolution.is_binary_operator) keep_best(&resolution, is_exact, known, count);
    keep_best(&resolution, is_exact, TYPE_UNKNOWN, 0);
    keep_best(&resolution, is_exact_or_preferred, TYPE_UNKNOWN, 0);
    for (uint32_t i = 0; i < count && resolution.count > 1; i++)
        if (args[i]->type.id == TYPE_UNKNOWN) settle_literal(&resolution, i);
    keep_best(&resolution, takes_hint, known, count);
    if (resolution.count != 1) {
        overload_error(builder, name, args, count, resolution.count > 1);
        return false;
    }
    *out = resolution.candidates[0].function;
    return true;
}

static void describe_call(const char *name, const Expr *const *args, uint32_t count, Buffer *out) {
    if (is_operator(name) && count > 0) {
        if (count > 1) buffer_format(out, "%s ", type_id_name(args[0]->type.id));
        buffer_format(out, "%s %s", name, type_id_name(args[count - 1]->type.id));
        return;
    }
    buffer_format(out, "%s(", name);
    for (uint32_t i = 0; i < count; i++)
        buffer_format(out, "%s%s", i > 0 ? ", " : "", type_id_name(args[i]->type.id));
    buffer_append_char(out, ')');
}

// Whether this is one of PostgreSQL's operators for regular expressions, which tarn lacks.
static bool is_unbuilt_operator(const char *name, const Expr *const *args, uint32_t count) {
    const char *symbol = name + (name[0] == '!');
    bool is_match = strcmp(symbol, "~") == 0 || strcmp(symbol, "~*") == 0;
    return is_match && count == 2 && is_textual(args[0]) && is_textual(args[1]);
}

void overload_error(const ExprBuilder *builder, const char *name, const Expr *const *args,
                    uint32_t count, bool is_ambiguous) {
    Error *err = builder->err;
    Buffer buffer = buffer_new(builder->arena);
    describe_call(name, args, count, &buffer);
    const char *call = buffer_text(&buffer, err);
    if (!call) return;
    if (is_unbuilt_operator(name, args, count)) {
        error_set(err, builder->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                  "operator is not supported yet: %s", call);
        return;
    }

    const char *sqlstate = is_ambiguous ? SQLSTATE_AMBIGUOUS_FUNCTION : SQLSTATE_UNDEFINED_FUNCTION;
    const char *fault = is_ambiguous ? "is not unique" : "does not exist";
    if (is_operator(name))
        error_set(err, builder->position, sqlstate, "operator %s: %s", fault, call);
    else
        error_set(err, builder->position, sqlstate, "function %s %s", call, fault);

    const char *kind = is_operator(name) ? "operator" : "function";
    if (is_ambiguous)
        error_hint(err, "More than one %s fits. Cast the arguments to choose one.", kind);
    else
        error_hint(err, "No %s has this name and these argument types. A cast may help.", kind);
}
