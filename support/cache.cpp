#include "support/cache.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <llvm/Support/CachePruning.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <filesystem>

#include "support/error.h"
#include "support/files.h"
#include "support/snapshot.h"

// An entry is two files. The data is named by its own hash, so it never changes under a reader. The manifest is named
// by the key, and holds its own hash, the data's hash and a snapshot. Both arrive by rename.
namespace gpuadvise {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kHashLength = 32;
constexpr std::string_view kFormat = "1";

/// LLVM's pruner removes only files with this prefix, so a wrong --cache-dir loses nothing.
std::string fileIn(const std::string& directory, std::string_view name) {
  return fmt::format("{}/llvmcache-{}", directory, name);
}

std::string manifestPath(const std::string& directory, const std::vector<std::string>& key) {
  std::string joined(kFormat);
  for (const std::string& part : key) joined += fmt::format(" {}:{}", part.size(), part);
  return fileIn(directory, hashOf(joined) + ".manifest");
}

std::string dataPath(const std::string& directory, const std::string& hash) {
  return fileIn(directory, hash + ".data");
}

std::string draftPrefix(const std::string& directory, int processId) {
  return fileIn(directory, fmt::format("draft-{}-", processId));
}

bool publish(const std::string& directory, const std::string& path, std::string_view bytes) {
  static std::atomic<int> drafts = 0;
  const InterruptDelay delay;
  // The time tells apart containers that share the folder and a process id.
  const std::string draft = fmt::format("{}{}-{}", draftPrefix(directory, getpid()), drafts++, fileClockNanoseconds());
  try {
    writeFile(draft, bytes);
  } catch (const Error&) {
    unlink(draft.c_str());
    return false;
  }
  if (rename(draft.c_str(), path.c_str()) == 0) return true;
  unlink(draft.c_str());
  return false;
}

/// The pruner goes by access times, which most mounts do not keep.
void markUsed(const std::string& path) {
  const std::array<timespec, 2> times = {{{0, UTIME_NOW}, {0, UTIME_OMIT}}};
  utimensat(AT_FDCWD, path.c_str(), times.data(), 0);
}

void prune(const std::string& directory, std::size_t incomingBytes) {
  const std::uint64_t limit = cacheLimitBytes();
  llvm::CachePruningPolicy policy;
  policy.Interval = std::chrono::seconds(incomingBytes > limit / 1000 ? 0 : 60);
  policy.Expiration = std::chrono::days(30);
  policy.MaxSizeBytes = std::max<std::uint64_t>(limit - incomingBytes, 1);
  policy.MaxSizeFiles = 100'000;
  llvm::pruneCache(directory, policy);
}

}  // namespace

void Dependencies::add(const Dependencies& other) {
  read.insert(other.read.begin(), other.read.end());
  absent.insert(other.absent.begin(), other.absent.end());
  complete &= other.complete;
}

Cache::Cache(std::string directory) : directory_(std::move(directory)), openedNanoseconds_(fileClockNanoseconds()) {}

std::optional<CacheEntry> Cache::find(const std::vector<std::string>& key) const {
  if (!enabled()) return std::nullopt;
  const std::string path = manifestPath(directory_, key);
  const auto manifest = readFileIfPresent(path);
  if (!manifest || manifest->size() < 2 * kHashLength) return std::nullopt;
  const std::string_view body = std::string_view(*manifest).substr(kHashLength);
  if (!manifest->starts_with(hashOf(body))) return std::nullopt;

  auto dependencies = checkSnapshot(body.substr(kHashLength));
  const std::string hash(body.substr(0, kHashLength));
  const std::string data = dataPath(directory_, hash);
  if (!dependencies || hashOfFile(data) != hash) return std::nullopt;
  markUsed(path);
  markUsed(data);
  return CacheEntry{data, std::move(*dependencies)};
}

std::optional<CacheEntry> Cache::store(const std::vector<std::string>& key, std::string_view bytes,
                                       const Dependencies& dependencies) const {
  if (!enabled() || !dependencies.complete || bytes.size() >= cacheLimitBytes()) return std::nullopt;
  std::error_code error;
  fs::create_directories(directory_, error);
  if (access(directory_.c_str(), W_OK) != 0) return std::nullopt;

  // The cache's own files, such as a precompiled header, follow from their dependencies and may be pruned.
  Dependencies sources = dependencies;
  std::erase_if(sources.read, [&](const std::string& path) { return path.starts_with(fileIn(directory_, "")); });
  const auto snapshot = takeSnapshot(sources, openedNanoseconds_);
  if (!snapshot) return std::nullopt;

  prune(directory_, bytes.size());
  const std::string hash = hashOf(bytes);
  const std::string data = dataPath(directory_, hash);
  const std::string body = hash + *snapshot;
  if (!publish(directory_, data, bytes) || !publish(directory_, manifestPath(directory_, key), hashOf(body) + body)) {
    return std::nullopt;
  }
  return CacheEntry{data, std::move(sources)};
}

void Cache::discardDrafts(int processId) const {
  if (!enabled()) return;
  const std::string prefix = draftPrefix(directory_, processId);
  std::error_code error;
  for (fs::directory_iterator entry(directory_, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().string().starts_with(prefix)) unlink(entry->path().c_str());
  }
}

std::uint64_t cacheLimitBytes() {
  std::uint32_t megabytes = 0;
  const bool unset = llvm::StringRef(environmentValue("GPUADVISE_CACHE_MEGABYTES")).getAsInteger(10, megabytes);
  return std::uint64_t{unset ? 2048 : megabytes} << 20;
}

std::string programIdentity(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return "none";
  return fmt::format("{} {} {}.{}", realPath(path), status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::string buildIdentity() {
  static const std::string identity = programIdentity("/proc/self/exe");
  return identity;
}

}  // namespace gpuadvise
