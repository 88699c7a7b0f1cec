// The operator for each kind of plan node.
#pragma once

#include "exec/operator.h"

extern const OperatorOps scan_operator, values_operator, filter_operator, project_operator,
    limit_operator, sort_operator, share_operator, reuse_operator;

// For a scan that has an input.
extern const OperatorOps fetch_operator;

// What a scan or a fetch asks of its table, but for filters.
ScanRequest scan_request(const Operator *shared);

extern const OperatorOps expand_operator, number_operator, recursion_operator;

extern const OperatorOps receive_operator;

// One for each input of a union or a recursion.
extern const OperatorOps branch_operator;

// With keys, and without.
extern const OperatorOps group_by_operator, total_operator;

extern const OperatorOps join_operator;

// Whether probing leaves a join's table as it was.
bool join_can_be_probed_again(const JoinPlan *plan);
