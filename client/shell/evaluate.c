#include "client/shell/evaluate.h"

#include <ctype.h>
#include <time.h>

#include "client/shell/commands/commands.h"

typedef struct {
    shell_session *session;
    basalt_arena *arena;
    basalt_error err;
    bool reported; /* A command has printed `err` already. */
} evaluation;

static basalt_status evaluate(evaluation *e, const shell_node *node, bool is_key, shell_value *value);

void shell_report(shell_session *session, const basalt_error *err, const char *command) {
    basalt_arena arena = {0};
    const char *position = shell_input_position(session->input, &arena);
    shell_output *errors = &session->errors;
    shell_output_flush(&session->out);
    shell_print_lines(errors, "");
    shell_print(errors, "ERROR: %s", err->message);
    if (position != NULL) shell_print(errors, "  at %s", position);
    shell_print_lines(errors, "");
    if (command != NULL) {
        shell_print(errors, "For usage try 'help \"%s\"'", command);
    } else {
        shell_print(errors, "For usage try 'help'");
    }
    shell_print_lines(errors, "");
    shell_output_flush(errors);
    basalt_arena_free(&arena);
    if (session->stops_on_error) shell_session_exit(session, 1);
}

static double now_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static basalt_status run_command(evaluation *e, const shell_command *command, shell_value arguments,
                                 shell_value *result) {
    shell_call call = {
        .session = e->session, .out = &e->session->out, .arena = e->arena, .arguments = arguments};
    double start = now_seconds();
    shell_command_run(command, &call);
    if (call.status != BASALT_OK) shell_report(e->session, &call.err, command->name);
    if (!(command->traits & SHELL_UNTIMED)) shell_print(call.out, "Took %.4f seconds", now_seconds() - start);
    e->reported = call.status != BASALT_OK;
    *result = call.result;
    return call.status;
}

static basalt_status evaluate_children(evaluation *e, const shell_node *node, shell_value *list) {
    bool is_hash = node->kind == SHELL_NODE_HASH;
    shell_value *items = basalt_arena_alloc(e->arena, node->child_count * sizeof *items);
    *list =
        (shell_value){.type = is_hash ? SHELL_HASH : SHELL_ARRAY, .items = items, .count = node->child_count};
    for (size_t i = 0; i < node->child_count; i++) {
        bool is_key = is_hash && i % 2 == 0;
        basalt_status rc = evaluate(e, &node->children[i], is_key, &items[i]);
        if (rc != BASALT_OK) return rc;
        if (is_key && items[i].type != SHELL_STRING) {
            return basalt_fail(&e->err, BASALT_INVALID, "a hash's key must be a name or a string, not %s",
                               shell_type_name(items[i].type));
        }
    }
    return shell_value_check(*list, &e->err);
}

static basalt_status evaluate_call(evaluation *e, const shell_node *node, shell_value *result) {
    shell_value arguments;
    const shell_command *command = shell_command_find(node->name);
    if (command == NULL && node->kind != SHELL_NODE_METHOD)
        return shell_command_refuse(node->name, e->arena, &e->err);
    basalt_status rc = evaluate_children(e, node, &arguments);
    if (rc != BASALT_OK) return rc;
    if (node->kind != SHELL_NODE_METHOD) return run_command(e, command, arguments, result);

    shell_type receiver = arguments.items[0].type;
    if (receiver != SHELL_TABLE) {
        return basalt_fail(&e->err, BASALT_UNSUPPORTED,
                           "Ruby's method \"%s\" on %s is not supported: only tables have methods",
                           node->name, shell_type_name(receiver));
    }
    if (command == NULL) return shell_command_refuse(node->name, e->arena, &e->err);
    if (command->traits & SHELL_TABLE_METHOD) return run_command(e, command, arguments, result);
    return basalt_fail(&e->err, BASALT_INVALID, "\"%s\" is not a method of tables", node->name);
}

/* An option's name is a constant that stands for its own text. The command judges whether it knows it. */
static basalt_status evaluate_name(evaluation *e, const shell_node *node, bool is_key, shell_value *value) {
    const shell_variable *variable = shell_session_variable(e->session, node->name);
    if (variable != NULL) {
        *value = variable->value;
        return BASALT_OK;
    }
    if (!isupper((uint8_t)node->name[0])) return evaluate_call(e, node, value);
    *value = shell_string(basalt_slice_of_text(node->name));
    if (is_key || strcmp(node->name, "NONE") == 0) return BASALT_OK;
    return basalt_fail(
        &e->err, BASALT_INVALID,
        "unknown constant \"%s\": text needs quotes, and Ruby's and Java's classes are not supported",
        node->name);
}

static basalt_status evaluate_template(evaluation *e, const shell_node *node, shell_value *value) {
    shell_value parts;
    basalt_status rc = evaluate_children(e, node, &parts);
    if (rc != BASALT_OK) return rc;
    basalt_buffer text = {0};
    for (size_t i = 0; i < parts.count; i++) {
        basalt_buffer_append(&text, shell_value_text(e->arena, parts.items[i]));
    }
    *value = shell_string(basalt_arena_copy(e->arena, basalt_buffer_slice(&text)));
    basalt_buffer_free(&text);
    return BASALT_OK;
}

/* A failure leaves nil, lest `t = get_table 'typo'; t.truncate` empty the table that `t` named before. */
static basalt_status evaluate_assignment(evaluation *e, const shell_node *node, shell_value *value) {
    basalt_status rc = evaluate(e, &node->children[0], false, value);
    if (rc == BASALT_OK) return shell_session_assign(e->session, node->name, value, &e->err);
    shell_session_assign(e->session, node->name, &(shell_value){0}, NULL);
    return rc;
}

static basalt_status evaluate(evaluation *e, const shell_node *node, bool is_key, shell_value *value) {
    *value = node->value;
    switch (node->kind) {
    case SHELL_NODE_LITERAL:
        return BASALT_OK;
    case SHELL_NODE_NAME:
        return evaluate_name(e, node, is_key, value);
    case SHELL_NODE_CALL:
    case SHELL_NODE_METHOD:
        return evaluate_call(e, node, value);
    case SHELL_NODE_ASSIGN:
        return evaluate_assignment(e, node, value);
    case SHELL_NODE_TEMPLATE:
        return evaluate_template(e, node, value);
    default:
        return evaluate_children(e, node, value);
    }
}

void shell_run_statement(shell_session *session, const shell_node *statement, basalt_arena *arena) {
    evaluation e = {.session = session, .arena = arena};
    shell_value value;
    if (evaluate(&e, statement, false, &value) != BASALT_OK) {
        if (!e.reported) shell_report(session, &e.err, NULL);
    } else if (value.type != SHELL_NIL) {
        basalt_buffer text = {0};
        shell_value_inspect(&text, value);
        shell_print(&session->out, "=> %s", basalt_buffer_text(&text));
        basalt_buffer_free(&text);
    }
}
