// system.connections, system.queries, pg_stat_activity and pg_stat_ssl. What a user does is shown
// only to that user and to administrators. Their context is the ActivityRegistry.
#pragma once

#include "catalog/system/system.h"

extern const SystemTable activity_tables[];
