#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "analyzer/model/text.h"
#include "report/formats/html_parts.h"

namespace gpuadvise::output {
namespace {

constexpr int kBanks = 32;
constexpr int kBankBytes = 4;
constexpr double kCell = 28;  // the pitch of a lane, and of a bank
constexpr double kWidth = kCell * kWarpSize;
constexpr double kLaneTop = 16;
constexpr double kLaneBottom = 36;
constexpr double kMemoryTop = 104;

struct Lane {
  int index = 0;
  std::int64_t offset = 0;
};

struct Drawing {
  std::string shapes;
  std::map<int, double> anchors;  // for each lane, where its line meets the memory
  double height = 0;
  std::string caption;
};

/// Offsets can be negative.
std::int64_t floorDivide(std::int64_t value, int divisor) { return value / divisor - (value % divisor < 0 ? 1 : 0); }

std::string box(std::string_view kind, double x, double y, double width, double height, std::string_view title) {
  return fmt::format(
      R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{}</title></rect>)", kind, x, y,
      width, height, title);
}

std::string label(double x, double y, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}">{}</text>)", x, y, text);
}

/// The units that the lanes touch, side by side in address order, with the bytes that they use filled in.
Drawing drawSectors(const std::vector<Lane>& lanes, int bytes, Space space) {
  constexpr double kHeight = 26;
  const int unit = space == Space::Constant ? bytes : kSectorBytes;
  std::map<std::int64_t, double> lefts;
  std::set<std::int64_t> usedBytes;
  for (const Lane& lane : lanes) {
    for (int byte = 0; byte < bytes; ++byte) {
      usedBytes.insert(lane.offset + byte);
      lefts[floorDivide(lane.offset + byte, unit)] = 0;
    }
  }
  const double pitch = std::min(kWidth / lefts.size(), kWidth / 4);
  const double width = pitch - 5;
  Drawing drawing{.height = kMemoryTop + kHeight + 20};
  double x = (kWidth - pitch * lefts.size() + 5) / 2;
  for (auto& [index, left] : lefts) {
    left = x;
    drawing.shapes += box("unit", x, kMemoryTop, width, kHeight,
                          fmt::format("bytes {} to {}", grouped(index * unit), grouped(index * unit + unit - 1)));
    for (std::int64_t first = index * unit, end = first + unit; first < end; ++first) {
      std::int64_t last = first;
      while (last < end && usedBytes.contains(last)) ++last;
      if (last == first) continue;
      drawing.shapes +=
          box("used", x + width * (first - index * unit) / unit, kMemoryTop, width * (last - first) / unit, kHeight,
              fmt::format("{} used", counted(last - first, "byte")));
      first = last;
    }
    x += pitch;
    if (!lefts.contains(index + 1) && index != lefts.rbegin()->first) {
      drawing.shapes += label(x - 2.5, kMemoryTop + kHeight + 12, "&hellip;");
    }
  }
  for (const Lane& lane : lanes) {
    const std::int64_t index = floorDivide(lane.offset, unit);
    drawing.anchors[lane.index] =
        lefts[index] + width * std::min(1.0, (lane.offset - index * unit + bytes / 2.0) / unit);
  }
  drawing.caption =
      space == Space::Constant
          ? fmt::format("{} different addresses, which are served one after another.", lefts.size())
          : fmt::format("{} of 32 bytes. It uses {} of their {} bytes, shown filled; dots mark a jump in the address.",
                        counted(lefts.size(), "sector"), grouped(usedBytes.size()), grouped(lefts.size() * unit));
  return drawing;
}

/// The banks side by side, each with a pile of the different words that it must serve.
Drawing drawBanks(const std::vector<Lane>& lanes, int bytes) {
  const auto bankOf = [](std::int64_t word) { return static_cast<int>(word - floorDivide(word, kBanks) * kBanks); };
  std::vector<std::set<std::int64_t>> words(kBanks);
  Drawing drawing;
  for (const Lane& lane : lanes) {
    const std::int64_t first = floorDivide(lane.offset, kBankBytes);
    for (auto word = first; word <= floorDivide(lane.offset + bytes - 1, kBankBytes); ++word) {
      words[bankOf(word)].insert(word);
    }
    drawing.anchors[lane.index] = (bankOf(first) + 0.5) * kCell;
  }
  std::size_t deepest = 0;
  std::size_t total = 0;
  for (const auto& pile : words) {
    deepest = std::max(deepest, pile.size());
    total += pile.size();
  }
  const std::size_t unavoidable = (total + kBanks - 1) / kBanks;
  const double step = std::min(14.0, 160.0 / deepest);
  for (int bank = 0; bank < kBanks; ++bank) {
    const double x = bank * kCell + 2;
    drawing.shapes += box("bank", x, kMemoryTop, kCell - 4, 20, fmt::format("bank {}", bank)) +
                      label(x + kCell / 2 - 2, kMemoryTop + 14, std::to_string(bank));
    std::size_t depth = 0;
    for (const std::int64_t word : words[bank]) {
      drawing.shapes += box(depth < unavoidable ? "used" : "conflict", x, kMemoryTop + 23 + depth * step, kCell - 4,
                            step - 1, fmt::format("the word at byte {}", grouped(word * kBankBytes)));
      ++depth;
    }
  }
  drawing.height = kMemoryTop + 28 + deepest * step;
  drawing.caption = fmt::format("{} of the 32 banks. A bank serves one word at a time, and the busiest must serve {}.",
                                kBanks - std::ranges::count(words, true, &std::set<std::int64_t>::empty), deepest);
  return drawing;
}

}  // namespace

std::string lanePicture(const Access& access) {
  if (!access.sample || access.sample->offsets.size() != kWarpSize) return "";
  const LaneSample& sample = *access.sample;
  std::vector<Lane> lanes;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    if ((sample.activeLanes >> lane & 1) != 0) lanes.push_back({lane, sample.offsets[lane]});
  }
  if (lanes.empty()) return "";
  const int bytes = std::clamp(access.bytesPerLane, 1, kSectorBytes);
  const Drawing memory =
      access.space == Space::Shared ? drawBanks(lanes, bytes) : drawSectors(lanes, bytes, access.space);

  std::string shapes = R"(<text class="start" x="2" y="10">lane</text>)" + memory.shapes;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const double middle = (lane + 0.5) * kCell;
    const bool active = memory.anchors.contains(lane);
    shapes += fmt::format(R"(<g class="lane{}">)", active ? "" : " idle");
    if (active) {
      shapes += fmt::format(R"(<line x1="{:.1f}" y1="{}" x2="{:.1f}" y2="{}"/>)", middle, kLaneBottom,
                            memory.anchors.at(lane), kMemoryTop);
    }
    const std::string title = active ? "byte " + grouped(sample.offsets[lane]) : "inactive";
    shapes += box("thread", lane * kCell + 2, kLaneTop, kCell - 4, kLaneBottom - kLaneTop,
                  fmt::format("lane {}: {}", lane, title)) +
              label(middle, kLaneBottom - 6, std::to_string(lane)) + "</g>";
  }
  return fmt::format(R"(<figure class="lanes"><div class="scroll"><svg viewBox="0 0 {0} {1:.0f}" role="img" )"
                     R"(aria-label="One warp touches {3}">{2}</svg></div>)"
                     "<figcaption>One warp touches {3}</figcaption></figure>\n",
                     kWidth, memory.height, shapes, memory.caption);
}

}  // namespace gpuadvise::output
