// Estimates a scan, by running its filters on a sample of the table where the estimator may.
#pragma once

#include "plan/estimate/estimate.h"

// Describes the scan's columns as they are before the filters, and gives the share of rows that
// pass. A sample that cannot be read or filtered is done without: the query may never meet the
// fault, and reports it if it does.
double estimate_scan(Estimator *estimator, const PlanNode *node);
