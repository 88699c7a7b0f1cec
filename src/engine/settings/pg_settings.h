// The view pg_settings: the settings of the connection that reads it.
#pragma once

#include "catalog/system/system.h"

extern const SystemTable pg_settings_table;
