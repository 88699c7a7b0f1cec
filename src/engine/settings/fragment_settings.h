// Carries a connection's settings to the processes that run its fragments.
#pragma once

#include "engine/settings/settings.h"
#include "plan/fragment/fragment.h"

// Sets the fragment's `settings`, which borrow from the current version.
MUST_USE bool fragment_take_settings(Fragment *fragment, const Settings *settings, Arena *arena,
                                     Error *err);

// Puts them into `settings`, but for those that belong to a machine, such as `max_workers`.
MUST_USE bool fragment_apply_settings(const Fragment *fragment, Settings *settings, Arena *arena,
                                      Error *err);
