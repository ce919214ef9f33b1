/* scanner.h: a scanner is a call that runs once for each fetch, and ends when there is something to read. */
#ifndef BASALT_CLIENT_SCANNER_H
#define BASALT_CLIENT_SCANNER_H

#include "basalt.h"

/* basalt_scanner_try_next(), but basalt_wait_next() hears nothing of it. */
basalt_status basalt_scanner_poll(basalt_scanner *scanner, const basalt_row **row, basalt_error *err);

#endif
