// One value of any type: a constant, a statistic, a setting. Long text is borrowed.
#pragma once

#include "vector/type.h"

// Laid out as one element of a vector.
typedef union Datum {
    bool boolean;
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    Int128 i128;
    uint64_t u64;
    float f32;
    double f64;
    String string;
    Interval interval;
} Datum;

typedef struct Value {
    Type type;
    bool is_null;
    Datum as;
} Value;

Value value_null(Type type);
Value value_bool(bool boolean);

// For any type stored as an integer, in its stored units. The number must fit the type.
Value value_integer(Type type, Int128 number);
Value value_float(Type type, double number);
Value value_string(Type type, const char *text, size_t length);

Int128 value_as_integer(const Value *value);
double value_as_float(const Value *value);

bool value_is_nan(const Value *value);

// Orders two values of one type that needs no order key. Neither is NULL.
int value_compare(const Value *a, const Value *b);

// Whether either can stand for the other: the same type, and both NULL or the same bits.
bool value_identical(const Value *a, const Value *b);
