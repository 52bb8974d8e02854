#include "analyzer/toolchain/overlay.h"

#include <llvm/ADT/StringExtras.h>

#include <filesystem>

#include "support/files.h"

namespace gpuadvise {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRootName = "/gpuadvise-mirror";

/// Adds the real folders that `path` passes through, as it is spelled and as it resolves.
void addFolders(fs::path path, std::set<std::string>& folders) {
  for (; path.has_relative_path(); path = path.parent_path()) {
    if (!isFolder(path)) {
      if (fs::is_symlink(path)) addFolders(parentOf(realPath(path)), folders);
    } else if (const std::string real = realPath(path); folders.insert(real).second) {
      addFolders(parentOf(real), folders);
    }
  }
}

}  // namespace

const std::string* findIn(const Overlay& overlay, const std::string& path) {
  const auto found = overlay.empty() ? overlay.end() : overlay.find(realPath(path));
  return found == overlay.end() ? nullptr : &found->second;
}

std::string sourceText(const Job& job, const std::string& path) {
  const std::string* text = findIn(job.overlay, path);
  return text != nullptr ? *text : readFile(path);
}

Mirror::Mirror(const Overlay& overlay, const std::set<std::string>& paths, const std::string& parent)
    : root_(parent + std::string(kRootName)) {
  std::set<std::string> folders{"/"};
  for (const std::string& path : paths) addFolders(path, folders);
  for (const auto& [path, text] : overlay) addFolders(path, folders);
  // The links come last, so that nothing is ever written through one.
  for (const std::string& folder : folders) fs::create_directories(inside(folder));
  for (const auto& [path, text] : overlay) writeFile(inside(path), text);
  for (const std::string& folder : folders) {
    std::error_code unlisted;
    for (fs::directory_iterator entry(folder, unlisted), end; !unlisted && entry != end; entry.increment(unlisted)) {
      const std::string path = entry->path();
      if (folders.contains(path) || overlay.contains(path)) continue;
      std::error_code vanished;
      fs::create_symlink(entry->is_symlink(vanished) ? inside(realPath(path)) : path, inside(path));
    }
  }
}

std::string Mirror::outside(std::string_view text) {
  const std::size_t at = text.find(kRootName);
  return std::string(at == std::string_view::npos ? text : text.substr(at + kRootName.size()));
}

std::string Mirror::outsidePtx(std::string_view ptx) {
  std::string result;
  for (const llvm::StringRef line : llvm::split(ptx, '\n')) {
    const bool namesFile = line.ltrim().starts_with(".file") && line.contains(kRootName);
    result += namesFile ? line.take_front(line.find('"') + 1).str() + outside(line) : line.str();
    result += '\n';
  }
  return result;
}

}  // namespace gpuadvise
