// What the parts of the GCC adapter offer each other. GCC compiles one function at a time on one
// thread, so each part keeps its state in file-level variables, as GCC's own passes do.
#ifndef UOPLINT_PLUGIN_GCC_ADAPTER_HH
#define UOPLINT_PLUGIN_GCC_ADAPTER_HH

// GCC's headers include almost nothing themselves, so their order matters.
#define INCLUDE_ALGORITHM
#include <gcc-plugin.h>

#include <tree.h>

#include <uoplint/compiler.h>

namespace uoplint {

// plugin.cc

extern uoplint_session *session;
void check(uoplint_status status);

// locations.cc

// Memory that lasts until the next function is compiled.
void *allocate_bytes(size_t size);
void release_function_memory();
const char *copy_text(const char *text, size_t length);

template <typename Item> Item *allocate(size_t count = 1) {
  return static_cast<Item *>(allocate_bytes(count * sizeof(Item)));
}

// Where the user sees a location: outside any macro. Such positions are ordered like the source.
location_t position_of(location_t location);
uoplint_location describe_position(location_t position);
uoplint_span describe_span(location_t first, location_t last);
// A location in the current function, with its inlining stack, or null if it is not known.
const uoplint_location *describe_location(location_t location);

// While one exists, each scope's inlining stack is described once. No garbage may be collected.
struct scope_memo {
  scope_memo();
  ~scope_memo();
};

const char *source_name_of(tree function);

// statements.cc

struct loop_statement {
  location_t start;
  location_t end;
  location_t function; // the name of the function that holds it
  location_t previous; // the last code on an earlier line; only noted in a file with pragmas
  location_t reach;    // the furthest end of this statement and those that start before it
};

void add_loop_statement(const loop_statement &statement);
bool knows_loop_statements();
void note_loop_statements(tree function);
const loop_statement *loop_statement_after(location_t position);
const uoplint_location *locate_loop(class loop *loop, const uoplint_location *outer_loop);
uoplint_coverage coverage_of(const loop_statement &statement);

// definitions.cc

// Of a variable or a function, outside any function.
struct declaration {
  location_t name;
  location_t end; // only of a function's definition
};

void add_declaration(const declaration &added);
void note_declaration(tree declared);
void note_definition(tree function);
location_t end_of(tree function);
// The position of its name, if a function's definition is the next thing.
location_t function_defined_after(location_t position);
// Call it after function_defined_after().
location_t end_of_definition(location_t name);

// pragmas.cc

void listen_for_pragmas();
void precompile_loop_statement(const loop_statement &statement);
void precompile_declaration(const declaration &added);
void finish_parsing_pragmas(const char *plugin);
bool has_parsed_pragmas();
void add_parsed_pragmas();

// A pragma that outlasts the function being compiled.
struct kept_pragma {
  const char *text;
  uoplint_location location;
  uoplint_coverage coverage;
  bool is_moved;
};

void add_pragma(const kept_pragma &pragma);

// streaming.cc

tree unit_of(tree function);
// The link takes it when it compiles or inlines the function with that name.
void stream_pragma(tree unit, const kept_pragma &pragma, location_t function);
void add_streamed_pragmas();
// For merging.cc: which loop of a function a pragma is about, counted from 1, or 0 for all of it.
void stream_placement(tree function, const kept_pragma &pragma, unsigned loop_number);
void read_placements(cgraph_node *node,
                     void (*place)(cgraph_node *, const kept_pragma &, unsigned loop_number));

// merging.cc

// `subject` is the start of the pragma's loop, or the name of its function.
void follow_pragma(location_t subject, const kept_pragma &pragma);
void watch_merging(const char *plugin);
// Whether all of a subject's code has become that of other subjects.
bool is_merged_away(location_t subject);

// loops.cc

// These two are safe while GCC's loops are out of date, as they may be between passes. They
// need no current function.
bool is_in_loop(basic_block block, const class loop *loop);
tree next_value_of(gphi *phi, const class loop *loop);

void forget_loops();
// Makes each loop the original of the copies that are made from here on.
void start_families();
void after_versioning_for_strides();
void before_unrolling();
void after_unrolling();
void before_vectorizing();
void after_vectorizing();
void before_slp();
void after_slp();
void before_expanding();
void assign_insns_to_loops();
// -1 for an instruction that was made after GCC dropped its loops.
int loop_depth_of(const rtx_insn *insn);
// The loop of which these are the own instructions.
uoplint_loop_facts loop_facts_of(const vec<rtx_insn *> &insns, bool has_inner_loops);

// trips.cc

// What one pass adds to a variable of the loop's header, or 0 if that is no constant.
HOST_WIDE_INT step_of(const class loop *loop, gphi *phi);
uint64_t constant_passes_of(const class loop *loop);

// strides.cc

// For a loop whose work is all in its header.
bool may_stream_elements(const class loop *loop);

// refusals.cc

void add_vectorizer_candidate(class loop *loop, unsigned number);
void listen_to_vectorizer();
void ignore_rest_of_loop();
// Calls `note` with the reason for each candidate, if there was one.
void stop_listening_to_vectorizer(void (*note)(unsigned number, const uoplint_loop_facts &facts));
void explain_absent_vectorizer(uoplint_loop_facts *facts);

// operands.cc

void forget_variables();
void note_loop_variables(class loop *loop);
void note_promoted_variables(class loop *loop);
void note_returned_variable();
void note_cursors();
const char *variable_written_by(rtx_insn *insn);
uoplint_memory memory_accessed_by(rtx_insn *insn);
bool may_alias(void *context, const void *first, const void *second);

// callees.cc

const char *symbol_of(tree function);
void announce_callees();

// function.cc

void before_final();
void after_final();

// target.cc

const char *target_triple();
void describe_target(uoplint_function *function);

} // namespace uoplint

#endif
