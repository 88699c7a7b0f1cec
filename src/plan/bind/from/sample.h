// TABLESAMPLE and USING SAMPLE.
#pragma once

#include "plan/bind/binder.h"

// Puts a sample of `*node` in its place.
MUST_USE bool bind_sample(Binder *binder, const AstSample *ast, const Scope *scope,
                          PlanNode **node);
