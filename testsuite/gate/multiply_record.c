/* multiply_record COPY < RECORD > RECORD
 *
 * Makes a real unit's record into another unit's, with functions and files of its own, since
 * compiling the benchmark's 100,000 loops would take many minutes. */
#include "base/text.h"
#include "record/record.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Gives each string and location the number that it had, which the packed code refers to. */
static struct record_numbering *move_files(struct arena *arena, const char *copy,
                                           const struct record_names *names) {
  struct table moved = {.arena = arena};
  for (uint32_t i = 0; i < names->location_count; i++) {
    struct uoplint_location *location = (struct uoplint_location *)names->locations[i];
    struct table_entry *entry = table_insert(&moved, location->file, strlen(location->file));
    location->file = entry->value = arena_printf(arena, "part%s/%s", copy, location->file);
  }
  struct record_numbering *numbering = numbering_start(arena);
  for (uint32_t i = 0; i < names->string_count; i++) {
    const char *file = table_find(&moved, names->strings[i], strlen(names->strings[i]));
    numbering_of_string(numbering, file ? file : names->strings[i]);
  }
  for (uint32_t i = 0; i < names->location_count; i++) {
    numbering_of_location(numbering, names->locations[i]);
  }
  return numbering;
}

/* The code goes on calling them by their old names. */
static void rename_functions(struct arena *arena, const char *copy, struct record *record) {
  struct record_alias *aliases = NULL;
  record->alias_count = 0;
  for (uint32_t i = 0; i < record->code_count; i++) {
    struct uoplint_function *function = (struct uoplint_function *)&record->code[i].function;
    const char *symbol = arena_printf(arena, "part%s_%s", copy, function->symbol);
    *ARENA_PUSH(arena, aliases, record->alias_count) =
        (struct record_alias){function->symbol, symbol};
    function->name = arena_printf(arena, "part%s_%s", copy, function->name);
    function->symbol = symbol;
  }
  record->aliases = aliases;
}

int main(int argc, char **argv) {
  static jmp_buf out_of_memory;
  static struct arena arena;
  arena_init(&arena, &out_of_memory);
  if (setjmp(out_of_memory)) {
    return EXIT_FAILURE;
  }
  struct text input = {.arena = &arena};
  char piece[BUFSIZ];
  for (size_t size; (size = fread(piece, 1, sizeof piece, stdin)) > 0;) {
    text_add_bytes(&input, piece, size);
  }
  struct uoplint_record section = {(const uint8_t *)input.characters, input.length};
  struct record_frame frame;
  struct record record;
  if (argc != 2 || record_next(&section, &frame) || !record_read(&arena, &arena, frame, &record)) {
    fputs("usage: multiply_record COPY < RECORD > RECORD\n", stderr);
    return EXIT_FAILURE;
  }
  rename_functions(&arena, argv[1], &record);
  section = record_write(&arena, move_files(&arena, argv[1], &record.names), &record);
  return fwrite(section.bytes, 1, section.size, stdout) == section.size ? EXIT_SUCCESS
                                                                        : EXIT_FAILURE;
}
