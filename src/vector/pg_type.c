#include "vector/pg_type.h"

// A modifier counts the four bytes of a length word too.
enum { MODIFIER_BASE = 4 };

static const struct {
    uint32_t oid, array_oid;
    int16_t length;
} pg_types[TYPE_COUNT] = {
    [TYPE_BOOL] = {16, 1000, 1},        [TYPE_INT16] = {21, 1005, 2},
    [TYPE_INT32] = {23, 1007, 4},       [TYPE_INT64] = {20, 1016, 8},
    [TYPE_NUMERIC] = {1700, 1231, -1},  [TYPE_FLOAT32] = {700, 1021, 4},
    [TYPE_FLOAT64] = {701, 1022, 8},    [TYPE_TEXT] = {25, 1009, -1},
    [TYPE_VARCHAR] = {1043, 1015, -1},  [TYPE_CHAR] = {1042, 1014, -1},
    [TYPE_BYTEA] = {17, 1001, -1},      [TYPE_UUID] = {2950, 2951, 16},
    [TYPE_DATE] = {1082, 1182, 4},      [TYPE_TIME] = {1083, 1183, 8},
    [TYPE_TIMESTAMP] = {1114, 1115, 8}, [TYPE_TIMESTAMPTZ] = {1184, 1185, 8},
    [TYPE_INTERVAL] = {1186, 1187, 16}, [TYPE_JSON] = {114, 199, -1},
    [TYPE_JSONB] = {3802, 3807, -1},    [TYPE_STRUCT] = {2249, 2287, -1},
};

PgType pg_type_of(Type type) {
    Type leaf = type_for_postgres(type_leaf(type));
    TypeId id = pg_types[leaf.id].oid ? leaf.id : TYPE_TEXT;
    PgType result = {.oid = pg_types[id].oid, .length = pg_types[id].length, .modifier = -1};
    if (id == TYPE_NUMERIC) result.modifier = (leaf.precision << 16 | leaf.scale) + MODIFIER_BASE;
    if (type_is_text(leaf) && leaf.length > 0)
        result.modifier = (int32_t)leaf.length + MODIFIER_BASE;
    if (type.id == TYPE_LIST) {
        result.oid = pg_types[id].array_oid;
        result.length = -1;
    }
    return result;
}
