#include <fmt/format.h>

#include <algorithm>

#include "analyzer/model/text.h"
#include "report/formats/html_parts.h"
#include "report/formats/phrases.h"

namespace gpuadvise::output {
namespace {

constexpr double kLeft = 52;
constexpr double kRight = 262;
constexpr double kTop = 16;
constexpr double kBottom = 136;

/// Holds only numbers and this program's own words, so nothing in it needs escaping.
class Chart {
 public:
  Chart(double xMost, double yMost) : xMost_(xMost), yMost_(yMost) {}

  void xTick(double value, std::string_view text) {
    shapes_ += fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", x(value), kBottom + 15, text);
  }

  void yTick(double value, std::string_view text) {
    shapes_ +=
        fmt::format(R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text class="end" x="{3}" y="{4:.1f}">{5}</text>)",
                    kLeft, y(value), kRight, kLeft - 6, y(value) + 4, text);
  }

  /// Each value holds up to the next point.
  void steps(const std::vector<std::pair<double, double>>& points) {
    std::string path;
    double level = 0;
    for (const auto& [at, value] : points) {
      if (path.empty()) {
        path = fmt::format("M{:.1f} {:.1f}", x(at), y(value));
      } else if (value != level) {
        path += fmt::format("H{:.1f}V{:.1f}", x(at), y(value));
      }
      level = value;
    }
    shapes_ += fmt::format(R"(<path class="curve" d="{}H{}"/>)", path, kRight);
  }

  void dot(std::string_view kind, double at, double value, std::string_view title) {
    shapes_ += fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}</title></circle>)", kind,
                           x(at), y(value), kind == "tried" ? 2.5 : 4.5, title);
  }

  std::string figure(std::string_view title, std::string_view legend) const {
    return fmt::format(R"(<figure class="chart"><figcaption>{0}</figcaption><svg viewBox="0 0 290 158" role="img" )"
                       R"(aria-label="{0}">{1}</svg><p class="legend">{2}</p></figure>)"
                       "\n",
                       title, shapes_, legend);
  }

 private:
  double x(double value) const { return kLeft + (kRight - kLeft) * std::min(1.0, value / xMost_); }
  double y(double value) const { return kBottom - (kBottom - kTop) * std::min(1.0, value / yMost_); }

  double xMost_;
  double yMost_;
  std::string shapes_;
};

/// The quantity that one occupancy chart varies.
struct Axis {
  std::string_view title;
  std::int64_t step = 1;
  std::int64_t most = 0;
  std::int64_t present = 0;
  void (*set)(BlockDemand&, std::int64_t) = nullptr;
  std::string (*tickText)(double) = nullptr;
  std::string presentText;
};

std::string occupancyChart(const Architecture& architecture, const BlockDemand& demand, const Axis& axis) {
  const auto percentAt = [&](std::int64_t amount) {
    BlockDemand varied = demand;
    axis.set(varied, amount);
    return computeOccupancy(architecture, varied).percent;
  };
  Chart chart(axis.most, 100);
  for (const int percent : {0, 25, 50, 75, 100}) chart.yTick(percent, percentText(percent));
  for (const std::int64_t amount : {std::int64_t{0}, axis.most / 2, axis.most})
    chart.xTick(amount, axis.tickText(amount));
  // Resources are allocated in whole steps, so an amount costs as much as the next multiple does.
  std::vector<std::pair<double, double>> points;
  for (std::int64_t amount = 0; amount < axis.most; amount += axis.step) {
    points.emplace_back(amount, percentAt(std::min(axis.most, amount + axis.step)));
  }
  chart.steps(points);
  const std::string now = fmt::format("{}: {}", axis.presentText, percentText(percentAt(axis.present)));
  chart.dot("present", axis.present, percentAt(axis.present), now);
  return chart.figure(axis.title, R"(<i class="present"></i>)" + now);
}

std::string occupancyCharts(const Variant& variant) {
  const Architecture* architecture = findArchitecture(variant.kernel->arch);
  const double threads = volume(variant.launch->block);
  if (architecture == nullptr || threads < 1 || threads > 1e9) return "";
  const Resources& resources = variant.kernel->resources;
  const BlockDemand demand{static_cast<std::int64_t>(threads), resources.registers,
                           resources.staticSharedBytes + variant.launch->dynamicSharedBytes, resources.barriers};
  const std::vector<Axis> axes = {
      {"Occupancy against block size", kWarpSize, architecture->threadsPerBlock, demand.threads,
       [](BlockDemand& varied, std::int64_t amount) { varied.threads = amount; }, grouped, counted(threads, "thread")},
      {"Occupancy against registers", 1, architecture->registersPerThread, demand.registersPerThread,
       [](BlockDemand& varied, std::int64_t amount) { varied.registersPerThread = static_cast<int>(amount); }, grouped,
       counted(demand.registersPerThread, "register")},
      {"Occupancy against shared memory", architecture->sharedUnit, architecture->sharedBytesPerBlock,
       demand.sharedBytes, [](BlockDemand& varied, std::int64_t amount) { varied.sharedBytes = amount; }, bytesText,
       bytesText(demand.sharedBytes)}};
  std::string out;
  for (const Axis& axis : axes) out += occupancyChart(*architecture, demand, axis);
  return out;
}

std::string timeChart(const LaunchReport& launch) {
  if (!launch.prediction) return "";
  const auto text = [](const Dim3& block, double time) { return launchText(block) + ": " + durationText(time); };
  std::vector<Candidate> tried = launch.sweep;
  std::erase_if(tried, [](const Candidate& candidate) { return !candidate.rejected.empty(); });
  double slowest = launch.prediction->microseconds;
  for (const Candidate& candidate : tried) slowest = std::max(slowest, candidate.microseconds);
  if (slowest <= 0) return "";

  Chart chart(1024, slowest);
  for (const double part : {0.0, 0.5, 1.0}) chart.yTick(slowest * part, part == 0 ? "0" : durationText(slowest * part));
  for (const int threads : {0, 256, 512, 768, 1024}) chart.xTick(threads, grouped(threads));
  for (const Candidate& candidate : tried) {
    chart.dot("tried", volume(candidate.block), candidate.microseconds, text(candidate.block, candidate.microseconds));
  }
  const std::string now = text(launch.block, launch.prediction->microseconds);
  chart.dot("present", volume(launch.block), launch.prediction->microseconds, now);
  std::string legend = R"(<i class="present"></i>)" + now;
  if (launch.advice) {
    const std::string advised = "advised " + text(launch.advice->block, launch.advice->microseconds);
    chart.dot("advised", volume(launch.advice->block), launch.advice->microseconds, advised);
    legend += R"(<br><i class="advised"></i>)" + advised;
  }
  if (tried.size() < 2) legend += "<br>No other block size was timed.";
  return chart.figure("Predicted time against block size", legend);
}

}  // namespace

std::string launchCharts(const Variant& variant) {
  return fmt::format("<div class=\"charts\">{}{}</div>\n", occupancyCharts(variant), timeChart(*variant.launch));
}

}  // namespace gpuadvise::output
