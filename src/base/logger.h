// The process's log: one line for each event, in logfmt or JSON. A thread of its own writes the
// lines, so a reader that has stopped holds up nobody; lines are then dropped and counted.
// Nothing is logged until logger_start. Threads: any.
#pragma once

#include "base/error.h"

typedef enum LogLevel { LOG_OFF, LOG_ERROR, LOG_WARN, LOG_INFO, LOG_DEBUG, LOG_TRACE } LogLevel;
typedef enum LogFormat { LOG_FORMAT_LOGFMT, LOG_FORMAT_JSON } LogFormat;

enum { LOG_MAX_MODULES = 32, LOG_MODULE_BYTES = 64 };

typedef struct LogOptions {
    LogFormat format;
    LogLevel level; // Of the modules that are not listed.
    uint32_t module_count;
    struct {
        char name[LOG_MODULE_BYTES];
        LogLevel level;
    } modules[LOG_MAX_MODULES];
} LogOptions;

typedef struct LogField {
    const char *name;
    const char *text; // Any bytes. If NULL, the field is left out, unless it is a number.
    int64_t number;
    bool is_number;
} LogField;

#define LOG_TEXT(key, value) ((LogField){.name = (key), .text = (value)})
#define LOG_NUMBER(key, value)                                                                     \
    ((LogField){.name = (key), .number = (int64_t)(value), .is_number = true})

// log_event(LOG_WARN, "auth", "login failed", LOG_TEXT("user", name), ...)
#define log_event(level, module, ...) log_event_(level, module, __VA_ARGS__, (LogField){0})
#define log_event_(level, module, message, ...)                                                    \
    (log_is_enabled(level, module) ? log_write(level, module, message, (LogField[]){__VA_ARGS__})  \
                                   : (void)0)

// Reads a level, or a list such as "info,query=debug".
MUST_USE bool log_parse_levels(const char *text, LogOptions *options, Error *err);

MUST_USE bool logger_start(int descriptor, const LogOptions *options, Error *err);
void logger_configure(const LogOptions *options);

// Gives the reader a moment to take the rest.
void logger_stop(void);

uint64_t logger_dropped_lines(void);

bool log_is_enabled(LogLevel level, const char *module);

// `fields` ends with a zeroed one.
void log_write(LogLevel level, const char *module, const char *message, const LogField *fields);
