#pragma once

#include <functional>
#include <vector>

#include "analyzer/model/finding.h"

// One cause can show on many lines. One finding then stands for them, and holds the others in `Finding::similar`.
namespace gpuadvise {

/// Each finding, followed by those that it stands for.
std::vector<const Finding*> everyLineOf(const std::vector<Finding>& findings);

/// Removes findings line by line. Where one goes, the next that it stood for takes its place.
void eraseLines(std::vector<Finding>& findings, const std::function<bool(const Finding&)>& goes);

/// Lets the most severe line stand for the others, and keeps one finding for each line.
void putWorstFirst(Finding& finding);

}  // namespace gpuadvise
