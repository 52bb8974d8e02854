#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <filesystem>

#include "report/adoption/changes.h"
#include "report/formats/source_files.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"

namespace gpuadvise {
namespace {

using llvm::StringRef;

struct Hunk {
  int first = 0;  // in today's file; after a pure deletion, the line that follows it
  std::vector<StringRef> removed;
  std::vector<StringRef> added;
};

ProcessResult tryGit(const std::string& directory, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "git");
  return runProcess({.arguments = std::move(arguments), .directory = directory});
}

std::string git(const std::string& directory, std::vector<std::string> arguments) {
  ProcessResult result = tryGit(directory, std::move(arguments));
  if (!result.succeeded()) throw Error("--changed-since: git failed: " + StringRef(result.errors).trim().str());
  return std::move(result.output);
}

std::string withoutLineEnd(StringRef text) { return text.rtrim('\n').str(); }

std::string baseCommit(const std::string& root, const std::string& ref) {
  const ProcessResult named = tryGit(root, {"rev-parse", "--verify", "--quiet", "--end-of-options", ref + "^{commit}"});
  if (!named.succeeded()) {
    throw Error(fmt::format("--changed-since: git knows no commit '{}'; in a shallow clone, fetch it first", ref));
  }
  // A shallow clone may lack the fork. The commit itself then gives the changes of both sides, so none is missed.
  const ProcessResult fork = tryGit(root, {"merge-base", withoutLineEnd(named.output), "HEAD"});
  return withoutLineEnd(fork.succeeded() ? fork.output : named.output);
}

/// Git writes an unusual name as a C string, and ends one that has a space with a tab.
std::string unquoted(StringRef name) {
  name.consume_back("\t");
  if (!name.consume_front("\"")) return name.str();
  std::string path;
  for (name = name.drop_back(); !name.empty();) {
    const bool escaped = name.consume_front("\\");
    int octal = 0;
    if (escaped && !name.take_front(3).getAsInteger(8, octal)) {
      path += static_cast<char>(octal);
      name = name.substr(3);
    } else {
      const std::size_t control = escaped ? StringRef("abtnvfr").find(name.front()) : StringRef::npos;
      path += control == StringRef::npos ? name.front() : static_cast<char>('\a' + control);
      name = name.drop_front();
    }
  }
  return path;
}

std::map<std::string, std::vector<Hunk>> parsePatch(StringRef patch) {
  std::map<std::string, std::vector<Hunk>> files;
  std::vector<Hunk>* hunks = nullptr;
  for (StringRef line : llvm::split(patch, '\n')) {
    if (line.consume_front("+++ ")) {
      hunks = &files[unquoted(line)];
    } else if (hunks != nullptr && line.starts_with("@@ ")) {
      const auto [start, count] = line.split('+').second.split(' ').first.split(',');
      hunks->push_back({std::stoi(start.str()) + (count == "0" ? 1 : 0)});
    } else if (hunks != nullptr && !hunks->empty() && (line.starts_with("<") || line.starts_with(">"))) {
      (line.front() == '<' ? hunks->back().removed : hunks->back().added).push_back(line.drop_front());
    }
  }
  return files;
}

/// For each line, what matters to the analysis: its code, or all of it where a comment speaks to gpuadvise.
std::vector<std::string> meaningOf(const std::vector<StringRef>& lines, bool& inComment) {
  std::vector<std::string> meanings;
  for (const StringRef line : lines) {
    const std::string code = output::bareCode(line, inComment);
    meanings.push_back(line.contains("NOLINT") || line.contains("gpuadvise:") ? line.trim().str() : code);
  }
  return meanings;
}

std::vector<ChangedLines> changedLines(const std::string& path, const std::vector<Hunk>& hunks) {
  const std::vector<std::string> today = output::splitLines(readFileIfPresent(path).value_or(""));
  std::vector<ChangedLines> changed;
  bool inComment = false;
  int read = 0;
  for (const Hunk& hunk : hunks) {
    for (; read < hunk.first - 1 && read < std::ssize(today); ++read) output::bareCode(today[read], inComment);
    bool openBefore = inComment;
    bool openAfter = inComment;
    const std::vector<std::string> before = meaningOf(hunk.removed, openBefore);
    const std::vector<std::string> after = meaningOf(hunk.added, openAfter);
    const bool sameEnd = openBefore == openAfter;
    const bool cosmetic = sameEnd && llvm::join(before, "") == llvm::join(after, "");
    int line = hunk.first;
    for (const std::string& code : after) {
      changed.push_back({line, line, cosmetic || (sameEnd && code.empty())});
      ++line;
    }
    const auto codeLines = [](const auto& lines) { return std::ssize(lines) - llvm::count(lines, ""); };
    if (after.empty() || (!cosmetic && codeLines(before) > codeLines(after))) {
      changed.push_back({hunk.first, hunk.first - 1, cosmetic});
      if (!after.empty()) changed.push_back({line, line - 1, cosmetic});
    }
  }
  return changed;
}

}  // namespace

Changes changesSince(const std::string& ref, const std::string& workingDirectory) {
  const std::string root = withoutLineEnd(git(workingDirectory, {"rev-parse", "--show-toplevel"}));
  const std::string base = baseCommit(root, ref);
  const auto fileOf = [&](StringRef name) { return realPath(root + '/' + name.rtrim('/').str()); };
  // Each option overrides a setting of the user's that would change the output or start a program.
  const auto diff = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"diff", "--no-ext-diff", "--no-textconv", "--no-color", "--find-renames",
                                         "--ignore-submodules=none", "--submodule=short"});
    arguments.insert(arguments.end(), {base, "--"});
    return git(root, std::move(arguments));
  };

  Changes changes;
  for (const std::string& names : {diff({"--name-only", "-z", "--diff-filter=ADT"}),
                                   git(root, {"ls-files", "-z", "--others", "--exclude-standard"})}) {
    for (const StringRef name : llvm::split(names, '\0')) {
      if (!name.empty()) changes[fileOf(name)].whole = true;
    }
  }
  const std::string patch =
      diff({"--diff-filter=MR", "--text", "--unified=0", "--inter-hunk-context=0", "--ignore-cr-at-eol", "--no-prefix",
            "--output-indicator-old=<", "--output-indicator-new=>"});
  for (const auto& [name, hunks] : parsePatch(patch)) {
    const std::string file = fileOf(name);
    if (isFolder(file) || std::filesystem::is_symlink(std::filesystem::path(root) / name)) {
      changes[file].whole = true;
    } else {
      changes[file].lines = changedLines(file, hunks);
    }
  }
  return changes;
}

}  // namespace gpuadvise
