#pragma once

#include <optional>
#include <string_view>

namespace gpuadvise {

/// What an option of nvcc, Clang or the host compiler means to the analysis.
enum class FlagMeaning {
  Irrelevant,   // cannot change device code: outputs, warnings, linking, the host's optimiser
  Unsupported,  // dropped, and reported
  IncludeDir,
  SystemIncludeDir,
  ForcedInclude,
  Define,
  Undefine,
  Standard,
  TemplateDepth,
  DefaultStream,
  Machine,
  MaxRegisters,
  FastMath,
  Relocatable,
  WholeProgram,
  RelocatableIf,  // takes true or false
  OpenMp,
  Switch,    // passed on to nvcc or ptxas
  SwitchIf,  // likewise, and takes true or false
  Arch,
  Code,
  GenerateCode,
  HostOptions,
  PtxasOptions,
  FrontEndOptions,
  DeviceLinkerOptions,
  OptionsFile,
  HostCompiler,
};

struct FlagMatch {
  FlagMeaning meaning = FlagMeaning::Unsupported;
  std::string_view name;  // the option's first spelling in the table
  bool takesValue = false;
  std::optional<std::string_view> value;  // where the argument itself holds it
};

/// Whose option it is. nvcc passes some on to the programs that it runs.
enum class Tool { Nvcc, Clang, Host, Ptxas, FrontEnd, DeviceLinker };

FlagMatch matchFlag(std::string_view argument, Tool tool);

}  // namespace gpuadvise
