// Chooses the delimiter, quote and escape under which a file's first rows are the most regular.
#pragma once

#include "text/csv/sample.h"

// Gives the sample under the chosen dialect. `text` is as for csv_sample_take.
MUST_USE bool csv_choose_dialect(const CsvOptions *options, TextCursor text, bool is_whole,
                                 Arena *arena, CsvSample *out, Error *err);
