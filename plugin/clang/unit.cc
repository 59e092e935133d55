#include "unit.hh"
#include "source_index.hh"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LLVMRemarkStreamer.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/Path.h>
#if LLVM_VERSION_MAJOR >= 16
#include <llvm/TargetParser/Host.h>
#else
#include <llvm/Support/Host.h>
#endif

using namespace llvm;

namespace uoplint {

FrontEnd *front_end;

namespace {

const char OPTIONS_NODE[] = "uoplint.options";
const char PRAGMAS_NODE[] = "uoplint.pragmas";

void add_row(Module &module, const char *table, ArrayRef<std::string> fields) {
  SmallVector<Metadata *, 8> operands;
  for (const std::string &field : fields) {
    operands.push_back(MDString::get(module.getContext(), field));
  }
  module.getOrInsertNamedMetadata(table)->addOperand(MDNode::get(module.getContext(), operands));
}

std::vector<std::vector<std::string>> read_rows(const Module &module, const char *table) {
  std::vector<std::vector<std::string>> rows;
  const NamedMDNode *node = module.getNamedMetadata(table);
  if (!node) {
    return rows;
  }
  SmallPtrSet<const MDNode *, 8> seen;
  for (const MDNode *row : node->operands()) {
    if (!seen.insert(row).second) {
      continue;
    }
    rows.emplace_back();
    for (const MDOperand &field : row->operands()) {
      const auto *text = dyn_cast_or_null<MDString>(field.get());
      rows.back().push_back(text ? text->getString().str() : "");
    }
  }
  return rows;
}

bool has_code_under(const Module &module, const Pragma &pragma) {
  const uoplint_span &span = pragma.coverage.whole;
  auto covers = [&](unsigned line, StringRef file) {
    return line >= span.first_line && line <= span.last_line &&
           common_path_suffix(file, pragma.file) > 0;
  };
  for (const Function &function : module) {
    if (front_end && function.isDeclarationForLinker()) {
      continue;
    }
    const DISubprogram *scope = function.getSubprogram();
    if (scope && covers(scope->getLine(), scope->getFilename())) {
      return true;
    }
    for (const BasicBlock &block : function) {
      const DILocation *frame = block.getTerminator()->getDebugLoc().get();
      for (; frame; frame = frame->getInlinedAt()) {
        if (covers(frame->getLine(), frame->getFilename())) {
          return true;
        }
      }
    }
  }
  return false;
}

Request read_request(const Module &module) {
  Request request;
  // A module's own options come before those that it imported, and must win.
  for (const auto &row : read_rows(module, OPTIONS_NODE)) {
    request.options.insert(request.options.begin(), row.begin(), row.end());
  }
  for (const auto &row : read_rows(module, PRAGMAS_NODE)) {
    // A row ends with its module's name. One from an earlier release has fewer fields before that.
    std::vector<std::string> fields(row.begin(), row.end() - (row.empty() ? 0 : 1));
    fields.resize(Pragma::FIELD_COUNT, "0");
    Pragma pragma{};
    if (row.empty() || !pragma.from_fields(fields)) {
      continue;
    }
    // ThinLTO imports all of another module's pragmas with any of its functions.
    bool is_imported = !is_full_lto(module) && row.back() != module.getSourceFileName();
    bool is_for_function = pragma.coverage.subject == UOPLINT_SUBJECT_FUNCTION;
    if (!is_imported || (!is_for_function && has_code_under(module, pragma))) {
      request.pragmas.push_back(pragma);
    }
  }
  return request;
}

const char *guess_host(const Triple &target) {
  StringRef name = sys::getHostCPUName(); // always a string literal
  return name == "generic" && target.isX86() ? "x86-64" : name.data();
}

// By the symbols that it has gained, since a link has none of the compile's flags.
bool is_instrumented(const Module &module) {
  static const char *const PREFIXES[] = {
      "__asan_",  "__hwasan_", "__msan_",    "__tsan_",         "__ubsan_",
      "__dfsan_", "__profc_",  "__memprof_", "__llvm_gcov_ctr", "__sanitizer_cov_"};
  return any_of(module.global_values(), [](const GlobalValue &value) {
    StringRef name = value.getName();
    return any_of(PREFIXES,
                  [&](StringRef prefix) { return name.take_front(prefix.size()) == prefix; });
  });
}

class HostMessage : public DiagnosticInfo {
public:
  HostMessage(DiagnosticSeverity severity, StringRef text)
      : DiagnosticInfo(getNextAvailablePluginDiagnosticKind(), severity), text(text) {}

  void print(DiagnosticPrinter &printer) const override {
    printer << text;
  }

private:
  StringRef text;
};

} // namespace

std::vector<std::string> Pragma::to_fields() const {
  std::vector<std::string> fields{text, file, utostr(line), utostr(column)};
  for (const uoplint_span &span : {coverage.whole, coverage.inner_loops}) {
    for (uint32_t number : {span.first_line, span.last_line, span.first_column, span.last_column}) {
      fields.push_back(utostr(number));
    }
  }
  fields.push_back(utostr(coverage.subject));
  fields.push_back(utostr(is_exported));
  return fields;
}

bool Pragma::from_fields(ArrayRef<std::string> fields) {
  if (fields.size() < FIELD_COUNT) {
    return false;
  }
  text = fields[0];
  file = fields[1];
  const std::string *next = &fields[2];
  auto read = [&](uint32_t &number) {
    return to_integer(*next++, number);
  };
  auto read_span = [&](uoplint_span &span) {
    return read(span.first_line) && read(span.last_line) && read(span.first_column) &&
           read(span.last_column);
  };
  uint32_t subject = 0;
  if (!read(line) || !read(column) || !read_span(coverage.whole) ||
      !read_span(coverage.inner_loops) || !read(subject) || subject > UOPLINT_SUBJECT_FUNCTION) {
    return false;
  }
  coverage.subject = static_cast<uoplint_subject>(subject);
  is_exported = *next == "1";
  return true;
}

// Clang gives a module this flag, with the value 0, when it is not meant for ThinLTO.
bool is_full_lto(const Module &module) {
  return !front_end && module.getModuleFlag("ThinLTO");
}

bool may_change_bitcode() {
  const Request &request = front_end->request;
  return front_end->saves_temporaries || (front_end->defers_code_generation &&
                                          !(request.options.empty() && request.pragmas.empty()));
}

void take_imported_pragmas(const Module &module) {
  bool has_locations = module.getNamedMetadata("llvm.dbg.cu");
  for (const Pragma &pragma : front_end->imported_pragmas) {
    if (has_locations ? has_code_under(module, pragma) : pragma.is_exported) {
      front_end->request.pragmas.push_back(pragma);
    }
  }
}

void pass_request_on(Module &module) {
  if (may_change_bitcode()) {
    add_row(module, OPTIONS_NODE, front_end->request.options);
    for (const Pragma &pragma : front_end->request.pragmas) {
      std::vector<std::string> row = pragma.to_fields();
      row.push_back(module.getSourceFileName());
      add_row(module, PRAGMAS_NODE, row);
    }
  }
  if (front_end->defers_code_generation) {
    // As assembly, this record reaches the program even if the link never loads the plugin.
    Unit unit(module);
    StringRef record = unit.finish();
    if (!record.empty() && Triple(module.getTargetTriple()).isOSBinFormatELF()) {
      module.appendModuleInlineAsm(unit.as_assembly(record));
    }
  }
}

size_t common_path_suffix(StringRef first, StringRef second) {
  size_t length = 0;
  auto one = sys::path::rbegin(first);
  auto other = sys::path::rbegin(second);
  while (one != sys::path::rend(first) && other != sys::path::rend(second) && *one == *other) {
    length += one->size();
    ++one;
    ++other;
  }
  return length;
}

std::string location_prefix(const uoplint_location *location) {
  if (!location || !location->file) {
    return "";
  }
  std::string prefix = location->file;
  for (uint32_t number : {location->line, location->column}) {
    prefix += number ? ":" + utostr(number) : "";
  }
  return prefix + ": ";
}

Unit::Unit(const Module &module)
    : module(module), session(uoplint_open()),
      request(front_end ? front_end->request : read_request(module)),
      target(Triple(module.getTargetTriple()).str()) {
  has_failed = !session;
  for (const std::string &option : request.options) {
    if (session) {
      check(uoplint_apply_setting(session, option.c_str()));
    }
  }
  if (!has_failed) {
    begin();
  }
}

Unit::~Unit() {
  uoplint_close(session);
}

void Unit::begin() {
  description.compiler = "clang";
  description.compiler_version = LLVM_VERSION_STRING;
  description.target = target.c_str();
  description.main_file = front_end && !front_end->module_source.empty()
                              ? front_end->module_source.c_str()
                              : module.getSourceFileName().c_str();
  // A linker has no CPU of its own, but one that was asked for as "native" is this LLVM's guess.
  description.arch_cpu = front_end ? front_end->arch_cpu : guess_host(Triple(target));
  description.tune_cpu = front_end ? front_end->tune_cpu : description.arch_cpu;
  description.is_instrumented = !request.pragmas.empty() && is_instrumented(module);
  description.may_be_driver = has_front_end();
  description.defers_code_generation = front_end && front_end->defers_code_generation;
  // Bitcode that was written for a linker says which kind of LTO it was split for.
  description.is_link_time = !front_end && module.getModuleFlag("EnableSplitLTOUnit");
  description.lacks_locations = !module.getNamedMetadata("llvm.dbg.cu");
  description.context = this;
  description.show = [](void *unit, const uoplint_diagnostic *diagnostic) {
    static_cast<Unit *>(unit)->show(*diagnostic);
  };
  if (module.getContext().getLLVMRemarkStreamer()) {
    description.log = [](void *unit, const uoplint_diagnostic *diagnostic) {
      static_cast<Unit *>(unit)->log(*diagnostic);
    };
  }
  if (!check(uoplint_begin_unit(session, &description))) {
    return;
  }
  for (const Pragma &pragma : request.pragmas) {
    uoplint_location location{};
    location.file = pragma.file.c_str();
    location.line = pragma.line;
    location.column = pragma.column;
    uoplint_pragma given{pragma.text.c_str(), &location, pragma.coverage, false,
                         pragma.is_exported};
    check(uoplint_add_pragma(session, &given));
  }
}

bool Unit::check(uoplint_status status) {
  if (status != UOPLINT_OK) {
    std::string text = std::string("uoplint: ") + uoplint_error(session);
    show({UOPLINT_ERROR, nullptr, text.c_str(), nullptr, nullptr});
    flush();
    has_failed = true;
  }
  return status == UOPLINT_OK;
}

void Unit::announce_callee(const std::string &called, const std::string &symbol) {
  if (!has_failed) {
    check(uoplint_announce_callee(session, called.c_str(), symbol.c_str()));
  }
}

bool Unit::wants(const char *symbol, bool may_have_loops) {
  return !has_failed && uoplint_wants_function(session, nullptr, symbol, may_have_loops);
}

void Unit::add(const Function &code, const uoplint_function &function) {
  current = &code;
  check(uoplint_add_function(session, &function));
  locations.clear();
  scopes.clear();
  scratch.Reset();
}

StringRef Unit::finish() {
  uoplint_record record{};
  if (!has_failed) {
    check(uoplint_finish_unit(session, &record));
  }
  flush();
  return {reinterpret_cast<const char *>(record.bytes), record.size};
}

const char *Unit::as_assembly(StringRef record) {
  const char *assembly = "";
  check(uoplint_record_as_assembly(session, {record.bytes_begin(), record.size()}, &assembly));
  return assembly;
}

const char *Unit::save(StringRef text) {
  if (text.empty()) {
    return nullptr;
  }
  char *copy = scratch.Allocate<char>(text.size() + 1);
  *std::copy(text.begin(), text.end(), copy) = '\0';
  return copy;
}

// Debug information splits and remaps paths, so a file is found again by how its path ends.
SourceFile Unit::find_file(const DIFile *file) {
  auto known = files.find(file);
  if (known != files.end()) {
    return known->second;
  }
  SmallString<256> path(file->getFilename());
  if (!sys::path::is_absolute(path)) {
    path = file->getDirectory();
    sys::path::append(path, file->getFilename());
  }
  SourceFile found = front_end ? front_end->source->find_file(path) : SourceFile{};
  if (found.name.empty()) {
    found = {path, path.find("/usr/include/") != StringRef::npos || path.find("/usr/lib/") == 0};
    StringRef spelled = sys::path::remove_leading_dotslash(file->getFilename());
    for (const Pragma &pragma : request.pragmas) {
      if (common_path_suffix(pragma.file, spelled) == common_path_suffix(spelled, spelled)) {
        found.name = pragma.file;
      }
    }
  }
  found.name = StringSaver(lasting).save(found.name);
  return files[file] = found;
}

// Without a line. The core knows strings again by their addresses, so each scope has one copy.
uoplint_location Unit::describe(const DILocalScope *scope) {
  auto [entry, is_new] = scopes.try_emplace(scope);
  if (is_new) {
    SourceFile file = find_file(scope->getFile());
    entry->second.file = file.name.data();
    entry->second.in_system_header = file.is_system;
    entry->second.function = save(scope->getSubprogram()->getName());
  }
  return entry->second;
}

const uoplint_location *Unit::locate(const DILocation *location) {
  // Code merged from several lines has none, but the call that it came from may have one.
  while (location && (location->getLine() == 0 || !location->getFile())) {
    location = location->getInlinedAt();
  }
  if (!location) {
    return nullptr;
  }
  if (const uoplint_location *known = locations.lookup(location)) {
    return known;
  }
  auto *result = new (scratch) uoplint_location(describe(location->getScope()));
  result->line = location->getLine();
  result->column = location->getColumn();
  result->inlined_at = locate(location->getInlinedAt());
  result->handle = reinterpret_cast<uintptr_t>(location);
  return locations[location] = result;
}

const uoplint_location *Unit::locate(const Function &function) {
  if (DISubprogram *scope = function.getSubprogram()) {
    return locate(DILocation::get(function.getContext(), scope->getLine(), 0, scope));
  }
  uoplint_location found =
      front_end ? front_end->source->find_function(function.getName()) : uoplint_location{};
  return found.file ? new (scratch) uoplint_location(found) : nullptr;
}

void Unit::show(const uoplint_diagnostic &diagnostic) {
  if (front_end) {
    front_end->show(diagnostic);
    return;
  }
  if (diagnostic.severity != UOPLINT_NOTE) {
    flush();
    held_severity = diagnostic.severity;
  }
  // The host labels its warnings and errors itself.
  const char *label = diagnostic.severity == UOPLINT_NOTE     ? "note: "
                      : diagnostic.severity == UOPLINT_REMARK ? "remark: "
                                                              : "";
  held_text += location_prefix(diagnostic.location) + label + diagnostic.text + "\n";
}

void Unit::flush() {
  if (held_text.empty()) {
    return;
  }
  if (held_severity == UOPLINT_REMARK) {
    // lld would put a remark on standard output, and Clang would hide it. One write keeps the
    // threads of a ThinLTO link apart.
    fputs(held_text.c_str(), stderr);
  } else {
    DiagnosticSeverity severity = held_severity == UOPLINT_ERROR ? DS_Error : DS_Warning;
    module.getContext().diagnose(HostMessage(severity, StringRef(held_text).drop_back()));
  }
  held_text.clear();
}

void Unit::log(const uoplint_diagnostic &diagnostic) {
  uint64_t handle = diagnostic.location ? diagnostic.location->handle : 0;
  DebugLoc location(reinterpret_cast<const DILocation *>(handle));
  // A caller's findings may come while its callee is emitted.
  const Function *named = diagnostic.symbol ? module.getFunction(diagnostic.symbol) : nullptr;
  const Function *function = named && !named->empty() ? named : current;
  OptimizationRemarkAnalysis remark("uoplint", diagnostic.kind ? diagnostic.kind : "note", location,
                                    &function->getEntryBlock());
  remark << diagnostic.text;
  module.getContext().getLLVMRemarkStreamer()->emit(remark);
}

} // namespace uoplint
