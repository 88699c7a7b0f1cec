#include "expr/build/overload.h"

#include "expr/function_index.h"

// Rows of one name that can take the same arguments.
enum { MAX_CANDIDATES = 256 };

typedef struct Candidate {
    const Function *function;
    Signature signature;
} Candidate;

typedef struct Resolution {
    const Expr *const *args;
    const char *const *names;
    uint32_t arg_count;
    bool is_binary_operator;
    Candidate *candidates;
    uint32_t count;
} Resolution;

static bool is_preferred(TypeId id) {
    return id == TYPE_BOOL || id == TYPE_FLOAT64 || id == TYPE_TEXT || id == TYPE_TIMESTAMPTZ ||
           id == TYPE_INTERVAL;
}

bool function_is_operator(const char *name) {
    return name[0] != '\0' && strchr("+-*/<>=~!@#%^&|`?", name[0]);
}

Type overload_operand_type(Type type, Type other) {
    bool widens = type.id == TYPE_FLOAT32 && other.id != TYPE_FLOAT32 && type_is_number(other);
    return widens ? type_of(TYPE_FLOAT64) : type;
}

static Type arg_type(const Resolution *resolution, uint32_t arg) {
    Type type = resolution->args[arg]->type;
    if (resolution->is_binary_operator)
        type = overload_operand_type(type, resolution->args[1 - arg]->type);
    if (type.system == SYSTEM_XID) return type;             // It is no number.
    if (type.id == TYPE_UINT32) return type_of(TYPE_INT64); // An oid too.
    return type.id == TYPE_VARCHAR ? type_of(TYPE_TEXT) : type_for_postgres(type);
}

static bool converts(Type from, ParameterType to) {
    if (from.id == TYPE_UNKNOWN || to.id == TYPE_UNKNOWN) return true;
    if (from.id == TYPE_LIST && to.id == TYPE_LIST)
        return converts(from.child_count > 0 ? type_element(from) : type_of(TYPE_UNKNOWN),
                        (ParameterType){.id = to.element, .system = to.system});
    if (to.system && to.id != TYPE_LIST)
        return cast_context(from, system_type(to.system)) == CAST_IMPLICIT;
    if (from.id == to.id) return true;
    if (to.id == TYPE_NUMERIC) return type_is_integer(from);
    return !type_is_nested(type_of(to.id)) && cast_context(from, type_of(to.id)) == CAST_IMPLICIT;
}

static uint32_t position_of(const Resolution *resolution, const Signature *signature,
                            uint32_t arg) {
    const char *name = resolution->names ? resolution->names[arg] : NULL;
    return name ? signature_find(signature, name) : arg;
}

static ParameterType parameter_of(const Resolution *resolution, uint32_t candidate, uint32_t arg) {
    const Signature *signature = &resolution->candidates[candidate].signature;
    return signature_parameter(signature, position_of(resolution, signature, arg));
}

// Whether each argument has a parameter of its own, and each required parameter an argument.
static bool fills(const Resolution *resolution, const Signature *signature) {
    if (signature->is_variadic)
        return !resolution->names && resolution->arg_count >= signature->parameter_count;
    uint32_t filled = 0;
    for (uint32_t i = 0; i < resolution->arg_count; i++) {
        uint32_t position = position_of(resolution, signature, i);
        if (position >= signature->parameter_count || (filled >> position & 1)) return false;
        filled |= 1U << position;
    }
    uint32_t required = (1U << signature->required_count) - 1;
    return (filled & required) == required;
}

static void find_candidates(Resolution *resolution, const char *name) {
    for (const FunctionEntry *entry = function_index_find(name); entry; entry = entry->next) {
        const Function *function = entry->function;
        if (function->alias_of) {
            find_candidates(resolution, function->alias_of);
            continue;
        }
        assert(resolution->count < MAX_CANDIDATES);
        Candidate *candidate = &resolution->candidates[resolution->count];
        *candidate = (Candidate){function, function_entry_signature(entry)};
        bool accepts = fills(resolution, &candidate->signature);
        for (uint32_t i = 0; accepts && i < resolution->arg_count; i++)
            accepts =
                converts(arg_type(resolution, i), parameter_of(resolution, resolution->count, i));
        resolution->count += accepts;
    }
}

// Says whether a candidate's `parameter` suits an argument of type `arg`. `hint` is the rule's own.
typedef bool Rule(Type arg, ParameterType parameter, TypeId hint);

static bool is_exact(Type arg, ParameterType parameter, TypeId hint) {
    TypeId id = arg.id == TYPE_UNKNOWN ? hint : arg.id;
    return id != TYPE_UNKNOWN && id == parameter.id;
}

// A row made for nested values comes before one that takes anything, as in `array || text`.
static bool is_exact_nested(Type arg, ParameterType parameter, TypeId hint) {
    return type_is_nested(arg) && is_exact(arg, parameter, hint);
}

static bool is_exact_element(Type arg, ParameterType parameter, TypeId hint) {
    return arg.id == TYPE_LIST &&
           is_exact(type_element(arg), (ParameterType){.id = parameter.element}, hint);
}

static bool is_exact_or_preferred(Type arg, ParameterType parameter, TypeId hint) {
    if (arg.id == TYPE_UNKNOWN) return false;
    return is_exact(arg, parameter, hint) ||
           (is_preferred(parameter.id) && type_category(parameter.id) == type_category(arg.id));
}

static bool takes_hint(Type arg, ParameterType parameter, TypeId hint) {
    return arg.id != TYPE_UNKNOWN || converts(type_of(hint), parameter);
}

// Between an array and a map, a literal is the one that PostgreSQL has.
static bool takes_literal_as_array(Type arg, ParameterType parameter, TypeId hint) {
    UNUSED(hint);
    return arg.id != TYPE_UNKNOWN || parameter.id != TYPE_MAP;
}

// Keeps the candidates for which `rule` holds at the most arguments, if those are at least `least`.
static void keep_best(Resolution *resolution, Rule *rule, TypeId hint, uint32_t least) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < resolution->count; i++) {
        Candidate candidate = resolution->candidates[i];
        uint32_t score = 0;
        for (uint32_t arg = 0; arg < resolution->arg_count; arg++)
            score += rule(arg_type(resolution, arg), parameter_of(resolution, i, arg), hint);
        if (score < least) continue;
        if (score > least) kept = 0;
        least = score;
        resolution->candidates[kept++] = candidate;
    }
    if (kept > 0) resolution->count = kept;
}

// What the candidates would have a quoted literal be.
typedef struct Leaning {
    TypeCategory category;
    bool has_preferred; // Some candidate takes the category's preferred type.
} Leaning;

// A string if any candidate takes one there, or else the category that all take. False if none.
static bool find_leaning(const Resolution *resolution, uint32_t arg, Leaning *out) {
    *out = (Leaning){.category = type_category(parameter_of(resolution, 0, arg).id)};
    bool agree = true;
    for (uint32_t i = 0; i < resolution->count; i++) {
        TypeId id = parameter_of(resolution, i, arg).id;
        TypeCategory category = type_category(id);
        agree &= category == out->category;
        if (category == CATEGORY_STRING && out->category != category) *out = (Leaning){category};
        if (category == out->category) out->has_preferred |= is_preferred(id);
    }
    return agree || out->category == CATEGORY_STRING;
}

// Keeps the candidates that suit every literal's leaning, if each has one and some candidate does.
static void settle_literals(Resolution *resolution) {
    bool is_out[MAX_CANDIDATES] = {false};
    for (uint32_t arg = 0; arg < resolution->arg_count; arg++) {
        if (resolution->args[arg]->type.id != TYPE_UNKNOWN) continue;
        Leaning leaning;
        if (!find_leaning(resolution, arg, &leaning)) return;
        for (uint32_t i = 0; i < resolution->count; i++) {
            TypeId id = parameter_of(resolution, i, arg).id;
            is_out[i] |=
                type_category(id) != leaning.category || leaning.has_preferred != is_preferred(id);
        }
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < resolution->count; i++)
        if (!is_out[i]) resolution->candidates[kept++] = resolution->candidates[i];
    if (kept > 0) resolution->count = kept;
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

bool overload_resolve(const ExprBuilder *builder, const char *name, const Expr *const *args,
                      const char *const *names, uint32_t count, const Function **out,
                      Signature *signature) {
    Candidate candidates[MAX_CANDIDATES];
    Resolution resolution = {.args = args,
                             .names = names,
                             .arg_count = count,
                             .is_binary_operator = count == 2 && function_is_operator(name),
                             .candidates = candidates};
    find_candidates(&resolution, name);
    TypeId known = known_type(&resolution);
    if (resolution.is_binary_operator) keep_best(&resolution, is_exact, known, count);
    keep_best(&resolution, is_exact_nested, TYPE_UNKNOWN, 0);
    keep_best(&resolution, is_exact, TYPE_UNKNOWN, 0);
    keep_best(&resolution, is_exact_element, TYPE_UNKNOWN, 0);
    keep_best(&resolution, is_exact_or_preferred, TYPE_UNKNOWN, 0);
    if (resolution.count > 1) settle_literals(&resolution);
    keep_best(&resolution, takes_hint, known, count);
    keep_best(&resolution, takes_literal_as_array, TYPE_UNKNOWN, count);
    if (resolution.count != 1) {
        overload_error(builder, name, args, count, resolution.count > 1);
        return false;
    }
    *out = candidates[0].function;
    *signature = candidates[0].signature;
    return true;
}
