// Time zones. Wherever one is taken, NULL stands for UTC.
// Ownership: a zone lives as long as the process. Threads: any.
#pragma once

typedef struct TimeZone TimeZone;
