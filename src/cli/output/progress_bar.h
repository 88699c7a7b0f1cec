// A bar on the terminal's status line for a statement that takes long, with the time that is left
// if it keeps its pace.
#pragma once

#include "base/base.h"

typedef struct ProgressBar {
    double fraction; // Its user keeps this up to date: from 0 to 1, or negative if it is not known.
    uint64_t start_ms, drawn_ms;
    // The pace is measured from here. That leaves out planning, and a statement's earlier queries.
    uint64_t base_ms;
    double base_fraction, last_fraction;
} ProgressBar;

ProgressBar progress_bar_start(void);
void progress_bar_update(ProgressBar *bar);
