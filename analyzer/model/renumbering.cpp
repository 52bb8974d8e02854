#include "analyzer/model/renumbering.h"

#include <filesystem>

namespace gpuadvise {

bool Renumbering::claims(const std::string& path) const {
  const std::string tail = (std::filesystem::path("/") / claimedFile).lexically_normal();
  return claimedFile.starts_with('/') ? path == tail : path.ends_with(tail);
}

}  // namespace gpuadvise
