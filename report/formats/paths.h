#pragma once

#include <map>
#include <optional>
#include <string>

#include "report/report.h"

namespace gpuadvise::output {

/// The nearest folder at or above `directory` that holds a `.git`.
std::optional<std::string> repositoryRoot(const std::string& directory);

/// Gives the files of a report the names that a reader expects.
class PathNames {
 public:
  enum class Base {
    WorkingDirectory,  // a file outside it keeps its absolute path
    Repository,        // outside a repository, the working directory; never absolute
  };

  PathNames(std::string workingDirectory, Base base);

  const std::string& operator()(const std::string& path) const;

  /// Takes the working directory out of the paths in a compiler's message.
  std::string shortenIn(std::string message) const;

  /// The same report with every path renamed.
  Report rename(Report report) const;

 private:
  std::string nameOf(const std::string& path) const;

  std::string workingDirectory_;
  Base base_;
  mutable std::map<std::string, std::string> names_;
};

}  // namespace gpuadvise::output
