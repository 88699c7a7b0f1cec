// A function's signature, read from the text that expr/function.h describes.
#pragma once

#include "vector/system_type.h"
#include "vector/text/text_cursor.h"

enum { SIGNATURE_MAX_PARAMETERS = 10 };

// The type that a signature declares for a parameter or for its result.
typedef struct ParameterType {
    TypeId id;         // TYPE_UNKNOWN stands for "any".
    TypeId element;    // Of a list. TYPE_UNKNOWN if any will do.
    SystemType system; // Of the type, or of the element if that is given.
} ParameterType;

typedef struct Signature {
    const char *text;
    ParameterType parameters[SIGNATURE_MAX_PARAMETERS];
    uint32_t parameter_count;
    uint32_t required_count; // The others have defaults.
    bool is_variadic;
    ParameterType result;
} Signature;

Signature signature_parse(const char *text);

static inline ParameterType signature_parameter(const Signature *signature, uint32_t arg) {
    return signature->parameters[MIN(arg, signature->parameter_count - 1)];
}

// The position of the parameter with this name, or `parameter_count`.
uint32_t signature_find(const Signature *signature, const char *name);

// The literal that a parameter from `required_count` on takes when it is left out.
TextCursor signature_default(const Signature *signature, uint32_t index);

// Whether it says "array", "record" or "map", and so leaves the children open.
static inline bool parameter_type_is_open(ParameterType parameter) {
    return type_is_nested(type_of(parameter.id)) && parameter.element == TYPE_UNKNOWN &&
           !parameter.system;
}

// Its type, or that of its element, without children.
static inline Type parameter_type_leaf(ParameterType parameter) {
    if (parameter.system) return system_type(parameter.system);
    return type_of(parameter.element ? parameter.element : parameter.id);
}

// For a parameter that is not open.
MUST_USE bool parameter_type_resolve(ParameterType parameter, Arena *arena, Type *out, Error *err);
