// Binds a table or a view that FROM names.
#pragma once

#include "catalog/relation.h"
#include "plan/bind/binder.h"

MUST_USE bool bind_relation(Binder *binder, const AstTable *ast, const CatalogRelation *relation,
                            Source *source);

// Binds the view's query anew.
MUST_USE bool bind_view(Binder *binder, const CatalogRelation *view, Source *source);
