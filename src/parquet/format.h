// The numbers of Parquet's format, from its parquet.thrift. Every enum is numbered as in a file.
#pragma once

#include "vector/time/calendar.h"

#define PARQUET_MAGIC "PAR1"

enum { PARQUET_MAGIC_BYTES = sizeof PARQUET_MAGIC - 1 };

// An INT96 holds the nanoseconds of the day, and then the Julian day.
enum { JULIAN_DAY_OF_1970 = -DATE_FIRST };

// ---- Schemas

typedef enum PhysicalType {
    PHYSICAL_BOOLEAN,
    PHYSICAL_INT32,
    PHYSICAL_INT64,
    PHYSICAL_INT96,
    PHYSICAL_FLOAT,
    PHYSICAL_DOUBLE,
    PHYSICAL_BYTE_ARRAY,
    PHYSICAL_FIXED_BYTES,
    PHYSICAL_COUNT
} PhysicalType;

typedef enum Repetition {
    REPETITION_REQUIRED,
    REPETITION_OPTIONAL,
    REPETITION_REPEATED
} Repetition;

// The members of the LogicalType union.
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
    ANNOTATION_INTERVAL = 9, // The union only reserves this one.
    ANNOTATION_INTEGER = 10,
    ANNOTATION_NULL = 11,
    ANNOTATION_JSON = 12,
    ANNOTATION_BSON = 13,
    ANNOTATION_UUID = 14,
    ANNOTATION_FLOAT16 = 15,
    ANNOTATION_VARIANT = 16
} AnnotationKind;

typedef enum ParquetTimeUnit {
    PARQUET_NO_UNIT,
    PARQUET_MILLIS,
    PARQUET_MICROS,
    PARQUET_NANOS
} ParquetTimeUnit;

// The annotations that older readers know.
enum {
    CONVERTED_NONE = -1,
    CONVERTED_UTF8,
    CONVERTED_MAP,
    CONVERTED_MAP_KEY_VALUE,
    CONVERTED_LIST,
    CONVERTED_ENUM,
    CONVERTED_DECIMAL,
    CONVERTED_DATE,
    CONVERTED_TIME_MILLIS,
    CONVERTED_TIME_MICROS,
    CONVERTED_TIMESTAMP_MILLIS,
    CONVERTED_TIMESTAMP_MICROS,
    CONVERTED_UINT_8,
    CONVERTED_UINT_16,
    CONVERTED_UINT_32,
    CONVERTED_UINT_64,
    CONVERTED_INT_8,
    CONVERTED_INT_16,
    CONVERTED_INT_32,
    CONVERTED_INT_64,
    CONVERTED_JSON,
    CONVERTED_BSON,
    CONVERTED_INTERVAL,
};

// ---- Pages

typedef enum PageType { PAGE_DATA = 0, PAGE_DICTIONARY = 2, PAGE_DATA_V2 = 3 } PageType;

typedef enum ParquetEncoding {
    PARQUET_PLAIN = 0,
    PARQUET_PLAIN_DICTIONARY = 2,
    PARQUET_RLE = 3,
    PARQUET_BIT_PACKED = 4,
    PARQUET_DELTA_BINARY_PACKED = 5,
    PARQUET_DELTA_LENGTH_BYTE_ARRAY = 6,
    PARQUET_DELTA_BYTE_ARRAY = 7,
    PARQUET_RLE_DICTIONARY = 8,
    PARQUET_BYTE_STREAM_SPLIT = 9,
    PARQUET_ALP = 10
} ParquetEncoding;

typedef enum ParquetCodec {
    CODEC_UNCOMPRESSED,
    CODEC_SNAPPY,
    CODEC_GZIP,
    CODEC_LZO,
    CODEC_BROTLI,
    CODEC_LZ4,
    CODEC_ZSTD,
    CODEC_LZ4_RAW,
} ParquetCodec;
