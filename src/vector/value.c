#include "vector/value.h"

#include <math.h>

Value value_null(Type type) {
    return (Value){.type = type, .is_null = true, .as.i128 = 0};
}

Value value_bool(bool boolean) {
    return value_integer(type_of(TYPE_BOOL), boolean);
}

Value value_integer(Type type, Int128 number) {
    Value value = {.type = type, .as.i128 = 0};
    storage_store_integer(type_storage(type), &value.as, 0, number);
    return value;
}

Value value_float(Type type, double number) {
    Value value = {.type = type, .as.i128 = 0};
    if (type.id == TYPE_FLOAT32)
        value.as.f32 = (float)number;
    else
        value.as.f64 = number;
    return value;
}

Value value_string(Type type, const char *text, size_t length) {
    return (Value){.type = type, .as.string = string_make(text, length)};
}

Int128 value_as_integer(const Value *value) {
    return storage_load_integer(type_storage(value->type), &value->as, 0);
}

double value_as_float(const Value *value) {
    return value->type.id == TYPE_FLOAT32 ? value->as.f32 : value->as.f64;
}

bool value_is_nan(const Value *value) {
    return !value->is_null && type_is_float(value->type) && isnan(value_as_float(value));
}

int value_compare(const Value *a, const Value *b) {
    return storage_compare(type_storage(a->type), &a->as, &b->as);
}

bool value_identical(const Value *a, const Value *b) {
    if (!type_equal(a->type, b->type) || a->is_null != b->is_null) return false;
    if (a->is_null) return true;
    if (type_storage(a->type) == STORAGE_STRING) return string_equal(&a->as.string, &b->as.string);
    return memcmp(&a->as, &b->as, type_width(a->type)) == 0;
}
