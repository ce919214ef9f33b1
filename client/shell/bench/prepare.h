/* prepare.h: gets a load's table ready, untimed. It never drops a table. */
#ifndef BASALT_SHELL_BENCH_PREPARE_H
#define BASALT_SHELL_BENCH_PREPARE_H

#include "client/shell/bench/load.h"

basalt_status bench_prepare(const basalt_client_options *connection, const bench_settings *settings,
                            const bench_load *load, const char *table, basalt_error *err);

#endif
