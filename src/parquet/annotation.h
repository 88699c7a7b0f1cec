// What a schema says that a column's stored values mean: a logical type, or the converted type
// that older writers give.
#pragma once

#include "parquet/schema.h"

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
