#include "model/rules.h"

#include "base/spelling.h"
#include "model/machine_model.h"

#include <fnmatch.h>

enum {
  LARGEST_FIGURE = 10000,
  FAMILY_MARK = '@',
};

struct rule_list {
  const struct setting *setting;
  struct rule_list *next;
};

static size_t literal_length(struct span name) {
  size_t length = 0;
  while (length < name.length && name.start[length] != '*' && name.start[length] != '?' &&
         name.start[length] != '[') {
    length++;
  }
  return length;
}

static void append(struct table *lists, struct span name, const struct setting *setting) {
  struct rule_list *added = ARENA_NEW(lists->arena, struct rule_list);
  added->setting = setting;
  struct table_entry *entry = table_insert(lists, name.start, name.length);
  struct rule_list *last = entry->value;
  while (last != NULL && last->next != NULL) {
    last = last->next;
  }
  if (last != NULL) {
    last->next = added;
  } else {
    entry->value = added;
  }
}

struct wanted_rule {
  const struct named_rule *rules;
  struct span name;
};

static bool is_rule(const void *context, uint32_t number) {
  const struct wanted_rule *wanted = context;
  const struct named_rule *rule = &wanted->rules[number - 1];
  return rule->length == wanted->name.length &&
         memcmp(rule->name, wanted->name.start, rule->length) == 0;
}

static struct hash_slot *find_named(struct machine_model *model, struct span name, uint64_t hash) {
  return hash_index_find(&model->rule_names, hash, is_rule,
                         &(struct wanted_rule){model->named_rules, name});
}

static void add_named(struct machine_model *model, struct span name,
                      const struct setting *setting) {
  uint64_t hash = hash_bytes(name.start, name.length, 0);
  struct hash_slot *slot = find_named(model, name, hash);
  *ARENA_PUSH(model->cpu->arena, model->named_rules, model->named_rule_count) =
      (struct named_rule){name.start, setting, .length = (uint32_t)name.length};
  if (!slot->number) {
    hash_index_add(&model->rule_names, slot, hash, model->named_rule_count);
    return;
  }
  struct named_rule *last = &model->named_rules[slot->number - 1];
  while (last->next != 0) {
    last = &model->named_rules[last->next - 1];
  }
  last->next = model->named_rule_count;
}

static void add_name(struct machine_model *model, struct span name, const struct setting *setting) {
  struct arena *arena = model->cpu->arena;
  size_t literal = literal_length(name);
  if (literal < name.length) {
    *ARENA_PUSH(arena, model->glob_rules, model->glob_rule_count) =
        (struct glob_rule){arena_substring(arena, name.start, name.length), literal, setting};
  } else {
    add_named(model, name, setting);
  }
}

static struct span family_key(struct machine_model *model, struct span name) {
  return span_of(make_lower_case(arena_substring(model->cpu->arena, name.start, name.length)));
}

void rules_add_family(struct machine_model *model, const struct setting *setting) {
  append(&model->families, family_key(model, span_of(setting->key)), setting);
}

static void add_members(struct machine_model *model, struct span name,
                        const struct setting *setting) {
  struct span key = family_key(model, (struct span){name.start + 1, name.length - 1});
  const struct rule_list *line = table_find(&model->families, key.start, key.length);
  if (line == NULL) {
    MODEL_FAIL(model, setting, "no [families] before this line defines '%s'", key.start);
  }
  for (; line != NULL; line = line->next) {
    for (struct span names = span_of(line->setting->value); names.length > 0;) {
      add_name(model, span_take_word(&names), setting);
    }
  }
}

void rules_add(struct machine_model *model, const struct setting *setting) {
  for (struct span names = span_of(setting->key); names.length > 0;) {
    struct span name = span_take_word(&names);
    if (name.start[0] == FAMILY_MARK) {
      add_members(model, name, setting);
    } else {
      add_name(model, name, setting);
    }
  }
}

static bool read_count(struct machine_model *model, const struct setting *setting, struct span text,
                       int *count) {
  unsigned number = 0;
  if (!read_number(text, LARGEST_FIGURE, &number)) {
    return MODEL_FAIL(model, setting, "expected a whole number up to %d, not '%.*s'",
                      LARGEST_FIGURE, (int)text.length, text.start);
  }
  *count = (int)number;
  return true;
}

static bool read_special(struct machine_model *model, const struct setting *setting,
                         struct span text, bool is_result, struct rule *rule) {
  unsigned index = 0;
  int cycles = 0;
  if (!read_number(span_take_word(&text), UINT8_MAX, &index) ||
      !span_is(span_take_word(&text), "latency")) {
    return MODEL_FAIL(model, setting, "expected '%s INDEX latency CYCLES'",
                      is_result ? "result" : "operand");
  }
  if (!read_count(model, setting, text, &cycles)) {
    return false;
  }
  unsigned place = 0;
  while (place < rule->special_count &&
         (rule->special[place].is_result != is_result || rule->special[place].index != index)) {
    place++;
  }
  if (place == MOST_SPECIAL_LATENCIES) {
    return MODEL_FAIL(model, setting, "more than %d operands and results with a latency",
                      MOST_SPECIAL_LATENCIES);
  }
  rule->special[place] = (struct special_latency){is_result, (uint8_t)index, (uint16_t)cycles};
  rule->special_count = MAX(rule->special_count, place + 1);
  return true;
}

static bool read_switch(struct machine_model *model, const struct setting *setting,
                        struct span text, bool *value) {
  *value = !span_is(text, "no");
  return text.length == 0 || !*value ||
         MODEL_FAIL(model, setting, "expected a comma before '%.*s'", (int)text.length, text.start);
}

static bool read_clause(struct machine_model *model, const struct setting *setting,
                        struct span text, struct rule *rule) {
  struct span word = span_take_word(&text);
  if (span_is(word, "latency")) {
    rule->special_count = 0;
    return read_count(model, setting, text, &rule->latency);
  }
  if (span_is(word, "uses")) {
    return ports_read_uses(model, setting, text, &rule->uses);
  }
  if (span_is(word, "slots")) {
    return read_count(model, setting, text, &rule->slots);
  }
  if (span_is(word, "fetch_cycles")) {
    return read_count(model, setting, text, &rule->fetch_cycles);
  }
  if (span_is(word, "operand") || span_is(word, "result")) {
    return read_special(model, setting, text, span_is(word, "result"), rule);
  }
  if (span_is(word, "fuses_with")) {
    rule->fuses_with = arena_substring(model->cpu->arena, text.start, text.length);
    return true;
  }
  const struct {
    const char *name;
    bool *value;
  } switches[] = {
      {"zero_idiom", &rule->is_zero_idiom},
      {"ones_idiom", &rule->is_ones_idiom},
      {"bypass", &rule->has_bypass},
      {"unmodelled", &rule->is_unmodelled},
      {"whole", &rule->is_whole},
      {"unsplit", &rule->is_unsplit},
      {"eliminated", &rule->is_eliminated},
      {"absorbs_move", &rule->absorbs_move},
      {"complex_decoder", &rule->needs_complex_decoder},
      {"false_dependence", &rule->has_false_dependence},
  };
  for (size_t i = 0; i < COUNT_OF(switches); i++) {
    if (span_is(word, switches[i].name)) {
      return read_switch(model, setting, text, switches[i].value);
    }
  }
  return MODEL_FAIL(model, setting,
                    "expected latency, uses, slots, operand, result, fuses_with, whole, bypass, "
                    "eliminated, zero_idiom, ones_idiom, unmodelled, complex_decoder, "
                    "unsplit, absorbs_move, fetch_cycles or false_dependence, not '%.*s'",
                    (int)word.length, word.start);
}

static void read_clauses(struct machine_model *model, const struct setting *setting,
                         struct rule *rule) {
  struct span rest = span_of(setting->value);
  while (read_clause(model, setting, span_take_field(&rest, ','), rule) && rest.length > 0) {
  }
}

/* A wildcard does not reach into a variant, or it would undo the opcode's later lines. */
static bool matches(const struct glob_rule *glob, const char *name) {
  return (glob->literal_length == 0 || glob->pattern[0] == name[0]) &&
         strncmp(glob->pattern, name, glob->literal_length) == 0 &&
         fnmatch(glob->pattern, name, FNM_PATHNAME) == 0;
}

/* Reads those from `number` on that stand before `end`, and returns the number of the next. */
static uint32_t apply_named(struct machine_model *model, uint32_t number, const struct setting *end,
                            struct rule *rule) {
  for (; number != 0 && model->named_rules[number - 1].setting < end;
       number = model->named_rules[number - 1].next) {
    read_clauses(model, model->named_rules[number - 1].setting, rule);
  }
  return number;
}

void rules_apply(struct machine_model *model, const char *name, struct rule *rule) {
  uint32_t named = find_named(model, span_of(name), hash_string(name, 0))->number;
  for (size_t i = 0; i < model->glob_rule_count; i++) {
    const struct glob_rule *glob = &model->glob_rules[i];
    if (matches(glob, name)) {
      named = apply_named(model, named, glob->setting, rule);
      read_clauses(model, glob->setting, rule);
    }
  }
  apply_named(model, named, model->file->settings + model->file->setting_count, rule);
}

static void check_variant(struct machine_model *model, const struct setting *setting,
                          struct span text) {
  struct arena *arena = model->cpu->arena;
  const char *known = model->cpu->pipeline->variants;
  const char *pattern = arena_printf(arena, "/%.*s", (int)text.length, text.start);
  for (struct span rest = span_of(known); rest.length > 0;) {
    struct span variant = span_take_word(&rest);
    if (fnmatch(pattern, arena_substring(arena, variant.start, variant.length), 0) == 0) {
      return;
    }
  }
  MODEL_FAIL(model, setting, "'%s' is none of the variants %s", pattern, known);
}

static void check_name(struct machine_model *model, const struct setting *setting,
                       struct span text) {
  struct isa *isa = model->cpu->isa;
  struct span opcode = span_take_field(&text, '/');
  if (text.length > 0) {
    check_variant(model, setting, text);
  }
  const char *name = arena_substring(model->cpu->arena, opcode.start, opcode.length);
  struct glob_rule glob = {name, literal_length(opcode), setting};
  bool is_glob = glob.literal_length < opcode.length;
  if (!is_glob && isa_find_opcode(isa, name) != 0) {
    return;
  }
  for (unsigned i = 0; i < isa_opcode_count(isa); i++) {
    if (matches(&glob, isa_opcode_name(isa, i))) {
      return;
    }
  }
  struct spelling spelling = {.typed = name};
  for (unsigned i = 0; i < isa_opcode_count(isa); i++) {
    spelling_offer(&spelling, isa_opcode_name(isa, i));
  }
  MODEL_FAIL(model, setting, "'%s' %s LLVM opcode; did you mean '%s'?", name,
             is_glob ? "matches no" : "is not an", spelling.nearest);
}

void rules_check(struct machine_model *model, const struct setting *setting) {
  struct rule rule = {0};
  read_clauses(model, setting, &rule);
  if (rule.fuses_with != NULL && strcasecmp(rule.fuses_with, "none") != 0) {
    check_name(model, setting, span_of(rule.fuses_with));
  }
  for (struct span names = span_of(setting->key); names.length > 0 && model->error == NULL;) {
    struct span name = span_take_word(&names);
    if (name.start[0] != FAMILY_MARK) {
      check_name(model, setting, name);
    }
  }
}

void rules_check_family(struct machine_model *model, const struct setting *setting) {
  if (*setting->value == '\0') {
    MODEL_FAIL(model, setting, "expected the opcodes of the family '%s'", setting->key);
  }
  for (struct span names = span_of(setting->value); names.length > 0 && model->error == NULL;) {
    check_name(model, setting, span_take_word(&names));
  }
}
