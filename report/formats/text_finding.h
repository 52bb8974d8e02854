#pragma once

#include <string>
#include <string_view>

#include "report/formats/view.h"

namespace gpuadvise::output {

enum class Style { Strong, Faint, Error, Warning, Note, Good };

Style styleOf(Severity severity);

/// Colours printable text, or leaves it alone.
struct Painter {
  bool enabled = false;

  std::string operator()(Style style, std::string_view text) const;
};

/// What follows a finding's first line: the source, the notes, the help and the fix.
std::string findingDetails(const Finding& finding, const View& view, Painter paint);

}  // namespace gpuadvise::output
