// Source locations and inlining stacks, copied out of GCC's garbage-collected memory.
#include "adapter.hh"

namespace uoplint {

static obstack memory;
static void *memory_start;

void *allocate_bytes(size_t size) {
  if (memory_start == nullptr) {
    const int chunk_size = 32 * 1024;
    obstack_specify_allocation(&memory, chunk_size, 0, xmalloc, free);
    memory_start = obstack_alloc(&memory, 1);
  }
  return memset(obstack_alloc(&memory, size), 0, size);
}

void release_function_memory() {
  if (memory_start != nullptr) {
    obstack_free(&memory, memory_start);
    memory_start = obstack_alloc(&memory, 1);
  }
}

const char *copy_text(const char *text, size_t length) {
  return static_cast<const char *>(memcpy(allocate<char>(length + 1), text, length));
}

location_t position_of(location_t location) {
  return get_pure_location(
      linemap_resolve_location(line_table, location, LRK_MACRO_EXPANSION_POINT, nullptr));
}

uoplint_location describe_position(location_t position) {
  expanded_location expanded = expand_location(position);
  uoplint_location location = {};
  location.file = expanded.file;
  location.line = expanded.line;
  location.column = expanded.column;
  location.in_system_header = expanded.sysp;
  location.handle = position;
  return location;
}

uoplint_span describe_span(location_t first, location_t last) {
  uoplint_location start = describe_position(first);
  uoplint_location end = describe_position(last);
  return {start.line, end.line, start.column, end.column};
}

// The front end's own way to print a name can instantiate templates, which changes the output.
const char *source_name_of(tree function) {
  tree origin = DECL_ORIGIN(function);
  tree name = DECL_NAME(origin);
  if (DECL_CXX_CONSTRUCTOR_P(origin) || DECL_CXX_DESTRUCTOR_P(origin)) {
    tree type = DECL_CONTEXT(origin);
    name = type != NULL_TREE && TYPE_P(type) ? TYPE_IDENTIFIER(type) : NULL_TREE;
  }
  if (name == NULL_TREE) {
    return nullptr;
  }
  // Outlined parts and clones are called "name.part.0" or "name._omp_fn.0".
  return copy_text(IDENTIFIER_POINTER(name), strcspn(IDENTIFIER_POINTER(name), "."));
}

// The scope of the innermost inlined call around a scope, if any.
static tree inlined_call_around(tree scope) {
  for (; scope != NULL_TREE && TREE_CODE(scope) == BLOCK; scope = BLOCK_SUPERCONTEXT(scope)) {
    tree whole = BLOCK_FRAGMENT_ORIGIN(scope) != NULL_TREE ? BLOCK_FRAGMENT_ORIGIN(scope) : scope;
    tree origin = block_ultimate_origin(whole);
    if (inlined_function_outer_scope_p(whole) && origin != NULL_TREE &&
        TREE_CODE(origin) == FUNCTION_DECL) {
      return whole;
    }
  }
  return NULL_TREE;
}

// The function that a scope's code was written in, and the call that brought it here.
struct origin {
  const char *function;
  const uoplint_location *inlined_at;
};

static hash_map<const void *, origin> *origin_of_scope;

scope_memo::scope_memo() {
  origin_of_scope = new hash_map<const void *, origin>;
}

scope_memo::~scope_memo() {
  delete origin_of_scope;
  origin_of_scope = nullptr;
}

static const uoplint_location *describe_in_scope(location_t position, tree scope);

static origin find_origin(tree scope) {
  for (tree call = inlined_call_around(scope); call != NULL_TREE;
       call = inlined_call_around(BLOCK_SUPERCONTEXT(call))) {
    location_t call_position = position_of(BLOCK_SOURCE_LOCATION(call));
    tree callee = block_ultimate_origin(call);
    // A part that GCC split off a function and inlined again is called from the function's name.
    if (call_position > BUILTINS_LOCATION &&
        call_position != position_of(DECL_SOURCE_LOCATION(callee))) {
      return {source_name_of(callee), describe_in_scope(call_position, BLOCK_SUPERCONTEXT(call))};
    }
  }
  return {source_name_of(current_function_decl), nullptr};
}

static const uoplint_location *describe_in_scope(location_t position, tree scope) {
  const void *key = scope != NULL_TREE ? scope : current_function_decl;
  const origin *known = origin_of_scope != nullptr ? origin_of_scope->get(key) : nullptr;
  origin found = known != nullptr ? *known : find_origin(scope);
  if (origin_of_scope != nullptr && known == nullptr) {
    origin_of_scope->put(key, found);
  }
  auto *location = allocate<uoplint_location>();
  *location = describe_position(position);
  location->function = found.function;
  location->inlined_at = found.inlined_at;
  return location;
}

const uoplint_location *describe_location(location_t location) {
  return LOCATION_LOCUS(location) > BUILTINS_LOCATION
             ? describe_in_scope(position_of(location), LOCATION_BLOCK(location))
             : nullptr;
}

} // namespace uoplint
