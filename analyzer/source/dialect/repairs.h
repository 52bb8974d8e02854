#pragma once

#include <clang/Basic/Diagnostic.h>

#include <map>
#include <set>
#include <string>

namespace gpuadvise::source {

/// Keeps Clang's first error. For code that nvcc takes and Clang does not, it also works out an edit that makes it
/// acceptable and leaves every line where it was, so that the file can be parsed again.
class Repairs : public clang::DiagnosticConsumer {
 public:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override;

  const std::string& firstError() const { return firstError_; }

  /// Applies the edits that the last parse called for to `texts`, by path. False where there were none.
  bool apply(std::map<std::string, std::string>& texts);

 private:
  struct File {
    std::string text;
    std::map<std::size_t, std::pair<std::size_t, std::string>> edits;  // by offset: a length and its replacement
  };

  /// Where a literal's suffix is written.
  struct Suffix {
    std::set<std::pair<File*, std::size_t>> declarations;
    std::set<std::pair<File*, std::size_t>> rejected;
  };

  static void joinChevrons(File& file);
  static void escapePercents(File& file, std::size_t offset);
  static void separateOperands(File& file, std::size_t offset);
  static void widenExecutionSpace(File& file, std::size_t offset);
  static void convertBuiltIn(File& file, std::size_t offset);
  static void dropInitialiser(File& file, std::size_t offset);
  static void skipConstructor(File& file, std::size_t offset);
  static void replaceNull(File& file, std::size_t offset);
  static void separateMacro(File& file, std::size_t offset);
  void noteSuffix(File& file, std::size_t offset, bool declared);
  void renameSuffixes();

  std::string disputed_;  // the function whose declarations disagree, while the notes on that error come
  std::string firstError_;
  std::map<std::string, File> files_;
  std::map<std::string, Suffix> suffixes_;
};

/// Turns off the errors that are only warnings to nvcc and leave the syntax tree whole.
void tolerateNvccDialect(clang::DiagnosticsEngine& diagnostics);

}  // namespace gpuadvise::source
