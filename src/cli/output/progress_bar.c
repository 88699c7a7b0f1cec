#include "cli/output/progress_bar.h"

#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "cli/output/terminal.h"

enum { QUIET_MS = 500, REDRAW_MS = 100, BAR_COLUMNS = 24 };
enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

typedef struct Duration {
    char text[24];
} Duration;

static Duration duration(double seconds) {
    Duration out = {"over 99 days"};
    if (seconds >= 100.0 * DAY) return out;
    int whole = (int)seconds;
    if (whole < MINUTE)
        (void)snprintf(out.text, sizeof out.text, "%ds", whole);
    else if (whole < HOUR)
        (void)snprintf(out.text, sizeof out.text, "%dm %02ds", whole / MINUTE, whole % MINUTE);
    else if (whole < DAY)
        (void)snprintf(out.text, sizeof out.text, "%dh %02dm", whole / HOUR, whole % HOUR / MINUTE);
    else
        (void)snprintf(out.text, sizeof out.text, "%dd %02dh", whole / DAY, whole % DAY / HOUR);
    return out;
}

static void draw(const ProgressBar *bar, uint64_t now_ms) {
    char line[BAR_COLUMNS * sizeof "█" + 4 * sizeof(Duration)], *at = line;
    if (bar->fraction >= 0) {
        int percent = MIN((int)(bar->fraction * 100), 99);
        at += sprintf(at, "%2d%% ", percent);
        for (int i = 0; i < BAR_COLUMNS; i++)
            at = stpcpy(at, i < percent * BAR_COLUMNS / 100 ? "█" : "░");
        *at++ = ' ';
    }
    at += sprintf(at, "%s so far", duration((double)(now_ms - bar->start_ms) / 1000).text);
    double gained = bar->fraction - bar->base_fraction;
    if (gained > 0) {
        double left = (double)(now_ms - bar->base_ms) / 1000 * (1 - bar->fraction) / gained;
        (void)sprintf(at, ", estimate %s more", duration(ceil(left)).text);
    }
    terminal_show_status(line);
}

ProgressBar progress_bar_start(void) {
    return (ProgressBar){.start_ms = clock_now_ms(), .fraction = -1, .last_fraction = -1};
}

void progress_bar_update(ProgressBar *bar) {
    uint64_t now_ms = clock_now_ms();
    if (bar->fraction < bar->last_fraction || bar->last_fraction < 0) {
        bar->base_ms = now_ms;
        bar->base_fraction = bar->fraction;
    }
    bar->last_fraction = bar->fraction;
    if (now_ms - bar->start_ms < QUIET_MS || now_ms - bar->drawn_ms < REDRAW_MS) return;
    bar->drawn_ms = now_ms;
    draw(bar, now_ms);
}
