#include "analyzer/toolchain/flags.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <catch2/catch.hpp>
#include <set>

#include "analyzer/toolchain/compile_database.h"
#include "analyzer/toolchain/library_folders.h"
#include "support/process.h"
#include "tests/toolchain/workspace.h"

namespace gpuadvise::testing {
namespace {

using Catch::Contains;

std::string summary(const ParsedFlags& parsed) {
  std::string text;
  const auto add = [&](const std::string& word) { text += (text.empty() ? "" : " | ") + word; };
  const CompileFlags& flags = parsed.flags;
  for (const auto& path : flags.includeDirs) add("I " + path);
  for (const auto& path : flags.systemIncludeDirs) add("system " + path);
  for (const auto& path : flags.forcedIncludes) add("include " + path);
  for (const auto& macro : flags.macros) add(macro.value ? macro.name + '=' + *macro.value : "no " + macro.name);
  if (flags.standard != 17) add("c++" + std::to_string(flags.standard));
  if (flags.templateDepth) add("depth " + std::to_string(*flags.templateDepth));
  if (flags.maxRegisters) add("registers " + std::to_string(*flags.maxRegisters));
  if (flags.fastMath) add("fast");
  if (flags.relocatable) add("rdc");
  if (flags.openMp) add("omp");
  for (const auto& option : flags.nvccSwitches) add(option);
  for (const auto& option : flags.ptxasSwitches) add("ptxas " + option);
  if (!flags.hostCompiler.empty()) add("host " + flags.hostCompiler);
  for (const auto& arch : parsed.archs) add(arch);
  for (const auto& [real, ptx] : flags.virtualArchs) add(fmt::format("{} from {}", real, ptx));
  for (const auto& flag : parsed.dropped) add("dropped " + flag);
  return text;
}

std::string read(const std::string& command, FlagSource source = FlagSource::NvccProject,
                 const std::string& directory = "/b") {
  ParsedFlags parsed;
  parseFlags(splitCommand(command), directory, source, parsed);
  return summary(parsed);
}

TEST_CASE("nvcc's flags") {
  const auto [command, expected] = GENERATE(table<std::string, std::string>({
      {"-Iinc -I ../x -I=y --include-path=p,q", "I /b/inc | I /x | I /b/y | I /b/p | I /b/q"},
      {"-isystem /s -isystem=/t -isystem/u", "system /s | system /t | system /u"},
      {"-include pre.h", "include pre.h"},
      {R"(-DA -D B=2 -DC= -DS=\"x\ y\" -UD)", R"(A=1 | B=2 | C= | S="x y" | no D)"},
      {R"(-DA=1,B -DL=1\\,2 -DM=3,4 '-DF(a,b)=a')", "A=1 | B=1 | L=1,2 | M=3,4 | F(a,b)=a"},
      {"-std=c++14", "c++14"},
      {"--std c++20", "c++20"},
      {"-maxrregcount 40", "registers 40"},
      {"-Xptxas -v,-maxrregcount=64 -Xptxas=-O1 --ptxas-options=-dlcm=cg",
       "registers 64 | ptxas --opt-level=1 | ptxas --def-load-cache=cg"},
      {"--use_fast_math -fmad=true --fmad false", "fast | --fmad=false"},
      {"-ffast-math -Xcompiler -ffast-math", ""},
      {"-rdc=true", "rdc"},
      {"-dc", "rdc"},
      {"-Xcompiler=-fPIC,-fopenmp,-DH=1 -Xcompiler '\"-Wall -Ih\"'", "I /b/h | H=1 | omp"},
      {R"(--compiler-options ''"'"'-fPIC'"'"'' --generate-dependencies-with-compile --dependency-output a.d)", ""},
      {"-arch=sm_86", "sm_86"},
      {"-arch compute_80 -code=sm_86,sm_89", "sm_86 | sm_89 | sm_86 from sm_80 | sm_89 from sm_80"},
      {"-gencode code=sm_100,arch=compute_100f", "sm_100 | sm_100 from sm_100f"},
      {"-gencode arch=compute_80,code=[sm_86,compute_80]", "sm_86 | sm_80 | sm_86 from sm_80"},
      {"-gencode arch=compute_80,code=sm_90 -arch=sm_90", "sm_90"},
      {"-arch=compute_7 -code=sm_80", "sm_80 | dropped -arch=compute_7"},
      {"-arch=lto_80", "sm_80 | dropped -dlto"},
      {"-dc -dw", ""},
      {"-default-stream per-thread -default-stream legacy", ""},
      {"-m32 -m 32 -m64 -t4", "dropped -m32 | dropped -m 32"},
      {"-Xcompiler -isystem -DA -Xcompiler /s", "system /s | A=1"},
      {"-Xptxas -maxrregcount -Xptxas 64", "registers 64"},
      {"-Xptxas -maxrregcount=archmin", "ptxas --maxrregcount=archmin"},
      {"-Xcompiler -ftemplate-depth=9,-fno-signed-char", "dropped -fno-signed-char"},
      {"-Xcudafe --diag_suppress=177 -Xcudafe --unsigned_chars", "dropped -Xcudafe --unsigned_chars"},
      {"-jtd '$(x)'", "dropped -jtd $(x)"},
      {"-gencode arch=compute_80,code=sm_80 -gencode=arch=compute_90a,code=sm_90a", "sm_80 | sm_90a"},
      {"\"--generate-code=arch=compute_75,code=[compute_75,sm_75]\"", "sm_75"},
      {"-arch=native", "dropped -arch=native"},
      {"-forward-unknown-to-host-compiler -O3 -g -lineinfo -MD -MT a.o -MF a.d -x cu -c a.cu -o a.o -Wall", ""},
      {"-Werror -DA -Werror all-warnings --Werror=cross-execution-space-call", "A=1"},
      {"-G --no-such-flag", "dropped -G | dropped --no-such-flag"},
      {"-ccbin ./cc", "dropped -ccbin ./cc"},
      {"-Xcompiler -fplugin=p.so,-B.,-specs=s", "dropped -fplugin=p.so | dropped -B. | dropped -specs=s"},
      {"-Xcompiler -wrapper,prog -run", "dropped -wrapper prog | dropped -run"},
      {"-Xptxas '-dlcm=$(x)' -Xptxas -o,file", "dropped -Xptxas -dlcm=$(x)"},
  }));
  CAPTURE(command);
  CHECK(read(command) == expected);
}

/// A row of options.tsv, which has every option of nvcc and ptxas 13.0 but --options-file.
struct Option {
  std::string tool;
  std::string longName;
  std::string shortName;
  std::string value;
  std::string outcome;  // "ignored", "refused", or the summary of its effect
};

std::vector<Option> listedOptions() {
  const std::string text = readFile(GPUADVISE_SOURCE_DIR "/tests/toolchain/fixtures/options.tsv");
  std::vector<Option> options;
  for (const llvm::StringRef line : llvm::drop_begin(llvm::split(llvm::StringRef(text).trim(), '\n'))) {
    llvm::SmallVector<llvm::StringRef> cell;
    line.split(cell, '\t');
    REQUIRE(cell.size() == 5);
    options.push_back({cell[0].str(), cell[1].str(), cell[2].str(), cell[3].str(), cell[4].str()});
  }
  return options;
}

TEST_CASE("each option of nvcc and ptxas is applied, ignored or refused, in every spelling") {
  const Workspace work;
  const std::string file = work.file("options");
  for (const Option& option : listedOptions()) {
    const std::string prefix = option.tool == "ptxas" ? "-Xptxas " : "";
    for (const std::string& name : {option.longName, option.shortName}) {
      for (const char* separator : {" ", "="}) {
        const std::string written = option.value.empty() ? name : name + separator + option.value;
        std::string expected = option.outcome == "ignored" ? "" : option.outcome;
        if (option.outcome == "refused") expected = fmt::format("dropped {}{}", prefix, written);
        CAPTURE(option.tool, written);
        const std::string command = prefix.empty() ? written : fmt::format("{}'{}'", prefix, written);
        CHECK(read(command) == expected);
        CHECK_THAT(read(command + " -Ulast"), Contains("no last"));
        writeFile(file, written);
        CHECK(read(fmt::format("{}--options-file={}", prefix, file)) == expected);
        CHECK(read(fmt::format("{0}-optf {0}{1}", prefix, file)) == expected);
      }
    }
  }
}

TEST_CASE("an option of the installed toolkit is in that table, or else refused") {
  const Toolkit toolkit = findToolkit("");
  const std::string tool = GENERATE("nvcc", "ptxas");
  std::set<std::string> listed{"--options-file"};
  for (const Option& option : listedOptions()) {
    if (option.tool == tool) listed.insert(option.longName);
  }
  const std::string help = runProcess({.arguments = {tool == "nvcc" ? toolkit.nvcc : toolkit.ptxas, "--help"}}).output;
  REQUIRE_THAT(help, Contains("\n--maxrregcount"));
  for (const llvm::StringRef line : llvm::split(help, '\n')) {
    const std::string name = line.split(' ').first.str();
    if (!name.starts_with("--") || listed.contains(name)) continue;
    CHECK_THAT(read((tool == "nvcc" ? "" : "-Xptxas ") + name), Contains("dropped") && Contains(name));
  }
}

TEST_CASE("Clang's flags") {
  CHECK(read("-O0 -O3 -fno-unroll-loops -fPIC", FlagSource::ClangProject) == "dropped -O0 | dropped -fno-unroll-loops");
  CHECK(read("--cuda-gpu-arch=sm_80 --offload-arch=sm_90 -std=gnu++20 -ffast-math -fgpu-rdc -DA=x,y -Xclang -load",
             FlagSource::ClangProject) == "A=x,y | c++20 | fast | rdc | sm_80 | sm_90 | dropped -Xclang -load");
}

TEST_CASE("a host compiler is taken from the command line itself, and not from its options files") {
  const Workspace work;
  work.write("o.rsp", "-ccbin other");
  CHECK(read("@o.rsp -ccbin=g++", FlagSource::CommandLine, work.path()) == "host g++ | dropped -ccbin other");
}

TEST_CASE("bad flags name their cause") {
  const Workspace work;
  work.write("loop.rsp", "--options-file loop.rsp");
  const auto [command, expected] = GENERATE(table<std::string, std::string>({
      {"-I", "'-I' needs a value"},
      {"-Xptxas -dlcm", "'-Xptxas -dlcm' needs a value"},
      {"-maxrregcount=many", "takes a number, not 'many'"},
      {"-rdc=maybe", "takes true or false"},
      {"-D9", "is not NAME or NAME=VALUE"},
      {"--options-file gone.rsp", "gone.rsp' does not exist"},
      {"@loop.rsp", "includes itself"},
  }));
  CHECK_THROWS_WITH(read(command, FlagSource::NvccProject, work.path()), Contains(expected));
}

TEST_CASE("folders of installed packages and of other toolkits become system folders") {
  const Workspace work;
  const std::string ours = parentOf(work.write("ours/cuda_runtime_api.h", ""));
  const std::string other = parentOf(work.write("other/cuda_runtime_api.h", ""));
  CompileFlags flags{.includeDirs = {other, "/env/site-packages/torch/include", ours, "/src"},
                     .systemIncludeDirs = {"/s"}};
  demoteLibraryFolders(flags, {.includeDirs = {ours}}, "/src/a.cu");
  CHECK(flags.includeDirs == std::vector<std::string>{"/src"});
  CHECK(flags.systemIncludeDirs == std::vector<std::string>{"/env/site-packages/torch/include", "/s", ours, other});
}

TEST_CASE("a compile database as generators and editors write it") {
  const Workspace work;
  work.write("build/dir/includes.rsp", "-I\"/with space\"\r\n-isystem=/s\r\n");
  work.write("build/compile_commands.json",
             "\xEF\xBB\xBF[\r\n"
             R"({"directory": ".", "file": "../src/a.cu", "arguments": ["gcc", "-D__CUDA_ARCH__=520", "-E"]},)"
             "\r\n\t"
             R"({"directory": ".", "file": "../src/a.cu",
                 "command": "ccache /opt/nvcc --options-file dir/includes.rsp -DS=\\\"caf)"
             "\xE9"
             R"(\\\" -c a.cu"},
                {"directory":"/b","file":"lib\/b.cpp","arguments":["/bin/clang++-22","-x","cuda","-ffast-math"]},
                {"directory": "/b", "file": "host.cpp", "command": "g++ -c host.cpp"}])");
  CHECK(findCompileDatabase(work.file("src/deep")) == work.file("build/compile_commands.json"));

  const CompileDatabase database(work.file("build"));
  const auto flagsOf = [](const CompileCommand* command) {
    REQUIRE(command != nullptr);
    ParsedFlags parsed;
    parseFlags(command->arguments, command->directory, command->source, parsed);
    return summary(parsed);
  };
  CHECK(database.commands().size() == 2);
  CHECK(flagsOf(database.find(work.file("src/a.cu"))) == "I /with space | system /s | S=\"caf\xE9\"");
  CHECK(flagsOf(database.find("/b/lib/b.cpp")) == "fast");
  CHECK(database.find(work.file("src/new.cu")) == nullptr);
  CHECK(database.nearest(work.file("src/new.cu"))->file == work.file("src/a.cu"));
}

TEST_CASE("a damaged compile database is an error") {
  const Workspace work;
  const std::string text = GENERATE("", "{}", R"([{"file": "a.cu"}])", R"([{"file": "a.cu", "directory": "/)",
                                    R"([{"file": "a.cu", "directory": "/", "command": "nvcc a.cu"},)", "[1]",
                                    R"([{"file": "a.cu", "directory": "/", "arguments": "nvcc"}])");
  CAPTURE(text);
  const std::string path = work.write("compile_commands.json", text);
  CHECK_THROWS_WITH(CompileDatabase(path), Contains(path));
}

}  // namespace
}  // namespace gpuadvise::testing
