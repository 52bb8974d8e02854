#include "bench/chip/recording.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/xxhash.h>

#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/files.h"

namespace gpuadvise::chip {
namespace {

constexpr int kVersion = 1;
constexpr int kCompressionLevel = 22;
constexpr std::size_t kMostBytes = 64 << 20;

/// In the order of Entry::bytes, which puts alike bytes together.
template <typename Visitor>
void forEachByte(const Trial& trial, Visitor visitor) {
  for (const auto& [result, column] : llvm::enumerate(trial.results)) {
    for (int shift = 0; shift < column.bits; shift += 8) {
      for (int at = 0; at < trial.cases; ++at) visitor(result, at, shift);
    }
  }
}

}  // namespace

std::vector<std::uint8_t> bytesOf(const Values& values) {
  std::vector<std::uint8_t> bytes;
  for (const std::vector<std::uint64_t>& column : values) {
    std::size_t at = bytes.size();
    bytes.resize(at + 8 * column.size());
    for (const std::uint64_t value : column) llvm::support::endian::write64le(&bytes[std::exchange(at, at + 8)], value);
  }
  return bytes;
}

void Recording::add(const Trial& trial, const Values& inputs, const Values& results) {
  Entry& entry = trials[trial.name] = {llvm::xxh3_64bits(bytesOf(inputs))};
  forEachByte(trial,
              [&](std::size_t result, int at, int shift) { entry.bytes.push_back(results[result][at] >> shift); });
}

Values Recording::resultsOf(const Trial& trial, const Values& inputs) const {
  const auto found = trials.find(trial.name);
  if (found == trials.end()) throw Error(trial.name + " has no recording");
  if (found->second.inputs != llvm::xxh3_64bits(bytesOf(inputs)))
    throw Error(trial.name + " was recorded with other inputs");
  Values results(trial.results.size(), std::vector<std::uint64_t>(trial.cases));
  std::size_t next = 0;
  forEachByte(trial, [&](std::size_t result, int at, int shift) {
    results[result][at] |= std::uint64_t{found->second.bytes.at(next++)} << shift;
  });
  return results;
}

void writeRecording(const std::string& path, const Recording& recording) {
  nlohmann::json json{{"version", kVersion},
                      {"card", recording.card},
                      {"driver", recording.driver},
                      {"assembler", recording.assembler}};
  for (const auto& [name, entry] : recording.trials)
    json["trials"][name] = {{"inputs", entry.inputs}, {"results", nlohmann::json::binary(entry.bytes)}};
  llvm::SmallVector<std::uint8_t> packed;
  llvm::compression::zstd::compress(nlohmann::json::to_cbor(json), packed, kCompressionLevel);
  writeFileAtomically(path, llvm::toStringRef(packed));
}

Recording readRecording(const std::string& path) {
  llvm::SmallVector<std::uint8_t> bytes;
  if (llvm::Error error =
          llvm::compression::zstd::decompress(llvm::arrayRefFromStringRef(readFile(path)), bytes, kMostBytes)) {
    throw Error(path + " is no recording: " + llvm::toString(std::move(error)));
  }
  const nlohmann::json json = nlohmann::json::from_cbor(bytes.begin(), bytes.end());
  if (json.at("version") != kVersion) throw Error(path + " has a format of another version");
  Recording recording{json.at("card"), json.at("driver"), json.at("assembler")};
  for (const auto& [name, entry] : json.at("trials").items())
    recording.trials[name] = {entry.at("inputs"), entry.at("results").get_binary()};
  return recording;
}

}  // namespace gpuadvise::chip
