// system.memory_blocks shows what the pool holds: a row for each entry of the column cache, one for
// all other memory in use, and one for what is free. Its context is the Database.
#pragma once

#include "catalog/system/system.h"

extern const SystemTable memory_blocks_table;
