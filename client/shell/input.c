#include "client/shell/input.h"

#include <ctype.h>
#include <errno.h>
#include <histedit.h>

#include "client/shell/commands/commands.h"
#include "client/shell/text/lines.h"
#include "common/alloc.h"

enum {
    HISTORY_LINES = 1000
};

struct shell_input {
    const char *name;
    shell_lines script;
    size_t statement_line;

    EditLine *editor; /* NULL for a script. */
    History *history;
    basalt_buffer history_path; /* Empty if there is no home to keep it in. */
    const char *prompt;
};

shell_input *shell_input_of_script(FILE *file, const char *name) {
    shell_input *input = basalt_alloc_zeroed(1, sizeof *input);
    input->name = name;
    input->script = (shell_lines){.file = file, .max_line_bytes = SHELL_MAX_BYTES};
    return input;
}

static const char *current_prompt(EditLine *editor) {
    shell_input *input;
    el_get(editor, EL_CLIENTDATA, &input);
    return input->prompt;
}

/* Extends a command's name as far as all that it could be agree. Anywhere else a tab is a tab, as in pasted
 * text. */
static unsigned char complete(EditLine *editor, int key) {
    (void)key;
    const LineInfo *line = el_line(editor);
    const char *start = line->cursor;
    while (start > line->buffer && (islower((uint8_t)start[-1]) || start[-1] == '_')) {
        start--;
    }
    basalt_slice typed = basalt_slice_of(start, (size_t)(line->cursor - start));
    if (typed.size == 0 || start != line->buffer)
        return el_insertstr(editor, "\t") == 0 ? CC_REFRESH : CC_ERROR;

    char ending[64] = "";
    size_t matches = 0;
    for (const shell_command *command = shell_commands; command->name != NULL; command++) {
        if (!basalt_slice_starts_with(basalt_slice_of_text(command->name), typed)) continue;
        const char *rest = command->name + typed.size;
        if (matches++ == 0) snprintf(ending, sizeof ending, "%s ", rest);
        size_t shared = 0;
        while (rest[shared] != '\0' && rest[shared] == ending[shared]) {
            shared++;
        }
        if (matches > 1) ending[shared] = '\0';
    }
    return el_insertstr(editor, ending) == 0 ? CC_REFRESH : CC_ERROR;
}

/* libedit gives the file mode 0600, which matters because commands hold data. */
static void sync_history(shell_input *input, int load_or_save) {
    if (input->history_path.size == 0) return;
    history(input->history, &(HistEvent){0}, load_or_save, basalt_buffer_text(&input->history_path));
}

shell_input *shell_input_of_terminal(void) {
    shell_input *input = basalt_alloc_zeroed(1, sizeof *input);
    input->history = history_init();
    input->editor = el_init("basalt", stdin, stdout, stderr);
    BASALT_ASSERT(input->history != NULL && input->editor != NULL);

    const char *home = getenv("HOME");
    if (home != NULL) basalt_buffer_format(&input->history_path, "%s/.basalt_history", home);
    history(input->history, &(HistEvent){0}, H_SETSIZE, HISTORY_LINES);
    history(input->history, &(HistEvent){0}, H_SETUNIQUE, 1);
    sync_history(input, H_LOAD);

    el_set(input->editor, EL_CLIENTDATA, input);
    el_set(input->editor, EL_PROMPT, current_prompt);
    el_set(input->editor, EL_EDITOR, "emacs");
    el_set(input->editor, EL_SIGNAL, 1);
    el_set(input->editor, EL_HIST, history, input->history);
    el_set(input->editor, EL_ADDFN, "complete", "Complete the name of a command", complete);
    el_set(input->editor, EL_BIND, "^I", "complete", NULL);
    el_set(input->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(input->editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_source(input->editor, NULL);
    return input;
}

void shell_input_free(shell_input *input) {
    if (input->editor != NULL) {
        el_end(input->editor);
        history_end(input->history);
    }
    basalt_buffer_free(&input->history_path);
    shell_lines_free(&input->script);
    free(input);
}

bool shell_input_is_terminal(const shell_input *input) {
    return input->editor != NULL;
}

static basalt_status read_line(shell_input *input, const char *prompt, basalt_slice *line,
                               basalt_error *err) {
    if (input->editor == NULL) return shell_lines_next(&input->script, line, err);
    input->prompt = prompt;
    int size;
    const char *text = el_gets(input->editor, &size);
    if (text != NULL) {
        *line = basalt_slice_of(text, strcspn(text, "\n"));
        return BASALT_OK;
    }
    bool interrupted = size < 0 && errno == EINTR;
    putchar('\n');
    return interrupted ? basalt_fail(err, BASALT_INVALID, "interrupted") : BASALT_NOT_FOUND;
}

static basalt_status read_statement_line(void *context, bool continued, basalt_slice *line,
                                         basalt_error *err) {
    shell_input *input = context;
    if (!continued) input->statement_line = input->script.line_number + 1;
    basalt_status rc = read_line(input, continued ? "basalt* " : "basalt> ", line, err);
    if (rc != BASALT_OK || input->editor == NULL || line->size == 0) return rc;
    char *entry = basalt_alloc_text(*line);
    history(input->history, &(HistEvent){0}, H_ENTER, entry);
    free(entry);
    sync_history(input, H_SAVE);
    return BASALT_OK;
}

shell_source shell_input_source(shell_input *input) {
    return (shell_source){read_statement_line, input};
}

basalt_status shell_input_answer(shell_input *input, basalt_slice *line, basalt_error *err) {
    return read_line(input, "", line, err);
}

const char *shell_input_position(const shell_input *input, basalt_arena *arena) {
    return input->editor != NULL ? NULL
                                 : basalt_arena_format(arena, "%s:%zu", input->name, input->statement_line);
}
