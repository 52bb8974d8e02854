#include "analyzer/toolchain/nvcc_command.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "analyzer/toolchain/overlay.h"
#include "support/error.h"

namespace gpuadvise {
namespace {

/// A header name has no escapes, so it takes the delimiter that it doesn't hold.
std::string includeLine(const std::string& path) {
  if (path.find_first_of("\"\n\r") == std::string::npos) return fmt::format("#include \"{}\"\n", path);
  if (path.find_first_of(">\n\r") == std::string::npos) return fmt::format("#include <{}>\n", path);
  throw Error(fmt::format("no #include can name '{}'; rename it", path));
}

std::string responseFile(const NvccInput& input) {
  std::vector<std::string> words = input.preprocessorFlags;
  for (const MacroFlag& macro : input.flags.macros) {
    words.push_back(macro.value ? fmt::format("-D{}={}", macro.name, *macro.value) : "-U" + macro.name);
  }
  for (const std::string& folder : input.flags.includeDirs) words.push_back("-I" + folder);
  for (const std::string& folder : input.flags.systemIncludeDirs) words.push_back("-isystem" + folder);
  if (input.flags.openMp) words.emplace_back("-fopenmp");

  std::string text;
  for (const std::string& word : words) text += inQuotes(word) + '\n';
  return text;
}

}  // namespace

std::string inQuotes(std::string_view word) {
  std::string text = "\"";
  for (const char c : word) text += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return text + '"';
}

void moveIntoMirror(NvccInput& input, const Overlay& overlay, std::set<std::string> paths, const TempDir& folder) {
  std::vector<std::string*> named{&input.path};
  for (auto* list : {&input.flags.includeDirs, &input.flags.systemIncludeDirs, &input.flags.forcedIncludes}) {
    for (std::string& path : *list) named.push_back(&path);
  }
  for (const std::string* path : named) paths.insert(*path);
  const Mirror mirror(overlay, paths, folder.path());
  for (std::string* path : named) *path = mirror.inside(*path);
  input.preprocessorFlags.push_back("-fmacro-prefix-map=" + mirror.inside("/") + "=/");
}

Command nvccCommand(const Toolkit& toolkit, const NvccInput& input, const TempDir& scratch) {
  if (toolkit.nvcc.empty()) throw Error(fmt::format("the CUDA Toolkit at '{}' has no nvcc", toolkit.root));
  const CompileFlags& flags = input.flags;
  std::string unit;
  for (const std::string& header : flags.forcedIncludes) unit += includeLine(header);
  writeFile(scratch.file(kStandIn), unit + includeLine(input.path) + input.epilogue + std::string(kAnchor));
  writeFile(scratch.file("flags.rsp"), responseFile(input));

  Command command{.arguments = {toolkit.nvcc, std::string(kStandIn), "-Xcompiler", "@flags.rsp", "-lineinfo", "-w",
                                "--expt-relaxed-constexpr", "--extended-lambda", "-allow-unsupported-compiler",
                                fmt::format("-std=c++{}", std::clamp(flags.standard, 11, 20))},
                  .directory = scratch.path(),
                  .environment = {{"TMPDIR", "."}, {"LC_ALL", "C"}}};
  std::vector<std::string>& arguments = command.arguments;
  if (flags.fastMath) arguments.emplace_back("--use_fast_math");
  if (flags.relocatable) arguments.emplace_back("-rdc=true");
  if (flags.templateDepth) arguments.push_back(fmt::format("-ftemplate-depth={}", *flags.templateDepth));
  if (flags.maxRegisters) arguments.push_back(fmt::format("-maxrregcount={}", *flags.maxRegisters));
  arguments.insert(arguments.end(), flags.nvccSwitches.begin(), flags.nvccSwitches.end());
  for (const std::string& option : flags.ptxasSwitches) arguments.insert(arguments.end(), {"-Xptxas", option});
  if (!flags.hostCompiler.empty()) {
    const std::string compiler = hostCompilerFor(flags);
    if (compiler.empty()) throw Error(fmt::format("the host compiler '{}' was not found", flags.hostCompiler));
    if (compiler.find_first_of("$`\"\\\n") != std::string::npos) {
      throw Error(fmt::format("nvcc cannot run '{}': its shell would misread that path", compiler));
    }
    arguments.insert(arguments.end(), {"-ccbin", compiler});
  }
  return command;
}

std::string firstError(const ProcessResult& result, std::string_view program) {
  const llvm::Regex frontEnd("^(.*)\\(([0-9]+)\\): ([a-z -]*[Ee]rror.*)$");
  const llvm::Regex other("(^|[: ])([Ee]rror|fatal) *:");
  const std::string text = result.errors + result.output;
  std::string last;
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    line = line.trim();
    llvm::SmallVector<llvm::StringRef> part;
    if (frontEnd.match(line, &part)) return fmt::format("{}:{}: {}", part[1].str(), part[2].str(), part[3].str());
    // The linker's own last line only says that it failed.
    if (const std::size_t at = line.find("undefined reference"); at != line.npos) return line.substr(at).str();
    if (other.match(line)) return llvm::Regex(" +: ").sub(": ", line);
    if (!line.empty()) last = line.str();
  }
  return fmt::format("{} {}{}{}", program, result.ending(), last.empty() ? "" : ": ", last);
}

}  // namespace gpuadvise
