// One module's session with the core, in Clang or in the linker.
#ifndef UOPLINT_CLANG_UNIT_HH
#define UOPLINT_CLANG_UNIT_HH

#include "uoplint/compiler.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Allocator.h>
#include <llvm/Support/StringSaver.h>

#include <string>
#include <vector>

namespace llvm {
class AsmPrinter;
class DIFile;
class DILocalScope;
class DILocation;
class Function;
class Module;
} // namespace llvm

namespace uoplint {

class SourceIndex;

struct Pragma {
  std::string text;
  std::string file;
  uint32_t line;
  uint32_t column;
  uoplint_coverage coverage;
  bool is_exported;

  // As strings, for bitcode, precompiled headers and modules.
  enum {
    FIELD_COUNT = 14
  };
  std::vector<std::string> to_fields() const;
  bool from_fields(llvm::ArrayRef<std::string> fields);
};

// What the user asked for. It travels in bitcode when the code is made by another process.
struct Request {
  std::vector<std::string> options;
  std::vector<Pragma> pragmas;
};

struct SourceFile {
  llvm::StringRef name; // empty if it is not known
  bool is_system;
};

// What the expression at a location is called. Either may be null.
struct Names {
  const char *written;
  const char *read;
  bool writes_memory;
};

// What only Clang's front end knows and does. There is none in the linker.
class FrontEnd {
public:
  virtual ~FrontEnd() = default;
  virtual void show(const uoplint_diagnostic &diagnostic) = 0;

  SourceIndex *source = nullptr;
  Request request;
  std::vector<Pragma> imported_pragmas; // of other modules, whose code may not be made here
  std::string module_source;            // if the input is a precompiled module
  const char *arch_cpu = nullptr;
  const char *tune_cpu = nullptr;
  bool has_added_locations = false;
  bool emits_bitcode = false;
  bool defers_code_generation = false;
  bool saves_temporaries = false;
  const char *vectorizer_absence = nullptr; // for uoplint_word_scalar_reason(), if it is off
};

// Set while Clang compiles a source file, which it does on one thread.
extern FrontEnd *front_end;

// Whether this process holds the LLVM that the plugin was built for. If not, nothing may use it.
bool is_right_host();
bool has_front_end();
const char *plugin_path();

// Whether this is the one module of a full LTO link.
bool is_full_lto(const llvm::Module &module);
// Bitcode is left untouched unless there is a request to pass on.
bool may_change_bitcode();
void take_imported_pragmas(const llvm::Module &module);
void pass_request_on(llvm::Module &module);

// How many characters of whole path components the two paths end with.
size_t common_path_suffix(llvm::StringRef first, llvm::StringRef second);
// "file:line:column: ", or as much of it as is known.
std::string location_prefix(const uoplint_location *location);

class Unit {
public:
  using Scratch = llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, 16 * 1024>;

  explicit Unit(const llvm::Module &module);
  ~Unit();
  Unit(const Unit &) = delete;
  Unit &operator=(const Unit &) = delete;

  void announce_callee(const std::string &called, const std::string &symbol);
  bool wants(const char *symbol, bool may_have_loops);
  void add(const llvm::Function &code, const uoplint_function &function);
  // Shows the diagnostics, and returns the record.
  llvm::StringRef finish();
  const char *as_assembly(llvm::StringRef record);

  // These last until the next function has been added.
  const uoplint_location *locate(const llvm::DILocation *location);
  const uoplint_location *locate(const llvm::Function &function);
  const char *save(llvm::StringRef text);

  Scratch &function_memory() {
    return scratch;
  }

private:
  void begin();
  bool check(uoplint_status status);
  SourceFile find_file(const llvm::DIFile *file);
  uoplint_location describe(const llvm::DILocalScope *scope);
  void show(const uoplint_diagnostic &diagnostic);
  void flush();
  void log(const uoplint_diagnostic &diagnostic);

  const llvm::Module &module;
  const llvm::Function *current = nullptr;
  uoplint_session *session;
  bool has_failed = false;
  Request request;
  std::string target;
  uoplint_unit description{};

  llvm::BumpPtrAllocator lasting;
  Scratch scratch;
  llvm::DenseMap<const llvm::DIFile *, SourceFile> files;
  llvm::DenseMap<const llvm::DILocation *, const uoplint_location *> locations;
  llvm::DenseMap<const llvm::DILocalScope *, uoplint_location> scopes;

  // Without a front end, a diagnostic is held until its notes have come.
  std::string held_text;
  uoplint_severity held_severity = UOPLINT_REMARK;
};

void announce_callees(const llvm::AsmPrinter &printer, const llvm::Module &module, Unit &unit);

} // namespace uoplint

#endif
