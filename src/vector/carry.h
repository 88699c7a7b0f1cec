// Types and values in a crate. A type that has been read is well formed, and so is the layout of a
// nested value. What text holds is not looked into.
#pragma once

#include "base/crate.h"
#include "vector/bounds.h"
#include "vector/value.h"
#include "vector/zone/time_zone.h"

MUST_USE bool crate_type(Crate *crate, Type *type);
MUST_USE bool crate_string(Crate *crate, String *string);
MUST_USE bool crate_value(Crate *crate, Value *value);

// For a value whose type both sides know.
MUST_USE bool crate_value_of(Crate *crate, Type type, Value *value);

MUST_USE bool crate_bounds(Crate *crate, Bounds *bounds);

// By its name, so each machine uses its own zone database.
MUST_USE bool crate_zone(Crate *crate, const TimeZone **zone);

// For lists of Field and of Value.
CrateItem crate_field_item, crate_value_item;
