#include "analyzer/source/dialect/line_directives.h"

#include <clang/Basic/SourceManagerInternals.h>

namespace gpuadvise::source {

using namespace clang;

std::vector<Renumbering> findRenumberings(const Unit& unit) {
  SourceManager& sources = unit.context().getSourceManager();
  LineTableInfo& table = sources.getLineTable();
  std::vector<Renumbering> found;
  for (const auto& [file, directives] : table) {
    if (!sources.getFileEntryRefForID(file)) continue;
    const auto placeAt = [&](unsigned offset) { return unit.locate(sources.getComposedLoc(file, offset)); };
    for (const auto [index, directive] : llvm::enumerate(directives)) {
      if (directive.FileKind != SrcMgr::C_User) continue;
      const Location place = placeAt(directive.FileOffset);
      const int count = index + 1 < directives.size() ? placeAt(directives[index + 1].FileOffset).line - place.line - 1
                                                      : INT32_MAX - place.line - 1;
      found.push_back({place.file, place.line + 1, count,
                       directive.FilenameID < 0 ? place.file : table.getFilename(directive.FilenameID).str(),
                       static_cast<int>(directive.LineNo)});
    }
  }
  return found;
}

}  // namespace gpuadvise::source
