#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuadvise::output {

/// Reads each file once. One that is gone has no lines: a report may be shown on another machine.
class SourceFiles {
 public:
  explicit SourceFiles(std::string workingDirectory) : workingDirectory_(std::move(workingDirectory)) {}

  /// The bytes of each line, without its end.
  const std::vector<std::string>& lines(const std::string& path) const;
  std::optional<std::string_view> line(const std::string& path, int number) const;

 private:
  std::string workingDirectory_;
  mutable std::map<std::string, std::vector<std::string>> files_;
};

/// Splits at LF, CRLF and CR, as the compilers do. Drops a byte order mark, which columns do not count.
std::vector<std::string> splitLines(std::string_view text);

/// What stays of a line when it is moved, indented or commented on: no white space and no comments.
std::string bareCode(std::string_view line);

/// The same for a line among others. `inComment` carries an open block comment from one line to the next.
std::string bareCode(std::string_view line, bool& inComment);

}  // namespace gpuadvise::output
