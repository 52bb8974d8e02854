#include "analyzer/source/dialect/repairs.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticAST.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace gpuadvise::source {

using namespace clang;
using llvm::StringRef;

namespace {

bool isNameCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

std::string blanked(StringRef text) {
  std::string blank = text.str();
  std::ranges::replace_if(blank, [](char c) { return c != '\n' && c != '\\'; }, ' ');
  return blank;
}

/// Calls `action` with the offset and text of each match.
void forEachMatch(const char* pattern, StringRef text, std::size_t from, std::size_t to,
                  llvm::function_ref<void(std::size_t, StringRef)> action) {
  const llvm::Regex regex(pattern);
  llvm::SmallVector<StringRef, 2> groups;
  while (regex.match(text.slice(from, to), &groups)) {
    action(groups[0].data() - text.data(), groups[0]);
    from = groups[0].end() - text.data();
  }
}

// `extern __shared__ Stage stage;`. Clang wants an array of no size, and leaves anything else out of shared memory.
void markShared(const Diagnostic& diagnostic) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a diagnostic holds its declarations as integers
  auto* variable = reinterpret_cast<NamedDecl*>(diagnostic.getRawArg(0));
  variable->addAttr(CUDASharedAttr::CreateImplicit(variable->getASTContext()));
}

}  // namespace

// `kernel << <grid, block >> >(...)`, as Visual Studio's formatter leaves it.
void Repairs::joinChevrons(File& file) {
  forEachMatch("<<[ \t]+<|<[ \t]+<<", file.text, 0, file.text.size(), [&](std::size_t open, StringRef chevrons) {
    file.edits[open] = {chevrons.size(), "<<<" + std::string(chevrons.size() - 3, ' ')};
    forEachMatch(">[ \t]*>[ \t]*>", file.text, open, file.text.find(';', open),
                 [&](std::size_t close, StringRef closing) {
                   file.edits[close] = {closing.size(), ">>>" + std::string(closing.size() - 3, ' ')};
                 });
  });
}

// `%laneid` where Clang wants `%%laneid`.
void Repairs::escapePercents(File& file, std::size_t offset) {
  const std::size_t start = StringRef(file.text).rfind('"', offset);
  forEachMatch("%+[a-zA-Z_]", file.text, start == StringRef::npos ? offset : start, file.text.find('"', offset),
               [&](std::size_t at, StringRef match) {
                 if (match.size() % 2 == 0) file.edits[at] = {0, "%"};
               });
}

// Operands of inline assembly with no comma between them: `"r"(value) "l"(address)`.
void Repairs::separateOperands(File& file, std::size_t offset) {
  const StringRef text = file.text;
  if (text.substr(offset).starts_with("\"") && text.take_front(offset).rtrim().ends_with(")"))
    file.edits[offset] = {0, ","};
}

// nvcc joins the execution spaces of a function's declarations. Clang takes them for different functions.
void Repairs::widenExecutionSpace(File& file, std::size_t offset) {
  for (int depth = 0; offset > 0; --offset) {
    const char before = file.text[offset - 1];
    depth += before == '>' ? 1 : before == '<' ? -1 : 0;
    if (depth == 0 && !isNameCharacter(before) && !StringRef(":~<").contains(before)) break;
  }
  file.edits[offset] = {0, "__host__ __device__ "};
}

// `auto index = threadIdx;`
void Repairs::convertBuiltIn(File& file, std::size_t offset) {
  forEachMatch("(threadIdx|blockIdx|blockDim|gridDim)[;,)]", file.text, offset, file.text.find(';', offset) + 1,
               [&](std::size_t at, StringRef match) {
                 file.edits[at] = {match.size() - 1,
                                   fmt::format("static_cast<{}>({})", match.contains("Idx") ? "uint3" : "dim3",
                                               match.drop_back().str())};
               });
}

// `int counts[n] = {0};`
void Repairs::dropInitialiser(File& file, std::size_t offset) {
  const StringRef text = file.text;
  const std::size_t start = text.rfind(']', text.find('{', offset)) + 1;
  const std::size_t end = text.rfind('}', text.find(';', offset)) + 1;
  if (start > 0 && end > start) file.edits[start] = {end - start, blanked(text.slice(start, end))};
}

// `__shared__ cuda::barrier<...> bar;` becomes a typedef, raw shared storage and a reference to it.
void Repairs::skipConstructor(File& file, std::size_t offset) {
  const StringRef text = file.text;
  const std::size_t start = text.find_last_of(";{}", offset) + 1;
  const std::size_t end = text.find(';', offset);
  const std::string name = text.substr(offset).take_while(isNameCharacter).str();
  if (end == StringRef::npos || !text.slice(start, offset).contains("__shared__")) return;
  forEachMatch("__shared__|static |(__align__|alignas)[ ]*\\([^)]*\\)", text, start, offset,
               [&](std::size_t at, StringRef word) {
                 file.edits[at] = {word.size(), word == "__shared__" ? "typedef   " : blanked(word)};
               });
  file.edits[offset] = {name.size(), name + "_type"};
  const std::string storage = fmt::format(
      "; __shared__ __gpuadvise::Storage<{0}_type> {0}_room; {0}_type& {0} = *reinterpret_cast<{0}_type*>(&{0}_room)",
      name);
  std::string& added = file.edits[end].second;
  if (!StringRef(added).contains(storage)) added += storage;
}

// `pointer > 0`. The prelude's `$` compares with anything, and is short enough to move no column.
void Repairs::replaceNull(File& file, std::size_t offset) {
  const StringRef text = file.text;
  const StringRef before = text.take_front(offset).rtrim();
  const StringRef left =
      before.substr(before.size() -
                    std::distance(before.rbegin(), std::find_if_not(before.rbegin(), before.rend(), isNameCharacter)));
  const StringRef right = text.substr(offset).ltrim("<>=").ltrim().take_while(isNameCharacter);
  if (!StringRef("<>").contains(text[offset])) return;
  for (const StringRef operand : {right, left}) {
    if (!llvm::Regex("^(0[uUlL]*|NULL|nullptr)$").match(operand)) continue;
    file.edits[operand.data() - text.data()] = {operand.size(), "$" + blanked(operand.drop_front())};
    return;
  }
}

// `"in "__FILE__`, where the suffix is a macro.
void Repairs::separateMacro(File& file, std::size_t offset) {
  if (StringRef(file.text).take_front(offset).ends_with("\"")) file.edits[offset] = {0, " "};
}

void Repairs::noteSuffix(File& file, std::size_t offset, bool declared) {
  const StringRef text = file.text;
  if (declared) offset = text.find_first_not_of(" \t", text.find("\"\"", offset) + 2);
  Suffix& suffix = suffixes_[text.substr(offset).take_while(isNameCharacter).str()];
  (declared ? suffix.declarations : suffix.rejected).emplace(&file, offset);
}

// `"four"len` and `2kb`. Clang calls a literal operator only if its suffix starts with an underscore or is standard.
void Repairs::renameSuffixes() {
  for (auto& [name, suffix] : suffixes_) {
    if (suffix.declarations.empty() || std::ranges::includes(suffix.declarations, suffix.rejected)) continue;
    suffix.rejected.merge(suffix.declarations);
    for (const auto& [file, offset] : suffix.rejected) file->edits[offset] = {0, "_"};
  }
}

void Repairs::HandleDiagnostic(DiagnosticsEngine::Level level, const Diagnostic& diagnostic) {
  const unsigned kind = diagnostic.getID();
  if (kind == diag::err_cuda_extern_shared) markShared(diagnostic);
  if (level != DiagnosticsEngine::Note) disputed_.clear();
  const bool namesEarlier =
      !disputed_.empty() && (kind == diag::note_previous_declaration || kind == diag::note_defined_here);
  const bool namesSuffix = kind == diag::warn_user_literal_reserved || kind == diag::ext_reserved_user_defined_literal;
  if (level < DiagnosticsEngine::Error && !namesEarlier && !namesSuffix) return;
  llvm::SmallString<128> message;
  diagnostic.FormatDiagnostic(message);
  const bool hasPlace = diagnostic.hasSourceManager() && diagnostic.getLocation().isValid();
  if (firstError_.empty() && level >= DiagnosticsEngine::Error) {
    const PresumedLoc place = hasPlace ? diagnostic.getSourceManager().getPresumedLoc(
                                             diagnostic.getSourceManager().getFileLoc(diagnostic.getLocation()))
                                       : PresumedLoc();
    firstError_ =
        (place.isValid() ? fmt::format("{}:{}: ", place.getFilename(), place.getLine()) : "") + message.str().str();
  }
  if (!hasPlace) return;
  const SourceManager& sources = diagnostic.getSourceManager();
  const auto [id, offset] = sources.getDecomposedSpellingLoc(diagnostic.getLocation());
  const OptionalFileEntryRef entry = sources.getFileEntryRefForID(id);
  if (!entry) return;
  const auto [known, isNew] = files_.try_emplace(entry->getName().str());
  File& file = known->second;
  if (isNew) {
    file.text = sources.getBufferData(id);
    if (!sources.isInSystemHeader(diagnostic.getLocation())) joinChevrons(file);
  }
  if (sources.isInSystemHeader(diagnostic.getLocation()) && (namesEarlier || kind == diag::err_cuda_ovl_target)) return;
  switch (kind) {
    case diag::err_cuda_ovl_target:
    case diag::err_member_decl_does_not_match:
      disputed_ = StringRef(file.text).substr(offset).take_while(isNameCharacter);
      widenExecutionSpace(file, offset);
      break;
    case diag::note_previous_declaration:
    case diag::note_defined_here: {
      // The note is on the earlier declaration, or on the class that holds it.
      llvm::SmallVector<StringRef, 2> groups;
      const llvm::Regex declaration("[^A-Za-z0-9_](" + disputed_ + ") *\\(");
      if (declaration.match(StringRef(file.text).substr(offset - 1), &groups))
        widenExecutionSpace(file, groups[1].data() - file.text.data());
      break;
    }
    case diag::err_ovl_deleted_init: convertBuiltIn(file, offset); break;
    case diag::err_asm_invalid_escape: escapePercents(file, offset); break;
    case diag::err_expected: separateOperands(file, offset); break;
    case diag::err_variable_object_no_init: dropInitialiser(file, offset); break;
    case diag::err_shared_var_init:
    case diag::err_ovl_no_viable_function_in_init: skipConstructor(file, offset); break;
    case diag::err_typecheck_ordered_comparison_of_pointer_and_zero:
    case diag::err_typecheck_invalid_operands: replaceNull(file, offset); break;
    case diag::err_ovl_no_viable_literal_operator: separateMacro(file, offset); break;
    case diag::warn_user_literal_reserved: noteSuffix(file, offset, true); break;
    case diag::ext_reserved_user_defined_literal:
    case diag::err_invalid_suffix_constant: noteSuffix(file, offset, false); break;
    default: break;
  }
}

bool Repairs::apply(std::map<std::string, std::string>& texts) {
  if (firstError_.empty()) return false;
  renameSuffixes();
  bool changed = false;
  for (auto& [path, file] : files_) {
    if (file.edits.empty()) continue;
    for (const auto& [offset, edit] : llvm::reverse(file.edits)) file.text.replace(offset, edit.first, edit.second);
    texts[path] = std::move(file.text);
    changed = true;
  }
  return changed;
}

void tolerateNvccDialect(DiagnosticsEngine& diagnostics) {
  for (const unsigned id : {diag::err_ref_bad_target, diag::err_ref_bad_target_global_initializer,
                            diag::err_capture_bad_target, diag::err_cuda_device_exceptions, diag::err_cuda_vla}) {
    diagnostics.setSeverity(id, diag::Severity::Ignored, {});
  }
  // Repairs needs to hear of these. Clang lowers an error to a remark, but never to a warning.
  for (const unsigned id : std::initializer_list<unsigned>{
           diag::err_cuda_extern_shared, diag::warn_user_literal_reserved, diag::ext_reserved_user_defined_literal}) {
    diagnostics.setSeverity(id, diag::Severity::Remark, {});
  }
}

}  // namespace gpuadvise::source
