/* What is remembered of earlier statements, so that most never reach LLVM's slow parser. */
#ifndef UOPLINT_ISA_PARSE_CACHE_H
#define UOPLINT_ISA_PARSE_CACHE_H

#include "isa/llvm.h"
#include "isa/scanner.h"

enum {
  CACHE_STATEMENTS = 1024,
  CACHE_TEMPLATES = 2048,
  CACHE_REGISTERS = 512,
  CACHE_MOST_PROBES = 8,
  CACHE_MOST_OPERANDS = 10,
};

/* A statement that names no symbol, with its code. */
struct cached_statement {
  char text[48];
  uint8_t text_length;
  bool is_intel_syntax;
  uint8_t size;
  uint8_t bytes[13];
};

/* What LLVM makes of every statement of one template. */
struct cached_template {
  uint64_t hash;   /* 0 in an empty entry */
  uint32_t opcode; /* 0 if each such statement must be parsed */
  uint16_t prefixes;
  uint8_t operand_count;
  uint8_t kinds[CACHE_MOST_OPERANDS];
  int8_t slots[CACHE_MOST_OPERANDS]; /* where each value comes from, or ISA_NO_OPERAND */
  int16_t values[CACHE_MOST_OPERANDS];
};

struct cached_register {
  uint64_t name;
  isa_register reg;
  uint8_t family; /* 0 if no other register can stand for it */
  bool is_accumulator;
};

/* Hash tables of a fixed size, which start zeroed. */
struct isa_parse_cache {
  struct cached_statement statements[CACHE_STATEMENTS];
  struct cached_template templates[CACHE_TEMPLATES];
  struct cached_register registers[CACHE_REGISTERS];
  uint8_t bytes[2 * ISA_LONGEST_INSTRUCTION];
  struct isa_instruction decoded;
};

/* NULL once a constant or a register alias has been defined, since the same text may then mean
 * something else. */
struct isa_parse_cache *isa_parse_cache(struct isa *isa);
void isa_stop_caching(struct isa *isa);

/* Finds a template's entry, or makes an empty one. */
struct cached_template *isa_cache_template(struct isa_parse_cache *cache, const uint8_t *text,
                                           size_t length, bool *is_new);

/* By its template, else from the same text earlier, else with isa_assemble_dialect(). */
bool isa_assemble_quickly(struct isa *isa, struct arena *arena,
                          const struct isa_statement *statement, bool is_intel_syntax,
                          struct isa_assembled *assembled);

#endif
