/* replay.h: reads back the log that an earlier run left. */
#ifndef BASALT_SERVER_WAL_REPLAY_H
#define BASALT_SERVER_WAL_REPLAY_H

#include "server/fs/fs.h"

typedef basalt_status (*wal_record_handler)(void *context, uint64_t sequence, basalt_slice record,
                                            basalt_error *err);

/* Hands over every record in order, up to a torn tail. Damage to what had been synced is BASALT_CORRUPT. */
basalt_status wal_replay(fs *disk, wal_record_handler handle, void *context, basalt_error *err);

#endif
