// Recognises the label of a row of totals, which would be counted twice in a sum.
#pragma once

#include "vector/text/text_cursor.h"

// `row` is a row's first cell that has a value, or the row's whole text.
bool totals_label_opens(TextCursor row);
