// Hands the core a function's final code: the very text that GCC prints for the assembler, cut up
// by instruction and block.
#include "adapter.hh"

#include <backend.h>
#include <rtl.h>
#include <target.h>

#include <cgraph.h>
#include <memmodel.h>
#include <output.h>
#include <predict.h>
#include <sreal.h>

#include <emit-rtl.h>

namespace uoplint {

// All that GCC printed after the previous instruction, up to the end of this one.
struct slice {
  size_t start;
  size_t end;
};

static FILE *real_output;
static char *printed;
static size_t printed_size;
static size_t sliced_size;
static vec<slice> slice_of_insn;
static void (*target_postscan)(FILE *, rtx_insn *, rtx *, int);

// The function's instructions in order, and the index there of each block's first one.
static vec<rtx_insn *> insns;
static vec<unsigned> block_starts;

static const char *symbol_of_function() {
  return symbol_of(current_function_decl);
}

// The core demangles C++ names, which then read the same in a compile and in a link.
static const char *name_of_function() {
  bool is_mangled = strncmp(symbol_of_function(), "_Z", 2) == 0;
  return is_mangled ? nullptr : source_name_of(current_function_decl);
}

static bool has_backward_edge() {
  auto_sbitmap seen(last_basic_block_for_fn(cfun));
  bitmap_clear(seen);
  basic_block block = nullptr;
  FOR_EACH_BB_FN(block, cfun) {
    bitmap_set_bit(seen, block->index);
    for (unsigned index = 0; index < EDGE_COUNT(block->succs); index++) {
      if (bitmap_bit_p(seen, EDGE_SUCC(block, index)->dest->index)) {
        return true;
      }
    }
  }
  return false;
}

static void end_slice(FILE *file, rtx_insn *insn, rtx *operands, int operand_count) {
  if (target_postscan != nullptr) {
    target_postscan(file, insn, operands, operand_count);
  }
  fflush(asm_out_file);
  // A few instructions are only split, and so made, as they are printed.
  if (static_cast<unsigned>(INSN_UID(insn)) >= slice_of_insn.length()) {
    slice_of_insn.safe_grow_cleared(get_max_uid());
  }
  slice_of_insn[INSN_UID(insn)] = {sliced_size, printed_size};
  sliced_size = printed_size;
}

void before_final() {
  if (!uoplint_wants_function(session, name_of_function(), symbol_of_function(),
                              has_backward_edge())) {
    return;
  }
  FILE *memory = open_memstream(&printed, &printed_size);
  if (memory == nullptr) {
    xmalloc_failed(BUFSIZ);
  }
  unlock_stream(memory); // GCC prints a character at a time
  real_output = asm_out_file;
  asm_out_file = memory;
  sliced_size = 0;
  slice_of_insn.truncate(0);
  target_postscan = targetm.asm_out.final_postscan_insn;
  targetm.asm_out.final_postscan_insn = end_slice;
}

// What follows the last `marker` in a text, or all of the text.
static const char *after_last(const char *text, const char *marker) {
  for (const char *found = strstr(text, marker); found != nullptr; found = strstr(text, marker)) {
    text = found + strlen(marker);
  }
  return text;
}

// It need not end in a zero.
struct text_span {
  const char *start;
  size_t size;
};

static text_span whole_of(const char *text) {
  return {text, text[strspn(text, " \t\n")] != '\0' ? strlen(text) : 0};
}

static text_span join_lines(text_span first, text_span second) {
  if (first.size == 0 || first.start + first.size == second.start) {
    return {second.start - first.size, first.size + second.size};
  }
  char *joined = allocate<char>(first.size + second.size);
  memcpy(mempcpy(joined, first.start, first.size), second.start, second.size);
  return {joined, first.size + second.size};
}

// Leaves out labels and directives, which belong to no instruction, and any `asm` before them.
static text_span instruction_lines(const char *text, const char *end) {
  const char *end_of_asm = ASM_APP_OFF;
  text_span kept = {};
  while (text < end) {
    const auto *newline = static_cast<const char *>(memchr(text, '\n', end - text));
    size_t size = newline != nullptr ? newline + 1 - text : end - text;
    if (text[1] == end_of_asm[1] && strncmp(text, end_of_asm, strlen(end_of_asm)) == 0) {
      kept = {};
    } else if (text[0] == '\t' && text[1] != '.' && strspn(text, " \t\n") < size) {
      kept = join_lines(kept, {text, size});
    }
    text += size;
  }
  return kept;
}

static text_span text_of(rtx_insn *insn) {
  rtx pattern = PATTERN(insn);
  // An `asm` with no operands is printed as it stands, and the hook is not called for it.
  rtx first_part = GET_CODE(pattern) == PARALLEL ? XVECEXP(pattern, 0, 0) : pattern;
  if (GET_CODE(first_part) == ASM_INPUT) {
    return whole_of(XSTR(first_part, 0));
  }
  if (static_cast<unsigned>(INSN_UID(insn)) >= slice_of_insn.length()) {
    return {};
  }
  slice slice = slice_of_insn[INSN_UID(insn)];
  if (INSN_CODE(insn) >= 0 || extract_asm_operands(pattern) == NULL_RTX) {
    return instruction_lines(printed + slice.start, printed + slice.end);
  }
  // GCC heads each `asm` with a line such as `# 12 "file.c" 1`, and ends it with `# 0 "" 2`.
  const char *text = copy_text(printed + slice.start, slice.end - slice.start);
  char *body = const_cast<char *>(after_last(after_last(text, ASM_APP_ON), "\" 1\n"));
  if (char *trailer = strstr(body, ASM_COMMENT_START " 0 \"\" 2\n")) {
    *trailer = '\0';
  }
  return whole_of(body);
}

static uoplint_block_code collect_code(uint32_t block, bool wants_origins) {
  auto *pieces = allocate<uoplint_piece>(block_starts[block + 1] - block_starts[block]);
  size_t count = 0;
  location_t last_location = UNKNOWN_LOCATION;
  const uoplint_location *location = nullptr;
  for (unsigned index = block_starts[block]; index < block_starts[block + 1]; index++) {
    rtx_insn *insn = insns[index];
    text_span text = text_of(insn);
    if (text.size == 0) {
      continue;
    }
    uoplint_piece &piece = pieces[count++];
    piece.text = text.start;
    piece.size = text.size;
    if (!wants_origins) {
      continue;
    }
    if (INSN_LOCATION(insn) != last_location) {
      last_location = INSN_LOCATION(insn);
      location = describe_location(last_location);
    }
    piece.location = location;
    piece.variable = variable_written_by(insn);
    piece.memory = memory_accessed_by(insn);
  }
  return {pieces, count, false};
}

static uoplint_loop_facts get_loop_facts(void *, const uint32_t *blocks, size_t count,
                                         uint32_t height) {
  auto_vec<rtx_insn *, 64> body;
  for (size_t block = 0; block < count; block++) {
    for (unsigned index = block_starts[blocks[block]]; index < block_starts[blocks[block] + 1];
         index++) {
      body.safe_push(insns[index]);
    }
  }
  return loop_facts_of(body, height > 0);
}

// Late instructions belong to no block, so this goes by the notes that start the blocks.
static void lay_out_blocks(vec<basic_block> *blocks) {
  insns.truncate(0);
  block_starts.truncate(0);
  const unsigned no_label = UINT_MAX;
  unsigned label = 0; // `endbr64` stands between a block's label and its note
  for (rtx_insn *insn = get_insns(); insn != nullptr; insn = NEXT_INSN(insn)) {
    if (LABEL_P(insn) && !blocks->is_empty()) {
      label = insns.length();
    } else if (NOTE_INSN_BASIC_BLOCK_P(insn)) {
      blocks->safe_push(NOTE_BASIC_BLOCK(insn));
      block_starts.safe_push(label != no_label ? label : insns.length());
      label = no_label;
    } else if (NONDEBUG_INSN_P(insn)) {
      insns.safe_push(insn);
      label = JUMP_P(insn) ? no_label : label;
    }
  }
  block_starts.safe_push(insns.length());
}

// `numbers` holds each block's place in the layout, counted from 1.
static uoplint_block describe_block(basic_block block, const vec<unsigned> &numbers) {
  auto *edges = allocate<uoplint_edge>(EDGE_COUNT(block->succs));
  uoplint_block described = {};
  described.edges = edges;
  for (unsigned index = 0; index < EDGE_COUNT(block->succs); index++) {
    edge exit = EDGE_SUCC(block, index);
    if ((exit->flags & (EDGE_EH | EDGE_ABNORMAL_CALL | EDGE_FAKE)) != 0 ||
        numbers[exit->dest->index] == 0) {
      continue;
    }
    uoplint_edge &edge = edges[described.edge_count++];
    edge.target = numbers[exit->dest->index] - 1;
    edge.is_fall_through = (exit->flags & EDGE_FALLTHRU) != 0;
    if (exit->probability.initialized_p()) {
      edge.probability =
          static_cast<float>(exit->probability.to_reg_br_prob_base()) / REG_BR_PROB_BASE;
    }
  }
  profile_count entry = ENTRY_BLOCK_PTR_FOR_FN(cfun)->count;
  if (block->count.initialized_p() && entry.nonzero_p()) {
    described.frequency = block->count.to_sreal_scale(entry).to_double();
  }
  described.is_cold =
      BB_PARTITION(block) == BB_COLD_PARTITION || probably_never_executed_bb_p(cfun, block);
  return described;
}

static int loop_depth_at_end_of(uint32_t block) {
  int depth = -1;
  for (unsigned end = block_starts[block + 1]; depth < 0 && end > block_starts[block]; end--) {
    depth = loop_depth_of(insns[end - 1]);
  }
  return depth;
}

static void describe_blocks(uoplint_function *function) {
  auto_vec<basic_block> blocks;
  lay_out_blocks(&blocks);
  auto_vec<unsigned> numbers;
  numbers.safe_grow_cleared(last_basic_block_for_fn(cfun));
  for (unsigned index = 0; index < blocks.length(); index++) {
    numbers[blocks[index]->index] = index + 1;
  }
  auto *described = allocate<uoplint_block>(blocks.length());
  for (unsigned index = 0; index < blocks.length(); index++) {
    described[index] = describe_block(blocks[index], numbers);
    int depth = loop_depth_at_end_of(index);
    // A block of only late instructions was put on an edge.
    unsigned before = single_pred_p(blocks[index]) ? numbers[single_pred(blocks[index])->index] : 0;
    described[index].depth = depth >= 0 ? depth : before != 0 ? described[before - 1].depth : 0;
  }
  function->blocks = described;
  function->block_count = blocks.length();
}

static void add_function() {
  scope_memo memo;
  uoplint_function function = {};
  function.name = name_of_function();
  function.symbol = symbol_of_function();
  function.is_unoptimized = optimize == 0;
  function.location = describe_location(DECL_SOURCE_LOCATION(current_function_decl));
  describe_target(&function);
  if (const cgraph_node *node = cgraph_node::get(current_function_decl)) {
    function.is_hot = node->frequency == NODE_FREQUENCY_HOT;
    function.is_cold = node->frequency == NODE_FREQUENCY_UNLIKELY_EXECUTED;
  }
  profile_count calls = ENTRY_BLOCK_PTR_FOR_FN(cfun)->count.ipa();
  function.has_profile = profile_status_for_fn(cfun) == PROFILE_READ;
  if (function.has_profile && calls.initialized_p()) {
    function.calls = calls.to_gcov_type();
  }
  describe_blocks(&function);
  function.tail_call_count = std::count_if(insns.begin(), insns.end(), [](const rtx_insn *insn) {
    return CALL_P(insn) && SIBLING_CALL_P(insn);
  });
  function.get_code = [](void *, uint32_t block) {
    return collect_code(block, true);
  };
  function.get_bare_code = [](void *, uint32_t block) {
    return collect_code(block, false);
  };
  function.get_loop_facts = get_loop_facts;
  function.may_alias = may_alias;
  check(uoplint_add_function(session, &function));
}

void after_final() {
  if (real_output == nullptr) {
    return;
  }
  targetm.asm_out.final_postscan_insn = target_postscan;
  bool has_failed = ferror(asm_out_file) != 0;
  if (fclose(asm_out_file) != 0 || has_failed) {
    xmalloc_failed(printed_size);
  }
  asm_out_file = real_output;
  real_output = nullptr;
  fwrite(printed, 1, printed_size, asm_out_file);
  add_function();
  free(printed);
}

} // namespace uoplint
