// One value in the JSON form that schemas use for defaults: the specification's Appendix D.
#pragma once

#include "lake/document.h"
#include "lake/iceberg/definition.h"

// A field that a struct's value leaves out gets its own initial default.
MUST_USE bool json_value_read(const Document *document, const Node *node, const LakeColumn *column,
                              Value *out);
