// The table property that gives field ids to the columns of files that were written without any.
#pragma once

#include "lake/iceberg/definition.h"

typedef struct MappedName {
    const char *name;
    int32_t field_id;
} MappedName;

typedef ARRAY(MappedName) NameMapping;

// Gives the names of members too. Empty if the table has none.
MUST_USE bool name_mapping_read(const LakeDefinition *definition, Arena *arena, NameMapping *out,
                                Error *err);

// NO_FIELD_ID if the name is not mapped.
int32_t name_mapping_find(NameMapping mapping, const char *name);

// Sets the property, so that the columns are known by these names, and their members by their own.
MUST_USE bool name_mapping_write(NameMapping mapping, LakeColumns columns, Arena *arena,
                                 LakeDefinition *definition, Error *err);
