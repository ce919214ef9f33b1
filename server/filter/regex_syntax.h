/* regex_syntax.h: rewrites a java.util.regex pattern for PCRE2, with the same meaning.
 *
 * The two differ in escapes, nested classes, line ends and case folding. So every flag is worked into the
 * atoms that it affects, and the result wants only PCRE2_UTF and PCRE2_DOTALL. */
#ifndef BASALT_SERVER_FILTER_REGEX_SYNTAX_H
#define BASALT_SERVER_FILTER_REGEX_SYNTAX_H

#include "common/buffer.h"

/* `pattern` must be valid UTF-8. What has no counterpart is BASALT_UNSUPPORTED. Faults that PCRE2 will find,
 * such as an unclosed group, are left to it. */
basalt_status regex_translate(basalt_slice pattern, uint32_t flags, basalt_buffer *out, basalt_error *err);

#endif
