/* evaluate.h: runs parsed statements, and prints what HBase's shell prints around each command. */
#ifndef BASALT_SHELL_EVALUATE_H
#define BASALT_SHELL_EVALUATE_H

#include "client/shell/language/parser.h"
#include "client/shell/session.h"

/* Reports its own failures. `arena` is for whatever need not outlast the statement. */
void shell_run_statement(shell_session *session, const shell_node *statement, basalt_arena *arena);

/* Prints an error, and ends the session if it stops on errors. `command` may be NULL. */
void shell_report(shell_session *session, const basalt_error *err, const char *command);

#endif
