#pragma once

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/PPCallbacks.h>

#include "analyzer/source/host/call_graph.h"

namespace gpuadvise::source {

/// The user's conditional sections that test __CUDA_ARCH__.
struct ArchitectureSections {
  std::vector<clang::SourceRange> all;
  /// Those whose condition fails for the host as for the oldest card: the condition, then the `#if` of its section.
  std::vector<std::pair<clang::SourceRange, clang::SourceLocation>> forNewCards;
  bool isNamed = false;  // anywhere in the user's files

  bool overlaps(const clang::SourceManager& sources, clang::SourceRange code) const;
  std::vector<ArchitectureTest> describe(const Unit& unit, const CallGraph& graph) const;
};

std::unique_ptr<clang::PPCallbacks> watchArchitectureTests(const clang::CompilerInstance& instance,
                                                           ArchitectureSections& sections);

}  // namespace gpuadvise::source
