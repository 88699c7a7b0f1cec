#include "base/logger.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "base/log_line.h"
#include "base/thread.h"

#define BACKLOG_BYTES (512 * KIB)
enum { STOP_TIMEOUT_SECONDS = 1 };

typedef struct Backlog {
    size_t length;
    char text[BACKLOG_BYTES];
} Backlog;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static struct {
    _Atomic LogLevel finest_level; // Of any module, so that most events are dropped without a lock.
    LogOptions options;
    int descriptor;
    pthread_t thread;
    bool is_stopping;
    uint64_t dropped_lines;
    Backlog backlogs[2]; // One fills while the other is written.
    unsigned filling;
} logger;

// ---- Levels

static bool parse_level(const char *text, LogLevel *out, Error *err) {
    for (*out = LOG_OFF; *out <= LOG_TRACE; ++*out)
        if (strcasecmp(text, log_level_names[*out]) == 0) return true;
    return FAIL(err, SQLSTATE_CONFIG_FILE_ERROR,
                "expected off, error, warn, info, debug or trace, not \"%s\"", text);
}

static bool parse_entry(const char *text, size_t length, LogOptions *options, Error *err) {
    char entry[LOG_MODULE_BYTES];
    if (length >= sizeof entry || options->module_count == LOG_MAX_MODULES)
        return FAIL(err, SQLSTATE_CONFIG_FILE_ERROR,
                    "expected at most %d entries of under %d characters", LOG_MAX_MODULES,
                    LOG_MODULE_BYTES);
    (void)snprintf(entry, sizeof entry, "%.*s", (int)length, text);
    char *equals = strchr(entry, '=');
    if (!equals) return parse_level(entry, &options->level, err);
    *equals = '\0';
    uint32_t index = options->module_count++;
    memcpy(options->modules[index].name, entry, sizeof entry);
    return parse_level(equals + 1, &options->modules[index].level, err);
}

bool log_parse_levels(const char *text, LogOptions *options, Error *err) {
    static const char separators[] = ", ";
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        size_t length = strcspn(text, separators);
        TRY(parse_entry(text, length, options, err));
        text += length;
    }
    return true;
}

void logger_configure(const LogOptions *options) {
    LogLevel finest = options->level;
    for (uint32_t i = 0; i < options->module_count; i++)
        finest = MAX(finest, options->modules[i].level);
    pthread_mutex_lock(&lock);
    logger.options = *options;
    logger.finest_level = finest;
    pthread_mutex_unlock(&lock);
}

bool log_is_enabled(LogLevel level, const char *module) {
    if (level > logger.finest_level) return false;
    pthread_mutex_lock(&lock);
    const LogOptions *options = &logger.options;
    LogLevel wanted = options->level;
    for (uint32_t i = 0; i < options->module_count; i++)
        if (strcmp(options->modules[i].name, module) == 0) wanted = options->modules[i].level;
    pthread_mutex_unlock(&lock);
    return level <= wanted;
}

// ---- Writing

void log_write(LogLevel level, const char *module, const char *message, const LogField *fields) {
    LogLine line;
    pthread_mutex_lock(&lock);
    log_line_make(logger.options.format, level, module, message, fields, &line);
    Backlog *backlog = &logger.backlogs[logger.filling];
    if (line.length <= BACKLOG_BYTES - backlog->length) {
        memcpy(backlog->text + backlog->length, line.text, line.length);
        backlog->length += line.length;
    } else {
        logger.dropped_lines++;
    }
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&changed);
}

uint64_t logger_dropped_lines(void) {
    pthread_mutex_lock(&lock);
    uint64_t count = logger.dropped_lines;
    pthread_mutex_unlock(&lock);
    return count;
}

// NULL once the logger has stopped and all is written.
static Backlog *wait_for_lines(void) {
    pthread_mutex_lock(&lock);
    Backlog *backlog = &logger.backlogs[logger.filling];
    while (backlog->length == 0 && !logger.is_stopping)
        pthread_cond_wait(&changed, &lock);
    logger.filling ^= 1;
    pthread_mutex_unlock(&lock);
    return backlog->length > 0 ? backlog : NULL;
}

static void write_backlog(Backlog *backlog) {
    for (size_t done = 0; done < backlog->length;) {
        ssize_t count = write(logger.descriptor, backlog->text + done, backlog->length - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = logger.descriptor, .events = POLLOUT}, 1, -1);
        else
            break; // There is nowhere to report it.
    }
    backlog->length = 0;
}

static void *run_writer(void *context) {
    UNUSED(context);
    uint64_t reported = 0;
    for (Backlog *backlog = wait_for_lines(); backlog; backlog = wait_for_lines()) {
        // Now the other backlog has room for this.
        uint64_t dropped = logger_dropped_lines();
        if (dropped > reported)
            log_event(LOG_WARN, "server", "the log's reader fell behind",
                      LOG_NUMBER("dropped_lines", dropped - reported));
        reported = dropped;
        write_backlog(backlog);
    }
    return NULL;
}

bool logger_start(int descriptor, const LogOptions *options, Error *err) {
    logger.descriptor = descriptor;
    TRY(quiet_thread_start(run_writer, NULL, &logger.thread, err));
    logger_configure(options);
    return true;
}

void logger_stop(void) {
    pthread_mutex_lock(&lock);
    logger.is_stopping = true;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += STOP_TIMEOUT_SECONDS;
    if (pthread_timedjoin_np(logger.thread, NULL, &deadline) != 0) pthread_detach(logger.thread);
    logger.finest_level = LOG_OFF;
}
