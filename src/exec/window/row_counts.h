// Counts the rows that pass a test, so that a frame's share of them is one subtraction.
#pragma once

#include "exec/window/method.h"

// Says for each of some rows whether it counts.
typedef bool RowTest(const Work *work, Stretch rows, bool *out);

// Makes a tape in the index's arena that says, for each row and for the end, how many earlier rows
// count.
MUST_USE bool row_counts_build(const Work *work, RowTest *test, Tape *before);

// Replaces the frames' edges with their items of `before`, so that the frames hold only the rows
// that count. If the tape is absent, all do.
MUST_USE bool row_counts_narrow_frames(const Work *work, const Tape *before, Frames *frames);
