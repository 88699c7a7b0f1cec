// Window functions and frames, as plain data. An aggregate can be called over a window too.
#pragma once

#include "expr/build/build.h"

typedef enum WindowKind {
    WINDOW_AGGREGATE,
    WINDOW_ROW_NUMBER,
    WINDOW_RANK,
    WINDOW_DENSE_RANK,
    WINDOW_PERCENT_RANK,
    WINDOW_CUME_DIST,
    WINDOW_NTILE,       // The number of buckets, a bigint.
    WINDOW_LAG,         // The value, the offset (a bigint) and the default. All three are there.
    WINDOW_LEAD,        // Likewise.
    WINDOW_FIRST_VALUE, // The value.
    WINDOW_LAST_VALUE,  // The value.
    WINDOW_NTH_VALUE,   // The value and its number, a bigint.
} WindowKind;

typedef struct WindowFunction {
    const char *name;
    const char *signature; // Only for the reference.
    WindowKind kind;
    uint32_t min_args, max_args;
    const char *doc, *example, *result;
} WindowFunction;

// Ends with a row that has no name.
extern const WindowFunction window_functions[];

// One use of a function that is not an aggregate, resolved for its argument types.
typedef struct WindowFunctionCall {
    const char *name;
    WindowKind kind;
    Type type; // Of the result.
    ExprList args;
} WindowFunctionCall;

bool window_function_exists(const char *name);

// Checks and casts the arguments, and adds those that were left to their defaults.
MUST_USE bool build_window_function(const ExprBuilder *builder, const char *name,
                                    const Expr *const *args, uint32_t count,
                                    WindowFunctionCall *out);

typedef enum FrameUnit { FRAME_RANGE, FRAME_ROWS, FRAME_GROUPS } FrameUnit;

typedef enum FrameEdgeKind {
    FRAME_UNBOUNDED_PRECEDING,
    FRAME_PRECEDING,
    FRAME_CURRENT_ROW,
    FRAME_FOLLOWING,
    FRAME_UNBOUNDED_FOLLOWING,
} FrameEdgeKind;

typedef enum FrameExclusion {
    FRAME_EXCLUDE_NOTHING,
    FRAME_EXCLUDE_CURRENT_ROW,
    FRAME_EXCLUDE_GROUP,
    FRAME_EXCLUDE_TIES,
} FrameExclusion;

typedef struct FrameEdge {
    FrameEdgeKind kind;
    // For FRAME_PRECEDING and FRAME_FOLLOWING: what build_frame_offset made. It is the same for all
    // rows of a partition. The operator refuses one that is NULL or negative.
    const Expr *offset;
} FrameEdge;

typedef struct Frame {
    FrameUnit unit;
    FrameEdge start, end;
    FrameExclusion exclusion;
} Frame;

// Casts an offset as `unit` needs it. Only a FRAME_RANGE looks at `key_type`, the type of its one
// ORDER BY key.
MUST_USE const Expr *build_frame_offset(const ExprBuilder *builder, FrameUnit unit,
                                        const Expr *offset, Type key_type);
