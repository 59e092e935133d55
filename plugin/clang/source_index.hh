// What the back end will want to know of the syntax tree, which Clang frees before it runs.
#ifndef UOPLINT_CLANG_SOURCE_INDEX_HH
#define UOPLINT_CLANG_SOURCE_INDEX_HH

#include "unit.hh"

#include <clang/Basic/SourceLocation.h>
#include <llvm/ADT/StringMap.h>

#include <map>

namespace clang {
class ASTContext;
class Decl;
class Expr;
class FileEntry;
class FunctionDecl;
class LangOptions;
class Stmt;
} // namespace clang

namespace uoplint {

class SourceIndex {
public:
  SourceIndex(clang::SourceManager &sources, const clang::LangOptions &language)
      : sources(sources), language(language) {}

  // While parsing.
  void add_declaration(const clang::Decl *declaration);
  void add_pragma(clang::SourceLocation location, std::string text);
  // Reads the tree. Functions need be found by their symbols only where locations are not tracked.
  void finish(clang::ASTContext &tree, bool needs_symbols);

  std::vector<Pragma> pragmas() const;
  SourceFile find_file(llvm::StringRef path);
  clang::SourceLocation find(const uoplint_location &location);
  // Makes a file that only a #line names, as in preprocessed code, one that find() knows.
  void open_file(llvm::StringRef path);
  Names find_names(const uoplint_location &location);
  uoplint_location find_function(llvm::StringRef symbol) const;

private:
  struct PendingPragma {
    std::string text;
    clang::SourceLocation start; // of what follows it
    uoplint_subject subject;
    clang::SourceRange loop;
    clang::SourceRange inner_loops;
    bool is_exported;
  };

  struct Expressions {
    clang::SourceRange written;
    clang::SourceRange read;
    bool writes_memory;
    bool is_ambiguous;
    uint32_t spelled; // its place in `names`, from 1
  };

  const clang::FunctionDecl *find_source_of_code(const clang::FunctionDecl &function) const;
  void index_body(const clang::Stmt *body);
  void index_expression(const clang::Expr &expression);
  void add_write(clang::SourceLocation at, clang::SourceRange name, bool is_memory);
  void attach_pragmas(const clang::Stmt &statement);
  void attach_pragmas(clang::SourceLocation at, uoplint_subject subject,
                      const clang::Stmt *code = nullptr);
  clang::SourceRange find_inner_loops(const clang::Stmt &loop) const;
  uoplint_span describe(clang::SourceRange range) const;
  uoplint_location describe(clang::SourceLocation at) const;
  void list_files();
  llvm::StringRef match_file(llvm::StringRef path, const clang::FileEntry *on_disk) const;
  clang::SourceLocation find_in(clang::FileID file, const uoplint_location &location) const;
  clang::FileID find_id(const char *file);
  const char *text_of(clang::SourceRange range);

  clang::SourceManager &sources;
  const clang::LangOptions &language;
  std::vector<const clang::FunctionDecl *> functions;
  std::map<clang::SourceLocation, PendingPragma> pending;
  bool is_in_exported_code = false;
  llvm::DenseMap<clang::SourceLocation, Expressions> expressions;
  std::vector<Names> names;
  llvm::BumpPtrAllocator texts;
  std::string last_file; // that names were found in
  clang::FileID last_id;
  llvm::StringMap<clang::SourceLocation> symbols;
  llvm::StringMap<clang::SourceLocation> file_starts;
};

} // namespace uoplint

#endif
