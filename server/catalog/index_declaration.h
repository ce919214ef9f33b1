/* index_declaration.h: the text that declares an index, such as "column=o:amount type=int64 within=#". */
#ifndef BASALT_SERVER_CATALOG_INDEX_DECLARATION_H
#define BASALT_SERVER_CATALOG_INDEX_DECLARATION_H

#include "server/region/schema.h"

enum {
    INDEX_DELIMITER_MAX_BYTES = 16,
    INDEX_GROUP_MAX_BYTES = 1024, /* For `within_bytes`. */
};

/* Sets all of `out` but its id and name. What it points to lives in `arena`. In a value, \xHH is that byte.
 */
basalt_status index_declaration_parse(basalt_slice text, basalt_arena *arena, index_schema *out,
                                      basalt_error *err);

/* Whether the two would hold the same entries. Ids and names are not compared. */
bool index_declarations_agree(const index_schema *a, const index_schema *b);

#endif
