#pragma once

#include "expr/function.h"

// `bind` hooks that turn every argument into text: by a cast, and as it would appear in a result.
bool bind_as_text(const ExprBuilder *builder, const Function *function, const Expr **args,
                  uint32_t count, Type *result);
bool bind_as_output(const ExprBuilder *builder, const Function *function, const Expr **args,
                    uint32_t count, Type *result);
