// Finds the frame of each row.
#pragma once

#include "exec/window/method.h"

static inline bool edge_has_offset(FrameEdge edge) {
    return edge.kind == FRAME_PRECEDING || edge.kind == FRAME_FOLLOWING;
}

// Refuses an offset that is NULL or negative. `key` is the type of a FRAME_RANGE's key.
MUST_USE bool frame_check_offset(const Column *offsets, uint32_t row, FrameUnit unit, Type key,
                                 bool is_end, Error *err);

// Checks the offsets, and finds the edges that depend on the key's values.
MUST_USE bool frames_build_index(const Work *work);

MUST_USE bool frames_find(const Work *work, const BlockRows *rows, Frames *out);

// Keeps one of each run of equal frames. `*numbers` says which of those each had.
MUST_USE bool frames_drop_repeats(const Work *work, Frames *frames, uint32_t **numbers);

// For each row of the block, the start or end of its frame under a RANGE edge with an offset.
MUST_USE bool range_find_edges(const Work *work, bool is_end, Tape *out);

static inline uint32_t frame_width(const Frames *frames, uint32_t frame) {
    uint32_t width = 0;
    for (uint32_t part = 0; part < frames->part_count; part++)
        width += frames->ends[part][frame] - frames->starts[part][frame];
    return width;
}

static inline bool frame_repeats(const Frames *frames, uint32_t frame, uint32_t other) {
    bool repeats = true;
    for (uint32_t part = 0; part < frames->part_count; part++)
        repeats &= frames->starts[part][frame] == frames->starts[part][other] &&
                   frames->ends[part][frame] == frames->ends[part][other];
    return repeats;
}
