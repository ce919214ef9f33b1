#include "client/shell/session.h"

#include "common/alloc.h"

volatile sig_atomic_t shell_interrupted;

void shell_session_exit(shell_session *session, int status) {
    session->exiting = true;
    session->exit_status = status;
}

basalt_status shell_session_connect(shell_session *session, basalt_error *err) {
    return session->client != NULL ? BASALT_OK : basalt_connect(&session->connection, &session->client, err);
}

static void close_table(shell_open_table *table) {
    basalt_table_close(table->handle);
    free(table->name);
}

basalt_status shell_session_table(shell_session *session, const char *name, basalt_table **table,
                                  basalt_error *err) {
    for (size_t i = 0; i < SHELL_OPEN_TABLES; i++) {
        *table = session->tables[i].handle;
        if (*table != NULL && strcmp(session->tables[i].name, name) == 0) return BASALT_OK;
    }
    basalt_status rc = basalt_table_open(session->client, name, table, err);
    if (rc != BASALT_OK) return rc;
    shell_open_table *oldest = &session->tables[session->tables_opened++ % SHELL_OPEN_TABLES];
    close_table(oldest);
    *oldest = (shell_open_table){basalt_alloc_text(basalt_slice_of_text(name)), *table};
    return BASALT_OK;
}

shell_variable *shell_session_variable(shell_session *session, const char *name) {
    for (size_t i = 0; i < session->variable_count; i++) {
        if (strcmp(session->variables[i].name, name) == 0) return &session->variables[i];
    }
    return NULL;
}

basalt_status shell_session_assign(shell_session *session, const char *name, shell_value *value,
                                   basalt_error *err) {
    shell_variable *variable = shell_session_variable(session, name);
    if (variable == NULL) {
        if (session->variable_count == SHELL_MAX_VARIABLES) {
            return basalt_fail(err, BASALT_TOO_LARGE, "the shell is limited to %d variables",
                               SHELL_MAX_VARIABLES);
        }
        session->variables = basalt_grow(session->variables, &session->variable_capacity,
                                         session->variable_count + 1, sizeof *variable);
        variable = &session->variables[session->variable_count++];
        *variable = (shell_variable){0};
    }
    shell_variable assigned = {0};
    assigned.name = basalt_arena_text(&assigned.memory, basalt_slice_of_text(name));
    assigned.value = *value = shell_value_copy(&assigned.memory, *value);
    basalt_arena_free(&variable->memory);
    *variable = assigned;
    return BASALT_OK;
}

void shell_session_free(shell_session *session) {
    for (size_t i = 0; i < SHELL_OPEN_TABLES; i++) {
        close_table(&session->tables[i]);
    }
    basalt_disconnect(session->client);
    for (size_t i = 0; i < session->variable_count; i++) {
        basalt_arena_free(&session->variables[i].memory);
    }
    free(session->variables);
    basalt_arena_free(&session->bookmark.memory);
    shell_output_free(&session->out);
    shell_output_free(&session->errors);
}
