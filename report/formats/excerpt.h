#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/formats/source_files.h"
#include "report/report.h"

namespace gpuadvise::output {

/// The first line of a range, ready to show.
struct Excerpt {
  std::string text;    // printable; a very long line is cut around the mark
  int markColumn = 0;  // in terminal columns, from 0
  int markWidth = 1;
};

std::optional<Excerpt> excerptOf(const Range& range, const SourceFiles& sources);

struct FixedLine {
  Location location;
  std::string text;  // printable
};

/// The lines that a fix touches, as they read after it. Empty where the files no longer match it.
std::vector<FixedLine> previewOf(const Fix& fix, const SourceFiles& sources);

/// "pad the tile (--fix --unsafe-fixes)". Not yet escaped.
std::string fixText(const Fix& fix);

}  // namespace gpuadvise::output
