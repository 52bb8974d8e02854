#include "analyzer/model/access_figures.h"

#include <cmath>

namespace gpuadvise {

Access figuresOf(const AccessSite& site) {
  constexpr double kWorthDrawing = 1.03;
  Access access{.location = site.location,
                .innermost = site.innermost,
                .space = site.space,
                .kind = site.kind,
                .bytesPerLane = site.bytesPerLane,
                .requests = std::round(site.counts.requests),
                .idealTransactions = std::round(site.counts.ideal),
                .basis = site.basis,
                .reason = site.reason};
  if (site.basis != Basis::Unknown) access.transactions = std::round(site.counts.transactions);
  if (site.basis != Basis::Unknown && site.waste() >= kWorthDrawing) access.sample = site.sample;
  if (site.expression != nullptr) {
    access.expression = site.expression->code.text;
    if (site.expression->code.range.begin.line == site.location.line)
      access.location = site.expression->code.range.begin;
  }
  return access;
}

}  // namespace gpuadvise
