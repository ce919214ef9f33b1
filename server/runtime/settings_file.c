#include "server/runtime/settings.h"

#include <errno.h>
#include <ini.h>
#include <stdio.h>

#include "common/escape.h"

enum {
    LINE_MAX_BYTES = 8192
};

typedef struct {
    settings *target;
    FILE *file;
    int line_number;
    basalt_error problem;
} reading;

static char *refuse_line(reading *in, const char *reason) {
    basalt_error_set(&in->problem, BASALT_INVALID, "%s", reason);
    return NULL;
}

/* Refuses the lines of which inih would silently lose a part. */
static char *read_line(char *line, int room, void *context) {
    reading *in = context;
    in->line_number++;
    int size = 0;
    for (int byte = 0; byte != '\n' && (byte = getc(in->file)) != EOF;) {
        bool follows_return = size > 0 && line[size - 1] == '\r';
        if (follows_return && byte != '\n')
            return refuse_line(in, "found a lone CR: end lines with LF or CRLF");
        if (byte == '\0') return refuse_line(in, "found a NUL byte: save the file as UTF-8");
        if (size == room - 1) return refuse_line(in, "the line is too long");
        line[size++] = (char)byte;
    }
    line[size] = '\0';
    if (ferror(in->file)) return refuse_line(in, strerror(errno));
    return size > 0 ? line : NULL;
}

static int take_setting(void *context, const char *section, const char *name, const char *value) {
    reading *in = context;
    if (section[0] != '\0') {
        refuse_line(in, "settings cannot be under a [section]");
    } else if (value[0] == '"' || value[0] == '\'') {
        refuse_line(in, "write the value without quotes");
    } else {
        settings_set(in->target, name, value, &in->problem);
    }
    return in->problem.status == BASALT_OK;
}

basalt_status settings_read_file(settings *s, const char *path, basalt_error *err) {
    basalt_printable shown = basalt_show(basalt_slice_of_text(path));
    reading in = {.target = s, .file = fopen(path, "re")};
    if (in.file == NULL) {
        return basalt_fail(err, BASALT_IO, "could not open file \"%s\": %s", shown.text, strerror(errno));
    }
    ini_max_line = LINE_MAX_BYTES;
    ini_allow_multiline = false;
    ini_stop_on_first_error = true;
    ini_inline_comment_prefixes = "#;";
    int bad_line = ini_parse_stream(read_line, &in, take_setting, &in);
    fclose(in.file);
    if (bad_line == 0 && in.problem.status == BASALT_OK) return BASALT_OK;
    const char *reason = in.problem.status != BASALT_OK ? in.problem.message : "expected \"name = value\"";
    return basalt_fail(err, BASALT_INVALID, "%s:%d: %s", shown.text, in.line_number, reason);
}
