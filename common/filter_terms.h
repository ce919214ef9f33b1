/* filter_terms.h: the terms of the filter language, `Name(argument, ...)`. For filter_language.c. */
#ifndef BASALT_COMMON_FILTER_TERMS_H
#define BASALT_COMMON_FILTER_TERMS_H

#include "common/filter_lexer.h"
#include "common/filter_tree.h"

/* Reads one term into a zeroed node. Failures go to the lexer. */
void basalt_filter_parse_term(basalt_lexer *lexer, basalt_filter_node *node);

/* In alphabetical order. NULL past the last. */
const char *basalt_filter_term_name(size_t index);

#endif
