/* Loads a word list into a new table of several regions: each line is a row's key, and its line number the
 * value.
 *
 *     load_words HOST:PORT TABLE /usr/share/dict/american-english-insane
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "basalt.h"

enum {
    BATCH_WORDS = 500,
    BATCHES_IN_FLIGHT = 8,
};

typedef struct {
    FILE *file;
    size_t line_count;
    size_t word_count;
    struct {
        char *line;
        size_t capacity;
        char number[24];
        basalt_cell cell;
        basalt_mutation put;
    } words[BATCH_WORDS];
    basalt_action actions[BATCH_WORDS];
} word_reader;

/* Leaves out the line's end, and a byte order mark at the start of the file. */
static basalt_slice word_in(const char *line, size_t size, size_t line_number) {
    if (size > 0 && line[size - 1] == '\n') size--;
    if (size > 0 && line[size - 1] == '\r') size--;
    size_t skipped = line_number == 1 && strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    return (basalt_slice){(const uint8_t *)line + skipped, size - skipped};
}

/* Fills reader->actions, and returns how many there are. */
static size_t read_batch(word_reader *reader) {
    size_t i = 0;
    while (i < BATCH_WORDS) {
        ssize_t size = getline(&reader->words[i].line, &reader->words[i].capacity, reader->file);
        if (size < 0) break;
        basalt_slice word = word_in(reader->words[i].line, (size_t)size, ++reader->line_count);
        if (word.size == 0) continue;
        snprintf(reader->words[i].number, sizeof reader->words[i].number, "%zu", reader->line_count);
        reader->words[i].cell =
            basalt_value_cell(basalt_text("w"), basalt_text("line"), basalt_text(reader->words[i].number));
        reader->words[i].put =
            (basalt_mutation){.row = word, .cells = &reader->words[i].cell, .cell_count = 1};
        reader->actions[i] = (basalt_action){.mutations = &reader->words[i].put, .mutation_count = 1};
        i++;
    }
    reader->word_count += i;
    return i;
}

/* Waits for whichever batch ends next. */
static basalt_status finish_one(basalt_client *client, basalt_error *err) {
    basalt_call *call = basalt_wait_next(client, -1);
    basalt_status rc = basalt_wait(call, err);
    basalt_call_free(call);
    return rc;
}

static basalt_status load(basalt_client *client, basalt_table *table, word_reader *reader,
                          basalt_error *err) {
    basalt_status rc = BASALT_OK;
    int in_flight = 0;
    for (size_t count; rc == BASALT_OK && (count = read_batch(reader)) > 0;) {
        basalt_call *call;
        rc = basalt_start(table, reader->actions, count, &call, err);
        if (rc != BASALT_OK || ++in_flight < BATCHES_IN_FLIGHT) continue;
        rc = finish_one(client, err);
        in_flight--;
    }
    for (; in_flight > 0; in_flight--) {
        basalt_status outcome = finish_one(client, rc == BASALT_OK ? err : NULL);
        if (rc == BASALT_OK) rc = outcome;
    }
    return rc;
}

static basalt_status create(basalt_client *client, const char *name, basalt_error *err) {
    basalt_family_schema family = {.name = basalt_text("w")};
    basalt_table_schema schema = {.name = name, .families = &family, .family_count = 1};
    basalt_slice splits[] = {basalt_text("a"), basalt_text("e"), basalt_text("m"), basalt_text("s")};
    return basalt_create_table(client, &schema, splits, sizeof splits / sizeof splits[0], err);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: load_words HOST:PORT TABLE FILE\n", stderr);
        return 2;
    }
    static word_reader reader;
    reader.file = fopen(argv[3], "r");
    if (reader.file == NULL) {
        perror(argv[3]);
        return 1;
    }
    basalt_error err;
    basalt_client *client;
    basalt_table *table = NULL;
    basalt_status rc = basalt_connect(&(basalt_client_options){.server = argv[1]}, &client, &err);
    if (rc == BASALT_OK) rc = create(client, argv[2], &err);
    if (rc == BASALT_OK) rc = basalt_table_open(client, argv[2], &table, &err);
    if (rc == BASALT_OK) rc = load(client, table, &reader, &err);
    basalt_table_close(table);
    basalt_disconnect(client);

    bool was_read = ferror(reader.file) == 0;
    fclose(reader.file);
    for (size_t i = 0; i < BATCH_WORDS; i++) {
        free(reader.words[i].line);
    }
    if (rc != BASALT_OK || !was_read) {
        fprintf(stderr, "load_words: %s\n", was_read ? err.message : "could not read the file");
        return 1;
    }
    printf("loaded %zu words\n", reader.word_count);
    return 0;
}
