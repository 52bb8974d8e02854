#include "support/files.h"

#include <fmt/format.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "support/error.h"

namespace gpuadvise {
namespace {

namespace fs = std::filesystem;

auto load(const std::string& path) {
  return llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false, /*IsVolatile=*/true);
}

std::error_code writeAndClose(int descriptor, std::string_view bytes) {
  llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/true);
  out << bytes;
  out.close();
  const std::error_code error = out.error();
  out.clear_error();
  return error;
}

[[noreturn]] void failToWrite(const std::string& path, std::error_code error) {
  throw Error(fmt::format("cannot write '{}': {}", path, error.message()));
}

}  // namespace

std::string readFile(const std::string& path) {
  const auto buffer = load(path);
  if (!buffer) throw Error(fmt::format("cannot read '{}': {}", path, buffer.getError().message()));
  return (*buffer)->getBuffer().str();
}

std::optional<std::string> readFileIfPresent(const std::string& path) {
  if (!isFile(path)) return std::nullopt;
  const auto buffer = load(path);
  if (!buffer) return std::nullopt;
  return (*buffer)->getBuffer().str();
}

std::string readText(const std::string& path) {
  std::string bytes = readFile(path);
  const llvm::ArrayRef<char> view(bytes.data(), bytes.size());
  if (llvm::hasUTF16ByteOrderMark(view)) {
    std::string text;
    if (bytes.size() % 2 != 0 || !llvm::convertUTF16ToUTF8String(view, text)) {
      throw Error(fmt::format("'{}' starts as UTF-16 but is not", path));
    }
    return text;
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  return bytes;
}

void writeFile(const std::string& path, std::string_view bytes) {
  int descriptor = -1;
  std::error_code error = llvm::sys::fs::openFileForWrite(path, descriptor);
  if (!error) error = writeAndClose(descriptor, bytes);
  if (error) failToWrite(path, error);
}

void writeFileAtomically(const std::string& path, std::string_view bytes) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  const bool exists = fs::exists(status);
  if (exists && !fs::is_regular_file(status)) return writeFile(path, bytes);  // a pipe or a device cannot be replaced
  if (exists && access(path.c_str(), W_OK) != 0) failToWrite(path, {errno, std::generic_category()});

  const InterruptDelay delay;
  const std::string target = realPath(path);
  std::string draft;
  int descriptor = -1;
  for (int attempt = 0; descriptor < 0; ++attempt) {
    draft = fmt::format("{}/.gpuadvise-{}-{}", parentOf(target), getpid(), attempt);
    error = llvm::sys::fs::openFileForWrite(draft, descriptor, llvm::sys::fs::CD_CreateNew);
    if (error && error != std::errc::file_exists) failToWrite(path, error);
  }
  error = writeAndClose(descriptor, bytes);
  if (!error && exists) fs::permissions(draft, status.permissions(), error);
  if (!error) fs::rename(draft, target, error);
  if (error) {
    unlink(draft.c_str());
    failToWrite(path, error);
  }
}

std::string absolutePath(const std::string& path, const std::string& base) {
  const std::string whole =
      path.starts_with('/') ? path : (base.empty() ? fs::current_path().string() : base) + '/' + path;
  std::string result;
  for (llvm::StringRef rest = whole, part; !rest.empty();) {
    std::tie(part, rest) = rest.split('/');
    if (part.empty() || part == ".") continue;
    if (part != "..") {
      result.append("/").append(part);
    } else if (!result.empty()) {
      if (llvm::sys::fs::is_symlink_file(result)) result = realPath(result);
      result.erase(result.rfind('/'));
    }
  }
  return result.empty() ? "/" : result;
}

std::string realPath(const std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  const fs::path real = fs::weakly_canonical(absolute, error);
  return (error ? absolute : real).string();
}

std::string parentOf(const std::string& path) { return fs::path(path).parent_path().string(); }

bool isFile(const std::string& path) { return llvm::sys::fs::is_regular_file(path); }

bool isFolder(const std::string& path) { return llvm::sys::fs::is_directory(path); }

std::optional<std::string> pathBelow(std::string_view folder, std::string_view path) {
  if (folder.ends_with('/')) folder.remove_suffix(1);
  if (path.size() <= folder.size() + 1 || !path.starts_with(folder) || path[folder.size()] != '/') return std::nullopt;
  return std::string(path.substr(folder.size() + 1));
}

std::string executablePath() { return llvm::sys::fs::getMainExecutable("gpuadvise", nullptr); }

std::string environmentValue(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

TempDir::TempDir() {
  const std::string parent = environmentValue("TMPDIR");
  path_ = absolutePath(parent.empty() ? "/tmp" : parent) + "/gpuadvise-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) {
    const std::string cause = std::generic_category().message(errno);
    throw Error(fmt::format("cannot make a temporary folder in '{}': {}", parentOf(path_), cause));
  }
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace gpuadvise
