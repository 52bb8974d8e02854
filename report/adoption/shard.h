#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/report.h"

namespace gpuadvise {

struct Shard {
  int index = 1;  // from 1 to `count`
  int count = 1;
};

/// Reads "2/4". Throws Error.
Shard parseShard(std::string_view text);

/// The shard's part of the files, sorted. The parts are disjoint and complete, whatever the order of `paths`. A part
/// may be empty, which is no error.
std::vector<std::string> selectShard(std::vector<std::string> paths, Shard shard);

/// Joins reports that name files in the same way. What several of them hold is kept once, and a file keeps its worst
/// status. The findings are left for mergeAndRank.
Report mergeReports(std::vector<Report> reports);

}  // namespace gpuadvise
