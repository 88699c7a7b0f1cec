// The functions by which SQL reads another engine's Iceberg table. docs/lakes/iceberg.md has their
// options.
#pragma once

#include "lake/access.h"

LakeFunction iceberg_scan, iceberg_snapshots;
