// What a schema says that a column's stored values mean: a logical type, or the converted type
// that older writers give.
#pragma once

#include "parquet/schema.h"

// Numbered as the members of the LogicalType union.
typedef enum AnnotationKind {
    ANNOTATION_UNRECOGNISED = -1,
    ANNOTATION_NONE = 0,
    ANNOTATION_STRING = 1,
    ANNOTATION_MAP = 2,
    ANNOTATION_LIST = 3,
    ANNOTATION_ENUM = 4,
    ANNOTATION_DECIMAL = 5,
    ANNOTATION_DATE = 6,
    ANNOTATION_TIME = 7,
    ANNOTATION_TIMESTAMP = 8,
    ANNOTATION_INTERVAL = 9,
    ANNOTATION_INTEGER = 10,
    ANNOTATION_NULL = 11,
    ANNOTATION_JSON = 12,
    ANNOTATION_BSON = 13,
    ANNOTATION_UUID = 14,
    ANNOTATION_FLOAT16 = 15,
    ANNOTATION_VARIANT = 16
} AnnotationKind;

typedef struct Annotation {
    int32_t kind; // An AnnotationKind, or the number of one that is not known here.
    int32_t precision, scale;
    int32_t bits;
    bool is_signed, is_utc;
    int32_t unit;
} Annotation;

Annotation annotation_read_logical(Thrift *thrift, ThriftType type);
Annotation annotation_from_converted(int32_t converted_type, int32_t precision, int32_t scale);

// Gives a column whose storage is filled in its SQL type, or the reason why it has none.
void annotation_apply(Annotation annotation, ParquetColumn *column);
