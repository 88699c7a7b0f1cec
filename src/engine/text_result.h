// A result whose rows are all known as text, as those of SHOW and EXPLAIN are.
// Ownership: the statement's arena. Threads: the statement's.
#pragma once

#include "engine/statement.h"

MUST_USE bool declare_text_columns(Statement *statement, const char *const *names, uint32_t count,
                                   Error *err);

// `texts` goes row after row, and is borrowed.
MUST_USE bool set_text_rows(Statement *statement, const char *const *texts, uint32_t rows,
                            Error *err);

QueryStep next_text_batch(Statement *statement, Batch *out);
