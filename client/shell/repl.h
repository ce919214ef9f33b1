/* repl.h: `basalt shell`. */
#ifndef BASALT_SHELL_REPL_H
#define BASALT_SHELL_REPL_H

#include "basalt.h"

/* Runs the script at `path`, or standard input if that is NULL, and returns the exit status. With
 * `stops_on_error` the first failure ends it, and nothing is interactive. */
int shell_main(const basalt_client_options *connection, const char *path, bool stops_on_error);

#endif
