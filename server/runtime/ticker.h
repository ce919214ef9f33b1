/* ticker.h: a thread that does a chore at intervals, and sooner when asked. */
#ifndef BASALT_SERVER_RUNTIME_TICKER_H
#define BASALT_SERVER_RUNTIME_TICKER_H

#include <stdint.h>

typedef struct ticker ticker;

/* `chore` returns the nanoseconds until its next turn. Its first turn is at once. */
ticker *ticker_start(const char *name, int64_t (*chore)(void *context), void *context);

/* Any thread may call. Cheap when a turn has been asked for already. */
void ticker_hurry(ticker *t);

/* Waits for a running turn, after which there is none. ticker_hurry() may still be called. */
void ticker_stop(ticker *t);
void ticker_free(ticker *t);

#endif
