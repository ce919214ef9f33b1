#include "server/filter/regex_reader.h"

#include <stdio.h>
#include <strings.h>
#include <unistr.h>

#include "common/filter_tree.h"

#define UNICODE_WORD "\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\x{200c}\\x{200d}"

enum {
    NESTING_MAX = 50,
    NAME_MAX_BYTES = 64,
    LAST_CHARACTER = 0x10FFFF,
};

typedef struct {
    const char *name;
    const char *ascii;
    const char *unicode; /* Under UNICODE_CHARACTER_CLASS. NULL if PCRE2 has nothing like it. */
} named_set;

/* A capital letter negates. */
static const named_set escaped_sets[] = {
    {"d", "\\d", "\\p{Nd}"},    {"s", "\\s", "\\p{White_Space}"},
    {"w", "\\w", UNICODE_WORD}, {"h", "\\h", "\\h"},
    {"v", "\\v", "\\v"},
};

static const named_set properties[] = {
    {"Lower", "a-z", "\\p{Lowercase}"},
    {"Upper", "A-Z", "\\p{Uppercase}"},
    {"ASCII", "\\x00-\\x7f", "\\x00-\\x7f"},
    {"Alpha", "a-zA-Z", "\\p{Alphabetic}"},
    {"Digit", "0-9", "\\p{Nd}"},
    {"Alnum", "a-zA-Z0-9", "\\p{Alphabetic}\\p{Nd}"},
    {"Punct", "[:punct:]", "\\p{P}"},
    {"Graph", "\\x21-\\x7e", NULL},
    {"Print", "\\x20-\\x7e", NULL},
    {"Blank", "\\x20\\t", "\\p{Zs}\\t"},
    {"Cntrl", "\\x00-\\x1f\\x7f", "\\p{Cc}"},
    {"XDigit", "0-9a-fA-F", "\\p{Nd}\\p{Hex_Digit}"},
    {"Space", "\\s", "\\p{White_Space}"},
    {"Letter", NULL, "\\p{L}"},
    {"Punctuation", NULL, "\\p{P}"},
    {"Control", NULL, "\\p{Cc}"},
    {"Titlecase", NULL, "\\p{Lt}"},
    {"LC", "\\p{L&}", "\\p{L&}"},
    {"LD", "\\p{L}\\p{Nd}", "\\p{L}\\p{Nd}"},
    {"javaLowerCase", "\\p{Lowercase}", "\\p{Lowercase}"},
    {"javaUpperCase", "\\p{Uppercase}", "\\p{Uppercase}"},
    {"javaDigit", "\\p{Nd}", "\\p{Nd}"},
    {"javaLetter", "\\p{L}", "\\p{L}"},
    {"javaLetterOrDigit", "\\p{L}\\p{Nd}", "\\p{L}\\p{Nd}"},
};

void regex_reader_fail(regex_reader *in, basalt_status status, const char *cause) {
    if (in->failure.status == BASALT_OK)
        basalt_error_set(&in->failure, status, "%s at position %zu", cause, in->offset);
    in->offset = in->pattern.size;
}

bool regex_reader_check_nesting(regex_reader *in, int depth) {
    if (depth > NESTING_MAX) regex_reader_fail(in, BASALT_TOO_LARGE, "nesting passes the limit of 50 levels");
    return depth <= NESTING_MAX;
}

int32_t regex_reader_next(regex_reader *in) {
    if (in->offset == in->pattern.size) return REGEX_END;
    ucs4_t character;
    in->offset += (size_t)u8_mbtouc(&character, in->pattern.data + in->offset, in->pattern.size - in->offset);
    return (int32_t)character;
}

static bool take_bytes(regex_reader *in, const char *bytes) {
    if (!basalt_slice_starts_with(basalt_slice_skip(in->pattern, in->offset), basalt_slice_of_text(bytes)))
        return false;
    in->offset += strlen(bytes);
    return true;
}

/* The index in `choices` of the next byte, which is then taken. Otherwise -1. */
static int take_one_of(regex_reader *in, const char *choices) {
    if (in->offset == in->pattern.size || in->pattern.data[in->offset] == '\0') return -1;
    const char *found = strchr(choices, in->pattern.data[in->offset]);
    if (found == NULL) return -1;
    in->offset++;
    return (int)(found - choices);
}

static bool skip_comment(regex_reader *in) {
    if (take_one_of(in, " \t\n\v\f\r") >= 0) return true;
    if (!take_bytes(in, "#")) return false;
    for (int32_t next = 0; next != REGEX_END && next != '\n' && next != '\r';) {
        next = regex_reader_next(in);
    }
    return true;
}

bool regex_reader_has_more(regex_reader *in) {
    while (!(in->flags & BASALT_REGEX_LITERAL)) {
        if (take_bytes(in, in->is_quoting ? "\\E" : "\\Q")) {
            in->is_quoting = !in->is_quoting;
        } else if (in->is_quoting || !(in->flags & BASALT_REGEX_COMMENTS) || !skip_comment(in)) {
            break;
        }
    }
    return in->offset < in->pattern.size;
}

bool regex_reader_take(regex_reader *in, const char *syntax) {
    return regex_reader_has_more(in) && !in->is_quoting && take_bytes(in, syntax);
}

bool regex_reader_sees(regex_reader *in, const char *syntax) {
    if (!regex_reader_take(in, syntax)) return false;
    in->offset -= strlen(syntax);
    return true;
}

/* Reads up to `most` digits, while the number stays within `greatest`. */
static int32_t read_number(regex_reader *in, int base, size_t least, size_t most, int32_t greatest) {
    int32_t number = 0;
    size_t count = 0;
    for (; count < most && number * base <= greatest; count++) {
        int digit = take_one_of(in, base == 8 ? "01234567" : "0123456789abcdefABCDEF");
        if (digit < 0) break;
        number = number * base + (digit < 16 ? digit : digit - 6);
    }
    if (count < least) regex_reader_fail(in, BASALT_INVALID, "an escape lacks digits");
    return number;
}

static int32_t read_hex(regex_reader *in) {
    if (!take_bytes(in, "{")) return read_number(in, 16, 2, 2, 0xFF);
    int32_t character = read_number(in, 16, 1, SIZE_MAX, LAST_CHARACTER);
    if (!take_bytes(in, "}"))
        regex_reader_fail(in, BASALT_INVALID, "\\x{ is not a character's number and a }");
    return character;
}

/* Joins a surrogate pair. */
static int32_t read_utf16(regex_reader *in) {
    int32_t high = read_number(in, 16, 4, 4, 0xFFFF);
    if (high >> 10 != 0xD800 >> 10 || !take_bytes(in, "\\u")) return high;
    int32_t low = read_number(in, 16, 4, 4, 0xFFFF);
    return low >> 10 == 0xDC00 >> 10 ? 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF) : high;
}

static void use_set(regex_reader *in, const char *set, regex_item *item) {
    item->is_set = true;
    if (set == NULL) regex_reader_fail(in, BASALT_UNSUPPORTED, "this property is not supported");
    snprintf(item->set, sizeof item->set, "%s", set != NULL ? set : "");
}

static void read_property_name(regex_reader *in, char name[NAME_MAX_BYTES]) {
    bool is_braced = take_bytes(in, "{");
    size_t size = 0;
    do {
        int32_t next = regex_reader_next(in);
        if (next < ' ' || next > 'z' || next == '^' || size == NAME_MAX_BYTES - 1) {
            regex_reader_fail(in, BASALT_INVALID, "a property's name is malformed");
            break;
        }
        name[size++] = (char)next;
    } while (is_braced && !take_bytes(in, "}"));
    name[size] = '\0';
}

static bool strip(const char **name, const char *prefix) {
    if (strncmp(*name, prefix, strlen(prefix)) != 0) return false;
    *name += strlen(prefix);
    return true;
}

/* Ignoring case, Java lets each of these stand for all cased letters. */
static bool names_one_case(const char *name) {
    static const char *const names[] = {"Lower", "Upper", "Lowercase", "Uppercase",     "Titlecase",
                                        "Ll",    "Lu",    "Lt",        "javaLowerCase", "javaUpperCase"};
    for (size_t i = 0; i < BASALT_COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0) return true;
    }
    return false;
}

static void read_property(regex_reader *in, regex_item *item) {
    char written[NAME_MAX_BYTES];
    read_property_name(in, written);
    const char *name = written;
    if (strip(&name, "In") || strip(&name, "blk=") || strip(&name, "block=")) {
        regex_reader_fail(in, BASALT_UNSUPPORTED, "Unicode blocks are not supported");
    }
    bool is_unicode = strip(&name, "Is") || (in->flags & BASALT_REGEX_UNICODE_CHARACTER_CLASS);
    if (!strip(&name, "gc=")) strip(&name, "general_category=");
    if ((in->flags & BASALT_REGEX_CASE_INSENSITIVE) && names_one_case(name)) {
        name = !is_unicode && strlen(name) == strlen("Lower") ? "Alpha" : "LC";
    }
    for (size_t i = 0; i < BASALT_COUNT_OF(properties); i++) {
        if (strcasecmp(name, properties[i].name) != 0) continue;
        use_set(in, is_unicode ? properties[i].unicode : properties[i].ascii, item);
        return;
    }
    /* Categories, scripts and binary properties go by the same names in PCRE2. */
    item->is_set = true;
    snprintf(item->set, sizeof item->set, "\\p{%s}", name);
}

static bool read_set(regex_reader *in, int32_t letter, regex_item *item) {
    item->is_negated = letter >= 'A' && letter <= 'Z';
    int32_t small = item->is_negated ? letter - 'A' + 'a' : letter;
    if (small == 'p') read_property(in, item);
    for (const named_set *set = escaped_sets; set < escaped_sets + BASALT_COUNT_OF(escaped_sets); set++) {
        if (small != set->name[0]) continue;
        use_set(in, in->flags & BASALT_REGEX_UNICODE_CHARACTER_CLASS ? set->unicode : set->ascii, item);
    }
    return item->is_set;
}

static int32_t read_escaped_character(regex_reader *in, int32_t letter) {
    switch (letter) {
    case '0':
        return read_number(in, 8, 1, 3, 0xFF);
    case 'x':
        return read_hex(in);
    case 'u':
        return read_utf16(in);
    case 'c':
        letter = regex_reader_next(in);
        if (letter != REGEX_END) return letter ^ 0x40;
        break;
    case 'N':
        regex_reader_fail(in, BASALT_UNSUPPORTED, "\\N{name} is not supported");
        break;
    default:
        if (letter != REGEX_END && !regex_is_alphanumeric(letter)) return letter;
    }
    regex_reader_fail(in, BASALT_INVALID, "an escape is unknown");
    return 0;
}

regex_item regex_reader_item(regex_reader *in) {
    regex_item item = {0};
    if (!regex_reader_take(in, "\\")) {
        item.character = regex_reader_next(in);
        return item;
    }
    int control = take_one_of(in, "tnrfae");
    if (control >= 0) {
        item.character = (uint8_t) "\t\n\r\f\a\033"[control];
        return item;
    }
    int32_t letter = regex_reader_next(in);
    if (!read_set(in, letter, &item)) item = (regex_item){.character = read_escaped_character(in, letter)};
    return item;
}
