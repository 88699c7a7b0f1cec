// pg_cursors lists the portals of the connection that reads it.
#pragma once

#include "catalog/system/system.h"

extern const SystemTable pg_cursors_table;
