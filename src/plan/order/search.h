// Searches for the cheapest way to join a region's relations: among all bushy trees if there are
// few, and greedily otherwise.
#pragma once

#include "plan/order/subplan.h"

MUST_USE bool search_region(Region *region, const Subplan **out);

// Joins the two linked subplans with the smallest result, again and again.
MUST_USE bool search_greedily(Region *region, const Subplan **out);
