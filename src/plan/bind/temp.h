// Binds what concerns temporary tables and views: reading them, and the rows that change them.
#pragma once

#include "catalog/temp.h"
#include "plan/bind/binder.h"

// ---- temp.c

// NULL unless the name means a temporary relation here.
const TempRelation *find_temp_relation(const Binder *binder, const AstNameList *name);
MUST_USE bool bind_temp_relation(Binder *binder, const TempRelation *relation, int32_t position,
                                 Source *source);
