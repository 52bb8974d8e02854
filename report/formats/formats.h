#pragma once

#include <cstddef>
#include <string>

#include "report/formats/view.h"

namespace gpuadvise::output {

std::string renderText(const View& view);
std::string renderGithub(const View& view);
std::string renderGitlab(const View& view);
std::string renderSarif(const View& view);
std::string renderHtml(const View& view);

/// Leaves out whole findings and kernels from the end to stay within `byteLimit`, and says so.
std::string renderMarkdown(const View& view, std::size_t byteLimit = std::string::npos);

}  // namespace gpuadvise::output
