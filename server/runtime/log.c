#include "server/runtime/log.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

static _Atomic log_level threshold = LOG_LEVEL_WARNING;

void log_set_level(log_level level) {
    threshold = level;
}

void log_event(log_level level, const char *format, ...) {
    static const char *const names[] = {"DEBUG", "INFO", "WARNING", "ERROR"};
    if (level < threshold) return;

    char event[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(event, sizeof event, format, arguments);
    va_end(arguments);
    for (char *at = event; *at != '\0'; at++) {
        if (iscntrl((unsigned char)*at)) *at = '?';
    }

    struct timespec now;
    struct tm parts;
    char date[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    fprintf(stderr, "%s.%03ldZ %s %s\n", date, now.tv_nsec / 1000000, names[level], event);
}
