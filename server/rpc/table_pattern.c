#include "server/rpc/table_pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>

#include "common/alloc.h"
#include "common/escape.h"
#include "server/rpc/call.h"

enum {
    PATTERN_MAX_BYTES = 32768,
    MAX_STEPS_PER_NAME = 1000000,
    MAX_HEAP_KIB = 4096,
    MAX_LISTING_MS = 5000,
};

struct table_pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    uint64_t deadline_ms;
};

basalt_status table_pattern_new(basalt_slice regex, table_pattern **out, basalt_error *err) {
    if (regex.size > PATTERN_MAX_BYTES) {
        return basalt_fail(err, BASALT_TOO_LARGE, "the table pattern is past the limit of %d bytes",
                           PATTERN_MAX_BYTES);
    }
    int cause;
    size_t offset;
    pcre2_code *code = pcre2_compile(regex.size > 0 ? regex.data : (PCRE2_SPTR) "", regex.size,
                                     PCRE2_UTF | PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_NEVER_BACKSLASH_C,
                                     &cause, &offset, NULL);
    if (code == NULL) {
        PCRE2_UCHAR why[128];
        pcre2_get_error_message(cause, why, sizeof why);
        return basalt_fail(err, BASALT_INVALID, "bad table pattern \"%s\" at offset %zu: %s",
                           basalt_show(regex).text, offset, (const char *)why);
    }
    table_pattern *pattern = basalt_alloc(sizeof *pattern);
    *pattern = (table_pattern){
        .code = code,
        .match = pcre2_match_data_create(1, NULL),
        .limits = pcre2_match_context_create(NULL),
        .deadline_ms = rpc_monotonic_ms() + MAX_LISTING_MS,
    };
    BASALT_ASSERT(pattern->match != NULL && pattern->limits != NULL);
    pcre2_set_match_limit(pattern->limits, MAX_STEPS_PER_NAME);
    pcre2_set_heap_limit(pattern->limits, MAX_HEAP_KIB);
    *out = pattern;
    return BASALT_OK;
}

void table_pattern_free(table_pattern *pattern) {
    if (pattern == NULL) return;
    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern);
}

static int match(table_pattern *pattern, const char *name) {
    return pcre2_match(pattern->code, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0, 0, pattern->match,
                       pattern->limits);
}

basalt_status table_pattern_match(table_pattern *pattern, const catalog_table *table, bool *matches,
                                  basalt_error *err) {
    int outcome = match(pattern, table->name);
    if (outcome == PCRE2_ERROR_NOMATCH && basalt_slice_is(table->descriptor.name.space, DEFAULT_NAMESPACE)) {
        table_name_text spelled_out;
        snprintf(spelled_out.text, sizeof spelled_out.text, DEFAULT_NAMESPACE ":%s", table->name);
        outcome = match(pattern, spelled_out.text);
    }
    *matches = outcome >= 0;
    if ((*matches || outcome == PCRE2_ERROR_NOMATCH) && rpc_monotonic_ms() <= pattern->deadline_ms)
        return BASALT_OK;
    return basalt_fail(err, BASALT_TOO_LARGE, "the table pattern takes too long to match, at table \"%s\"",
                       table->name);
}
