#include "report/adoption/baseline_file.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "report/formats/escape.h"
#include "support/error.h"
#include "support/files.h"

namespace gpuadvise {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kBaselineVersion = 1;

/// Paths start at the file's folder, so a baseline works from any directory and in any checkout.
std::string folderOf(const std::string& path) { return realPath(parentOf(absolutePath(path))); }

/// Null where `object` is none, or lacks it.
const Json& memberOf(const Json& object, const char* name) {
  static const Json kNull;
  return object.contains(name) ? object[name] : kNull;
}

std::optional<BaselineEntry> entryOf(const Json& object, const std::string& folder) {
  const auto text = [&](const char* name) {
    const Json& member = memberOf(object, name);
    return member.is_string() ? member.get<std::string>() : "";
  };
  std::string file = text("file");
  if (file.empty() && !llvm::tryGetFromHex(text("file_hex"), file)) return std::nullopt;
  if (file.empty() || text("rule").empty()) return std::nullopt;
  return BaselineEntry{realPath(absolutePath(file, folder)),
                       text("rule"),
                       text("kernel"),
                       text("code"),
                       memberOf(object, "error") == true,
                       memberOf(object, "with_similar") == true};
}

}  // namespace

Baseline readBaseline(const std::string& path) {
  if (!std::filesystem::exists(path)) {
    throw Error(fmt::format("there is no baseline '{}'; --write-baseline makes one", path));
  }
  const auto damaged = [&](const std::string& cause) {
    return Error(fmt::format("'{}' is not a gpuadvise baseline: {}", path, cause));
  };
  Json root;
  try {
    root = Json::parse(readText(path));
  } catch (const Json::exception& error) {
    throw damaged(llvm::StringRef(error.what()).split("] ").second.str());
  }
  const Json& version = memberOf(root, "baseline_version");
  if (!version.is_number()) throw damaged("it has no baseline_version");
  if (version > kBaselineVersion) {
    throw Error(fmt::format("the baseline '{}' has version {}, and this gpuadvise reads up to {}; upgrade gpuadvise",
                            path, version.dump(), kBaselineVersion));
  }
  Baseline baseline;
  if (!root.contains("findings")) return baseline;
  const Json& findings = root["findings"];
  if (!findings.is_array()) throw damaged("'findings' is not a list");
  const std::string folder = folderOf(path);
  for (const Json& value : findings) {
    const auto entry = entryOf(value, folder);
    if (!entry) throw damaged(fmt::format("entry {} lacks a file or a rule", baseline.size() + 1));
    baseline.push_back(*entry);
    if (memberOf(root, "entry_for_each_line") != true) baseline.back().withSimilar = true;
  }
  return baseline;
}

std::string baselineText(Baseline baseline, const std::string& path) {
  std::sort(baseline.begin(), baseline.end());
  const std::string folder = folderOf(path);
  std::string out = fmt::format("{{\n  \"baseline_version\": {},\n  \"entry_for_each_line\": true,\n  \"findings\": [",
                                kBaselineVersion);
  for (const BaselineEntry& entry : baseline) {
    out += &entry == &baseline.front() ? "\n    " : ",\n    ";
    const std::string file = std::filesystem::path(entry.file).lexically_relative(folder);
    Json object;
    if (output::isUtf8(file)) {
      object["file"] = file;
    } else {
      object["file_hex"] = llvm::toHex(file);  // JSON cannot hold the name's bytes
    }
    object["rule"] = entry.rule;
    object["kernel"] = entry.kernel;
    object["code"] = entry.code;
    if (entry.error) object["error"] = true;
    if (entry.withSimilar) object["with_similar"] = true;
    out += object.dump(-1, ' ', false, Json::error_handler_t::replace);
  }
  return out + "\n  ]\n}\n";
}

}  // namespace gpuadvise
