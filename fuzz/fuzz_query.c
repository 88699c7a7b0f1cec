// Any SQL must be bound, planned and run to rows or a clear error. NULs separate its scripts.
#include "sandbox.h"

FUZZ_TARGET_WITH(query, MUTATE_SQL) {
    UNUSED(arena);
    sandbox_run(VISITOR_GUEST, (const char *)data, bytes);
}
