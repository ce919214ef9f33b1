/* row.h: rows from the cells of a reply. They borrow from the reply, and their arrays live in the arena. */
#ifndef BASALT_CLIENT_ROW_H
#define BASALT_CLIENT_ROW_H

#include "basalt.h"
#include "common/arena.h"
#include "proto/client.pb-c.h"

/* Takes `count` cells off the front of `block`. False if it does not hold them. */
bool basalt_row_take(basalt_arena *arena, basalt_slice *block, size_t count, basalt_row *row);

/* A result's cells are either in the message or in the block. */
bool basalt_row_of_result(basalt_arena *arena, const Pb__Result *result, basalt_slice *block,
                          basalt_row *row);

#endif
