/* bench.h: `basalt bench`, which drives Basalt or HBase with the same load. */
#ifndef BASALT_SHELL_BENCH_H
#define BASALT_SHELL_BENCH_H

#include "basalt.h"

/* argv[0] is "bench". Makes its own connections, and returns the exit status. */
int bench_main(const basalt_client_options *connection, int argc, char **argv);

#endif
