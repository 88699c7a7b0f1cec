#include "vector/system_type.h"

static const Field int2_element = {"element", {.id = TYPE_INT16}};
static const Field oid_element = {"element", {.id = TYPE_UINT32, .system = SYSTEM_OID}};

static const struct {
    const char *name;
    TypeId id;
    const Field *element;
} system_types[SYSTEM_TYPE_COUNT] = {
    [SYSTEM_OID] = {"oid", TYPE_UINT32},
    [SYSTEM_XID] = {"xid", TYPE_UINT32},
    [SYSTEM_NAME] = {"name", TYPE_TEXT},
    [SYSTEM_CHAR] = {"\"char\"", TYPE_TEXT},
    [SYSTEM_NODE_TREE] = {"pg_node_tree", TYPE_TEXT},
    [SYSTEM_ACLITEM] = {"aclitem", TYPE_TEXT},
    [SYSTEM_INT2VECTOR] = {"int2vector", TYPE_LIST, &int2_element},
    [SYSTEM_OIDVECTOR] = {"oidvector", TYPE_LIST, &oid_element},
    [SYSTEM_REGCLASS] = {"regclass", TYPE_OPAQUE},
    [SYSTEM_REGTYPE] = {"regtype", TYPE_OPAQUE},
    [SYSTEM_REGPROC] = {"regproc", TYPE_OPAQUE},
    [SYSTEM_REGPROCEDURE] = {"regprocedure", TYPE_OPAQUE},
    [SYSTEM_REGNAMESPACE] = {"regnamespace", TYPE_OPAQUE},
    [SYSTEM_REGROLE] = {"regrole", TYPE_OPAQUE},
    [SYSTEM_VOID] = {"void", TYPE_OPAQUE},
    [SYSTEM_TIMETZ] = {"time with time zone", TYPE_OPAQUE},
    [SYSTEM_INET] = {"inet", TYPE_OPAQUE},
};

Type system_type(SystemType tag) {
    const Field *element = system_types[tag].element;
    return (Type){.id = system_types[tag].id,
                  .system = tag,
                  .child_count = element != NULL,
                  .children = element};
}

const char *system_type_name(SystemType tag) {
    return system_types[tag].name;
}
