#include "pgwire/pg_type.h"

enum { UINT64_DIGITS = 20 };

static PgType plain(uint32_t oid, int16_t length) {
    return (PgType){.oid = oid, .length = length, .modifier = -1};
}

static PgType numeric(int32_t precision, int32_t scale) {
    return (PgType){.oid = 1700, .length = -1, .modifier = (precision << 16 | scale) + 4};
}

PgType pg_type_of(Type type) {
    switch (type.id) {
    case TYPE_BOOL: return plain(16, 1);
    case TYPE_INT8:
    case TYPE_UINT8:
    case TYPE_INT16: return plain(21, 2);
    case TYPE_UINT16:
    case TYPE_INT32: return plain(23, 4);
    case TYPE_UINT32:
    case TYPE_INT64: return plain(20, 8);
    case TYPE_UINT64: return numeric(UINT64_DIGITS, 0);
    case TYPE_NUMERIC: return numeric(type.precision, type.scale);
    case TYPE_FLOAT32: return plain(700, 4);
    case TYPE_FLOAT64: return plain(701, 8);
    case TYPE_BYTEA: return plain(17, -1);
    case TYPE_UUID: return plain(2950, 16);
    case TYPE_DATE: return plain(1082, 4);
    case TYPE_TIME: return plain(1083, 8);
    case TYPE_TIMESTAMP: return plain(1114, 8);
    case TYPE_TIMESTAMPTZ: return plain(1184, 8);
    case TYPE_INTERVAL: return plain(1186, 16);
    default: return plain(25, -1); // text
    }
}
