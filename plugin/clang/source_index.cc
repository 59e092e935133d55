#include "source_index.hh"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Mangle.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/FileManager.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/Support/Path.h>

using namespace clang;
using llvm::StringRef;

namespace uoplint {
namespace {

enum {
  LONGEST_NAME = 60
};

bool is_in_memory(const Expr &place) {
  const auto *reference = dyn_cast<DeclRefExpr>(&place);
  const auto *variable = reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
  return !variable || variable->hasGlobalStorage() || variable->getType()->isReferenceType();
}

// Where the operation that yields this value is, if there is one.
SourceLocation last_operation(const Expr *value) {
  value = value ? value->IgnoreParenCasts() : nullptr;
  return value && !isa<DeclRefExpr>(value) ? value->getExprLoc() : SourceLocation();
}

bool is_loop(const Stmt &statement) {
  // `do ... while (0)` only groups the statements of a macro.
  const auto *block = dyn_cast<DoStmt>(&statement);
  const auto *test =
      block ? dyn_cast<IntegerLiteral>(block->getCond()->IgnoreParenCasts()) : nullptr;
  return isa<ForStmt, WhileStmt, CXXForRangeStmt>(statement) ||
         (block && !(test && test->getValue() == 0));
}

bool is_compiled_by_importers(const FunctionDecl &function) {
  return function.getOwningModule() && (function.isTemplated() || function.isInlined());
}

} // namespace

void SourceIndex::add_declaration(const Decl *declaration) {
  if (const auto *friendship = dyn_cast<FriendDecl>(declaration)) {
    declaration = friendship->getFriendDecl();
  }
  if (const auto *generic = dyn_cast_or_null<TemplateDecl>(declaration)) {
    declaration = generic->getTemplatedDecl();
  }
  if (!declaration) {
    return;
  }
  const auto *function = dyn_cast<FunctionDecl>(declaration);
  if (!pending.empty() && (function || isa<VarDecl>(declaration)) && !declaration->isImplicit()) {
    bool is_definition = function && function->doesThisDeclarationHaveABody();
    is_in_exported_code = is_definition && is_compiled_by_importers(*function);
    attach_pragmas(declaration->getLocation(),
                   is_definition ? UOPLINT_SUBJECT_FUNCTION : UOPLINT_SUBJECT_OTHER,
                   is_definition ? function->getBody() : nullptr);
    if (is_definition) {
      attach_pragmas(declaration->getEndLoc(), UOPLINT_SUBJECT_OTHER);
    }
  }
  if (function) {
    if (function->doesThisDeclarationHaveABody()) {
      functions.push_back(function);
    }
  } else if (const auto *scope = dyn_cast<DeclContext>(declaration)) {
    for (const Decl *member : scope->noload_decls()) {
      add_declaration(member);
    }
  }
}

void SourceIndex::add_pragma(SourceLocation location, std::string text) {
  pending[sources.getExpansionLoc(location)].text = std::move(text);
}

// An instance of a template is at the same places as its pattern. Without a pragma to attach, a
// pattern that has none need not be read, and that is most of a library of templates.
const FunctionDecl *SourceIndex::find_source_of_code(const FunctionDecl &function) const {
  if (!pending.empty()) {
    return function.isTemplateInstantiation() ? nullptr : &function;
  }
  if (function.isTemplated()) {
    return nullptr;
  }
  const FunctionDecl *pattern = function.getTemplateInstantiationPattern();
  return pattern ? pattern : &function;
}

void SourceIndex::finish(ASTContext &tree, bool needs_symbols) {
  ASTNameGenerator mangler(tree);
  llvm::DenseSet<const FunctionDecl *> indexed;
  for (const FunctionDecl *function : functions) {
    const FunctionDecl *source = find_source_of_code(*function);
    if (source && indexed.insert(source).second &&
        !sources.isInSystemHeader(source->getLocation())) {
      is_in_exported_code = !pending.empty() && is_compiled_by_importers(*source);
      index_body(source->getBody());
    }
    bool may_be_emitted = function->isUsed(false) || !function->isInlined();
    if (needs_symbols && may_be_emitted && !function->isTemplated() && !function->isInvalidDecl()) {
      std::vector<std::string> names = mangler.getAllManglings(function);
      names.push_back(mangler.getName(function));
      for (const std::string &name : names) {
        symbols[name] = function->getLocation();
      }
    }
  }
  functions = {};
}

// With a stack of its own, since generated code can nest deeper than the real one allows.
void SourceIndex::index_body(const Stmt *body) {
  llvm::SmallVector<const Stmt *, 64> stack{body};
  while (!stack.empty()) {
    const Stmt *statement = stack.pop_back_val();
    // Conversions and literals are nearly half of a tree, and name nothing.
    while (const auto *conversion = dyn_cast_or_null<ImplicitCastExpr>(statement)) {
      statement = conversion->getSubExpr();
    }
    if (!statement || isa<IntegerLiteral>(statement)) {
      continue;
    }
    if (const auto *expression = dyn_cast<Expr>(statement)) {
      index_expression(*expression);
    } else if (const auto *outlined = dyn_cast<CapturedStmt>(statement)) {
      stack.push_back(outlined->getCapturedStmt());
    } else if (const auto *group = dyn_cast<DeclStmt>(statement)) {
      for (const Decl *declaration : group->decls()) {
        const auto *variable = dyn_cast<VarDecl>(declaration);
        if (variable && !variable->isImplicit() && variable->getIdentifier()) {
          add_write(last_operation(variable->getInit()), variable->getLocation(), false);
        }
      }
    }
    if (!pending.empty()) {
      attach_pragmas(*statement);
    }
    stack.append(statement->child_begin(), statement->child_end());
  }
}

void SourceIndex::index_expression(const Expr &expression) {
  const auto *binary = dyn_cast<clang::BinaryOperator>(&expression);
  const auto *unary = dyn_cast<clang::UnaryOperator>(&expression);
  if (binary && binary->isAssignmentOp()) {
    const Expr &place = *binary->getLHS()->IgnoreParens();
    add_write(binary->getOperatorLoc(), place.getSourceRange(), is_in_memory(place));
    if (!binary->isCompoundAssignmentOp()) {
      add_write(last_operation(binary->getRHS()), place.getSourceRange(), false);
    }
  } else if (unary && unary->isIncrementDecrementOp()) {
    const Expr &place = *unary->getSubExpr()->IgnoreParens();
    add_write(unary->getOperatorLoc(), place.getSourceRange(), is_in_memory(place));
  } else if (isa<ArraySubscriptExpr, MemberExpr>(expression) ||
             (unary && unary->getOpcode() == UO_Deref) ||
             (isa<DeclRefExpr>(expression) && is_in_memory(expression))) {
    // Of nested expressions that begin at one place, the outermost comes first.
    SourceLocation at = expression.getExprLoc();
    if (at.isValid() && at.isFileID() && expressions[at].read.isInvalid()) {
      expressions[at].read = expression.getSourceRange();
    }
  }
}

// All of a macro's code has one location, so a name is known only if the macro writes just one.
void SourceIndex::add_write(SourceLocation at, SourceRange name, bool is_memory) {
  if (at.isInvalid()) {
    return;
  }
  Expressions &found = expressions[sources.getExpansionLoc(at)];
  found.is_ambiguous |= at.isMacroID() && found.written.isValid() && found.written != name;
  found.written = name;
  found.writes_memory |= is_memory;
}

void SourceIndex::attach_pragmas(const Stmt &statement) {
  bool is_directive = statement.getStmtClass() >= Stmt::firstOMPExecutableDirectiveConstant &&
                      statement.getStmtClass() <= Stmt::lastOMPExecutableDirectiveConstant;
  if (is_directive || isa<AttributedStmt, CapturedStmt>(statement)) {
    return;
  }
  attach_pragmas(statement.getBeginLoc(),
                 is_loop(statement) ? UOPLINT_SUBJECT_LOOP : UOPLINT_SUBJECT_OTHER, &statement);
}

// A pragma belongs to the first statement or declaration that comes after it.
void SourceIndex::attach_pragmas(SourceLocation at, uoplint_subject subject, const Stmt *code) {
  SourceLocation start = sources.getExpansionLoc(at);
  for (auto pragma = pending.upper_bound(start); pragma != pending.begin();) {
    --pragma;
    PendingPragma &found = pragma->second;
    // All that a macro makes is at one place, where a function or a loop goes before the rest.
    bool is_better = start == found.start && found.subject == UOPLINT_SUBJECT_OTHER &&
                     subject != UOPLINT_SUBJECT_OTHER;
    if (!sources.isWrittenInSameFile(pragma->first, start) ||
        (found.start.isValid() && !(start < found.start) && !is_better)) {
      break;
    }
    found.start = start;
    found.subject = subject;
    found.is_exported = is_in_exported_code;
    if (subject == UOPLINT_SUBJECT_LOOP) {
      found.loop = sources.getExpansionRange(code->getSourceRange()).getAsRange();
      found.inner_loops = find_inner_loops(*code);
    } else if (subject == UOPLINT_SUBJECT_FUNCTION && code) {
      found.inner_loops = {start, sources.getExpansionRange(code->getEndLoc()).getEnd()};
    }
  }
}

// From the first to the last.
SourceRange SourceIndex::find_inner_loops(const Stmt &loop) const {
  SourceLocation start = sources.getExpansionLoc(loop.getBeginLoc());
  SourceRange all;
  llvm::SmallVector<const Stmt *, 64> stack(loop.child_begin(), loop.child_end());
  while (!stack.empty()) {
    const Stmt *statement = stack.pop_back_val();
    if (!statement) {
      continue;
    }
    SourceRange own = is_loop(*statement)
                          ? sources.getExpansionRange(statement->getSourceRange()).getAsRange()
                          : SourceRange();
    if (own.isValid() && start < own.getBegin()) {
      all = all.isInvalid() ? own
                            : SourceRange(std::min(all.getBegin(), own.getBegin()),
                                          std::max(all.getEnd(), own.getEnd()));
    } else if (const auto *outlined = dyn_cast<CapturedStmt>(statement)) {
      stack.push_back(outlined->getCapturedStmt());
    } else {
      stack.append(statement->child_begin(), statement->child_end());
    }
  }
  return all;
}

uoplint_span SourceIndex::describe(SourceRange range) const {
  uoplint_location first = describe(range.getBegin());
  uoplint_location last = describe(range.getEnd());
  return {first.line, last.line, first.column, last.column};
}

std::vector<Pragma> SourceIndex::pragmas() const {
  std::vector<Pragma> result;
  for (const auto &[position, pragma] : pending) {
    uoplint_location at = describe(position);
    uint32_t line = describe(pragma.start).line;
    uoplint_coverage coverage{pragma.subject, {line, line, 0, 0}, {}};
    if (pragma.subject == UOPLINT_SUBJECT_LOOP) {
      coverage.whole = describe(pragma.loop);
    }
    coverage.inner_loops = describe(pragma.inner_loops);
    result.push_back(
        {pragma.text, at.file ? at.file : "", at.line, at.column, coverage, pragma.is_exported});
  }
  return result;
}

void SourceIndex::list_files() {
  if (!file_starts.empty()) {
    return;
  }
  for (unsigned i = 1; i < sources.local_sloc_entry_size(); i++) {
    const SrcMgr::SLocEntry &entry = sources.getLocalSLocEntry(i);
    if (entry.isFile()) {
      SourceLocation start = SourceLocation::getFromRawEncoding(entry.getOffset());
      file_starts.try_emplace(entry.getFile().getName(), start);
    }
  }
}

// The file whose name ends most like `path`. If that is on the disk, only it will do.
StringRef SourceIndex::match_file(StringRef path, const FileEntry *on_disk) const {
  StringRef best;
  size_t longest = 0;
  StringRef last_part = llvm::sys::path::filename(path);
  for (const auto &file : file_starts) {
    StringRef name = file.getKey();
    if (name.take_back(last_part.size()) != last_part ||
        (on_disk && sources.getFileEntryForID(sources.getFileID(file.getValue())) != on_disk)) {
      continue;
    }
    size_t length = common_path_suffix(name, path);
    if (length > longest || (length == longest && name.size() < best.size())) {
      longest = length;
      best = name;
    }
  }
  return best;
}

SourceFile SourceIndex::find_file(StringRef path) {
  list_files();
  auto found = sources.getFileManager().getOptionalFileRef(path);
  const FileEntry *on_disk = found ? &found->getFileEntry() : nullptr;
  StringRef name = match_file(path, on_disk);
  // The files of a precompiled header are not listed, since that would load them all.
  FileID id = on_disk && name.empty() ? sources.translateFile(on_disk) : FileID();
  if (id.isValid()) {
    name = file_starts.try_emplace(path, sources.getLocForStartOfFile(id)).first->getKey();
  }
  if (name.empty()) {
    return {};
  }
  // A `system_header` pragma takes effect after the start of its file.
  SourceLocation end = sources.getLocForEndOfFile(sources.getFileID(file_starts[name]));
  return {name, sources.isInSystemHeader(end)};
}

void SourceIndex::open_file(StringRef path) {
  list_files();
  if (file_starts.count(path)) {
    return;
  }
  if (auto file = sources.getFileManager().getOptionalFileRef(path)) {
    FileID id = sources.createFileID(*file, SourceLocation(), SrcMgr::C_User);
    file_starts[path] = sources.getLocForStartOfFile(id);
  }
}

FileID SourceIndex::find_id(const char *file) {
  list_files();
  SourceLocation start = file ? file_starts.lookup(file) : SourceLocation();
  return start.isValid() ? sources.getFileID(start) : FileID();
}

SourceLocation SourceIndex::find(const uoplint_location &location) {
  return find_in(find_id(location.file), location);
}

SourceLocation SourceIndex::find_in(FileID file, const uoplint_location &location) const {
  if (file.isInvalid() || location.line == 0) {
    return {};
  }
  SourceLocation found =
      sources.translateLineCol(file, location.line, std::max<uint32_t>(location.column, 1));
  // After a #line, the line that the compiler gave is not the one in the file.
  bool is_renumbered = sources.getSLocEntry(file).getFile().hasLineDirectives() &&
                       sources.getPresumedLineNumber(found) != location.line;
  return is_renumbered ? SourceLocation() : found;
}

const char *SourceIndex::text_of(SourceRange range) {
  if (range.isInvalid()) {
    return nullptr;
  }
  StringRef text = Lexer::getSourceText(CharSourceRange::getTokenRange(range), sources, language);
  bool fits = !text.empty() && text.size() <= LONGEST_NAME && !text.contains('\n');
  return fits ? llvm::StringSaver(texts).save(text).data() : nullptr;
}

Names SourceIndex::find_names(const uoplint_location &location) {
  if (location.column == 0 || !location.file) {
    return {};
  }
  if (last_file != location.file) {
    last_file = location.file;
    last_id = find_id(location.file);
  }
  SourceLocation at = find_in(last_id, location);
  auto found = at.isValid() ? expressions.find(at) : expressions.end();
  if (found == expressions.end() || found->second.is_ambiguous) {
    return {};
  }
  Expressions &known = found->second;
  if (known.spelled == 0) {
    names.push_back({text_of(known.written), text_of(known.read), known.writes_memory});
    known.spelled = names.size();
  }
  return names[known.spelled - 1];
}

uoplint_location SourceIndex::find_function(StringRef symbol) const {
  // A clone has the symbol of its function, then a dot and a suffix.
  return describe(symbols.lookup(symbol.split('.').first));
}

uoplint_location SourceIndex::describe(SourceLocation at) const {
  PresumedLoc presumed = sources.getPresumedLoc(at);
  uoplint_location location{};
  if (presumed.isValid()) {
    location.file = presumed.getFilename();
    location.line = presumed.getLine();
    location.column = presumed.getColumn();
    location.in_system_header = sources.isInSystemHeader(at);
  }
  return location;
}

} // namespace uoplint
