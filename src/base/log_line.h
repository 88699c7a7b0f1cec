// Spells one event as a line of the log. Private to the logger.
#pragma once

#include "base/logger.h"

// Values that would make a line longer are cut short.
enum { LOG_LINE_BYTES = 4096 };

typedef struct LogLine {
    LogFormat format;
    size_t length;
    char text[LOG_LINE_BYTES];
} LogLine;

extern const char *const log_level_names[LOG_TRACE + 1];

void log_line_make(LogFormat format, LogLevel level, const char *module, const char *message,
                   const LogField *fields, LogLine *out);
