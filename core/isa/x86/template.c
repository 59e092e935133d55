/* Compiled code has many statements of few templates: `addq $8, %rsi` and `addq $24, %r9` are one.
 * LLVM parses a sample of each template once, with values that can be recognised in the result, and
 * later statements only fill in their own. */
#include "base/text.h"
#include "isa/parse_cache.h"
#include "isa/x86/x86.h"

#include <ctype.h>

enum {
  LONGEST_STATEMENT = 96,
  MOST_SLOTS = 8,
  SAMPLE_DISPLACEMENT = 1000003,
};

/* A template is a statement's text with one of these bytes for each value. */
enum slot_kind {
  SLOT_REGISTER = 0x80,  /* plus its family */
  SLOT_IMMEDIATE = 0xa0, /* plus its range */
  SLOT_DISPLACEMENT = 0xc0,
  SLOT_LABEL,
};

/* Registers that an instruction takes alike. Samples are numbered from 8 up, since LLVM reorders
 * operands when low and high numbers mix. */
static const struct {
  const char *prefix;
  const char *suffix;
  uint8_t first_sample;
} families[] = {
    {"", "", 0},     {"r", "b", 8},   {"r", "w", 8},   {"r", "d", 8},
    {"r", "", 8},    {"xmm", "", 8},  {"ymm", "", 8},  {"zmm", "", 8},
    {"xmm", "", 16}, {"ymm", "", 16}, {"zmm", "", 16},
};

/* Immediates that choose the same encoding. A shift by 1 has its own, and so do the numbers that
 * are a negative byte in 16 or 32 bits. */
static const struct {
  int32_t least;
  int32_t most;
  int32_t sample;
} ranges[] = {
    {4, INT8_MAX, 101},
    {INT8_MIN, -1, -101},
    {INT8_MAX + 1, UINT8_MAX, 201},
    {UINT8_MAX + 1, INT16_MAX, 20001},
    {INT16_MIN, INT8_MIN - 1, -20001},
    {UINT16_MAX + 1, INT32_MAX, 1000001},
    {INT32_MIN, INT16_MIN - 1, -1000001},
};

struct filled_template {
  uint8_t text[2 * LONGEST_STATEMENT];
  size_t length;
  int64_t values[MOST_SLOTS + 1];
  unsigned slot_count;
  struct span label;
  bool keeps_accumulator; /* it may choose a shorter form */
};

static bool is_plain(char character) {
  return is_digit(character) || (character >= 'a' && character <= 'z');
}

static uint8_t family_of(const struct isa_register_info *info) {
  bool is_high = info->number >= 16;
  if (info->kind == ISA_REGISTER_VECTOR && info->bits >= 128) {
    return lowest_bit(info->bits) - 2 + (is_high ? 3 : 0);
  }
  if (info->kind != ISA_REGISTER_GENERAL || info->is_stack_pointer || is_high ||
      isa_is_named(info->name, "*H$ *IP")) {
    return 0;
  }
  return info->bits >= 8 && info->bits <= 64 ? lowest_bit(info->bits) - 2 : 0;
}

/* NULL if there is no such register. */
static const struct cached_register *find_register(struct isa *isa, struct isa_parse_cache *cache,
                                                   struct span name) {
  uint64_t key = 0;
  for (size_t i = 0; i < name.length; i++) {
    key = key << 8 | (uint8_t)name.start[i];
  }
  char capitals[8] = "";
  size_t first = key * 0x9e3779b97f4a7c15 >> 40;
  for (size_t i = 0; i < CACHE_MOST_PROBES && key != 0 && name.length < sizeof capitals; i++) {
    struct cached_register *entry = &cache->registers[(first + i) % CACHE_REGISTERS];
    if (entry->name == 0) {
      for (size_t j = 0; j < name.length; j++) {
        capitals[j] = toupper(name.start[j]);
      }
      isa_register reg = isa_find_register(isa, capitals);
      const struct isa_register_info *info = isa_register_info(isa, reg);
      bool is_accumulator = reg && same_string(isa_register_info(isa, info->whole)->name, "RAX");
      *entry = (struct cached_register){key, reg, reg ? family_of(info) : 0, is_accumulator};
    }
    if (entry->name == key) {
      return entry->reg ? entry : NULL;
    }
  }
  return NULL;
}

static void add_slot(struct filled_template *filled, unsigned kind, int64_t value) {
  filled->text[filled->length++] = kind;
  filled->values[filled->slot_count++] = value;
}

static void add_text(struct filled_template *filled, const char *start, const char *end) {
  while (start < end) {
    filled->text[filled->length++] = *start++;
  }
}

/* Each of these takes something from the text, and returns where it ends, or NULL. */

static const char *take_register(struct isa *isa, struct isa_parse_cache *cache,
                                 struct filled_template *filled, const char *percent,
                                 const char *end) {
  const char *at = percent + 1;
  while (at < end && is_plain(*at)) {
    at++;
  }
  const struct cached_register *entry = find_register(isa, cache, span_between(percent + 1, at));
  if (!entry) {
    return NULL;
  }
  bool is_last_operand = at == end;
  if (entry->family == 0 ||
      (entry->is_accumulator && filled->keeps_accumulator && is_last_operand)) {
    add_text(filled, percent, at);
  } else {
    add_slot(filled, SLOT_REGISTER + entry->family, entry->reg);
  }
  return at;
}

static const char *take_decimal(const char *at, const char *end, int64_t *value) {
  bool is_negative = at < end && *at == '-';
  const char *first = at += is_negative;
  int64_t magnitude = 0;
  for (; at < end && is_digit(*at) && at - first < 10; at++) {
    magnitude = magnitude * 10 + (*at - '0');
  }
  *value = is_negative ? -magnitude : magnitude;
  bool is_octal = at - first > 1 && *first == '0';
  return at == first || is_octal || *value != (int32_t)*value ? NULL : at;
}

static const char *take_immediate(struct filled_template *filled, const char *dollar,
                                  const char *end) {
  int64_t value = 0;
  const char *at = take_decimal(dollar + 1, end, &value);
  if (!at || at == end || *at != ',' || filled->keeps_accumulator) {
    return NULL;
  }
  filled->keeps_accumulator = true;
  for (size_t i = 0; i < COUNT_OF(ranges); i++) {
    if (value >= ranges[i].least && value <= ranges[i].most) {
      add_slot(filled, SLOT_IMMEDIATE + i, value);
      return at;
    }
  }
  add_text(filled, dollar, at);
  return at;
}

/* With the bracket that follows. */
static const char *take_displacement(struct filled_template *filled, const char *at,
                                     const char *end) {
  int64_t value = 0;
  at = *at == '(' ? at : take_decimal(at, end, &value);
  if (!at || at == end || *at != '(') {
    return NULL;
  }
  add_slot(filled, SLOT_DISPLACEMENT, value);
  add_text(filled, at, at + 1);
  return at + 1;
}

static const char *take_label(struct filled_template *filled, const char *start, const char *end) {
  const char *at = start;
  while (at < end && isa_is_name_character(*at)) {
    at++;
  }
  if (at - start < 3 || start[1] != 'L' || filled->label.length > 0 || (at < end && *at != '(')) {
    return NULL;
  }
  filled->label = span_between(start, at);
  filled->text[filled->length++] = SLOT_LABEL;
  add_text(filled, at, at + (at < end));
  return at + (at < end);
}

static bool find_template(struct isa *isa, struct isa_parse_cache *cache, struct span statement,
                          struct filled_template *filled) {
  const char *end = span_end(statement);
  const char *at = statement.start;
  while (at < end && is_plain(*at)) {
    at++;
  }
  /* An exchange has a short form with the accumulator on either side. */
  if (at == statement.start || (at < end && !is_blank(*at)) ||
      (statement.start[0] == 'x' && statement.start[1] == 'c')) {
    return false;
  }
  add_text(filled, statement.start, at + (at < end));
  for (at += at < end; at && at < end && filled->slot_count < MOST_SLOTS;) {
    bool is_scale = is_digit(*at) && at + 1 < end && at[1] == ')';
    if (*at == ' ' && at[-1] == ',') {
      at++;
    } else if (*at == '%') {
      at = take_register(isa, cache, filled, at, end);
    } else if (*at == ',' || *at == ')' || is_scale) {
      add_text(filled, at, at + 1);
      at++;
    } else if (*at == '$') {
      at = take_immediate(filled, at, end);
    } else {
      at = *at == '.' ? take_label(filled, at, end) : take_displacement(filled, at, end);
    }
  }
  return at == end;
}

static struct span write_sample(struct isa *isa, struct arena *arena, struct isa_parse_cache *cache,
                                const struct filled_template *filled, struct isa_operand *samples) {
  struct text text = {.arena = arena};
  unsigned slot = 0;
  for (const uint8_t *at = filled->text; at < filled->text + filled->length; at++) {
    if (*at < SLOT_REGISTER) {
      text_add_bytes(&text, at, 1);
    } else if (*at == SLOT_LABEL) {
      text_add(&text, ".Lsample");
    } else if (*at >= SLOT_IMMEDIATE) {
      bool is_immediate = *at != SLOT_DISPLACEMENT;
      int value = is_immediate ? ranges[*at - SLOT_IMMEDIATE].sample : SAMPLE_DISPLACEMENT;
      text_printf(&text, is_immediate ? "$%d" : "%d", value);
      samples[slot++] = (struct isa_operand){ISA_OPERAND_IMMEDIATE, value};
    } else {
      unsigned family = *at - SLOT_REGISTER;
      size_t start = text.length + 1;
      text_printf(&text, "%%%s%u%s", families[family].prefix, families[family].first_sample + slot,
                  families[family].suffix);
      const struct cached_register *entry =
          find_register(isa, cache, (struct span){text.characters + start, text.length - start});
      samples[slot++] = (struct isa_operand){ISA_OPERAND_REGISTER, entry ? entry->reg : -1};
    }
  }
  return (struct span){text.characters, text.length};
}

/* Returns whether every slot found its operand, and every other operand fits. */
static bool match_operands(const struct isa_instruction *sample, const struct isa_operand *samples,
                           unsigned slot_count, struct cached_template *entry) {
  uint64_t unmatched = bit(slot_count) - 1;
  entry->operand_count = sample->operand_count;
  for (unsigned i = 0; i < sample->operand_count; i++) {
    struct isa_operand operand = sample->operands[i];
    entry->kinds[i] = operand.kind;
    entry->values[i] = (int16_t)operand.value;
    entry->slots[i] = ISA_NO_OPERAND;
    for (unsigned slot = 0; slot < slot_count; slot++) {
      if (samples[slot].kind == operand.kind && samples[slot].value == operand.value) {
        entry->slots[i] = (int8_t)slot;
        unmatched &= ~bit(slot);
      }
    }
    if (entry->slots[i] == ISA_NO_OPERAND && entry->values[i] != operand.value) {
      return false;
    }
  }
  return unmatched == 0;
}

static void learn(struct isa *isa, struct arena *arena, struct isa_parse_cache *cache,
                  const struct filled_template *filled, struct cached_template *entry) {
  struct isa_operand samples[MOST_SLOTS] = {0};
  struct isa_assembled code;
  struct isa_instruction sample;
  if (!isa_assemble(isa, write_sample(isa, arena, cache, filled, samples), false, &code) ||
      !isa_decode(isa, arena, code.bytes, code.size, &sample) ||
      sample.operand_count > CACHE_MOST_OPERANDS) {
    return;
  }
  if (filled->label.length > 0) {
    isa_set_symbol(isa, arena, &sample, ".Lsample", 0);
  }
  entry->prefixes = sample.prefixes;
  sample.prefixes = 0;
  if (match_operands(&sample, samples, filled->slot_count, entry) &&
      x86_encode(isa, &sample, cache->bytes) == code.size &&
      memcmp(cache->bytes, code.bytes, code.size) == 0) {
    entry->opcode = sample.opcode;
  }
}

bool x86_assemble_by_template(struct isa *isa, struct arena *arena, struct isa_parse_cache *cache,
                              struct span statement, struct isa_assembled *assembled) {
  struct filled_template filled;
  filled.length = filled.slot_count = filled.label.length = 0;
  filled.keeps_accumulator = false;
  if (statement.length < 2 || statement.length > LONGEST_STATEMENT ||
      !find_template(isa, cache, statement, &filled)) {
    return false;
  }
  bool is_new = false;
  struct cached_template *entry = isa_cache_template(cache, filled.text, filled.length, &is_new);
  if (is_new) {
    struct arena_mark mark = arena_mark(arena);
    learn(isa, arena, cache, &filled, entry);
    arena_release(arena, mark);
  }
  if (entry->opcode == 0) {
    return false;
  }
  struct isa_operand operands[CACHE_MOST_OPERANDS];
  for (unsigned i = 0; i < entry->operand_count; i++) {
    int8_t slot = entry->slots[i];
    operands[i].kind = entry->kinds[i];
    operands[i].value = slot == ISA_NO_OPERAND ? entry->values[i] : filled.values[slot];
  }
  struct isa_instruction *code = &cache->decoded;
  code->opcode = entry->opcode;
  code->prefixes = 0;
  code->operands = operands;
  code->operand_count = entry->operand_count;
  x86_complete(isa, arena, code, entry->prefixes);
  *assembled = (struct isa_assembled){
      .bytes = code->bytes, .size = code->length, .symbol = filled.label, .decoded = code};
  return true;
}
