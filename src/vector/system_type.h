// The types that PostgreSQL's catalogs use. Each is a tag on a type that holds its values, so
// operators and kernels need not know of it: only names, casts, formats and the wire do.
#pragma once

#include "vector/type.h"

typedef enum SystemType {
    SYSTEM_NONE,
    SYSTEM_OID, // These two are TYPE_UINT32.
    SYSTEM_XID,
    SYSTEM_NAME, // These four are TYPE_TEXT.
    SYSTEM_CHAR, // One character or none.
    SYSTEM_NODE_TREE,
    SYSTEM_ACLITEM,
    SYSTEM_INT2VECTOR, // These two are TYPE_LIST. Their subscripts start at 0.
    SYSTEM_OIDVECTOR,
    SYSTEM_REGCLASS, // The rest are TYPE_OPAQUE, held as vector/opaque.h says.
    SYSTEM_REGTYPE,
    SYSTEM_REGPROC,
    SYSTEM_REGPROCEDURE,
    SYSTEM_REGNAMESPACE,
    SYSTEM_REGROLE,
    SYSTEM_VOID,
    SYSTEM_TIMETZ,
    SYSTEM_INET,
    SYSTEM_TYPE_COUNT
} SystemType;

Type system_type(SystemType tag);

// As PostgreSQL's messages spell it.
const char *system_type_name(SystemType tag);

// Whether it is regclass or one of its kin, whose values refer to objects.
static inline bool type_is_reg(Type type) {
    return type.system >= SYSTEM_REGCLASS && type.system <= SYSTEM_REGROLE;
}

static inline bool type_is_zero_based(Type type) {
    return type.id == TYPE_LIST && type.system != SYSTEM_NONE;
}

static inline int32_t type_first_subscript(Type list) {
    return type_is_zero_based(list) ? 0 : 1;
}
