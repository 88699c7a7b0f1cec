// What a process needs to write data files for another's table, and to describe them to it.
#pragma once

#include "base/crate.h"
#include "lake/iceberg/data_file.h"

// The ids of a column of that type and of its members.
MUST_USE bool crate_field_ids(Crate *crate, Type type, FieldId *id);

// Only the columns' names, types, ids and constraints, the partitioning and the order.
MUST_USE bool crate_definition(Crate *crate, const LakeDefinition **definition);

// For DataFiles that have not been committed.
CrateItem crate_data_file_item;
