// From a type's name and modifiers to a Type.
#pragma once

#include "plan/bind/binder.h"

// A bare `numeric` comes back with no precision: see build_closed_type. The precision of a time and
// the fields of an interval are checked, but are no part of a Type.
MUST_USE bool bind_type(const Binder *binder, const AstType *ast, Type *out);

// The same from text, outside any query. It is the catalog's TypeReader.
MUST_USE bool bind_type_text(const char *text, Arena *arena, Type *out, Error *err);
