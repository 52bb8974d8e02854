#include "analyzer/toolchain/flag_table.h"

#include <llvm/ADT/StringExtras.h>

#include <span>

namespace gpuadvise {
namespace {

enum class Form {
  Bare,    // -c
  Value,   // -std c++17, -std=c++17
  Joined,  // those two, and -Iinclude
  Prefix,  // -Wall: whatever starts so
};

struct Row {
  std::string_view spellings;  // separated by spaces
  Form form;
  FlagMeaning meaning;
};

using enum FlagMeaning;
using enum Form;

// In each table a whole name wins over a prefix. Among prefixes, the first row wins. What no row has is unsupported.

/// nvcc's options, with those of Clang and the host compiler, which nvcc may be told to forward.
constexpr Row kCompilerFlags[] = {
    {"-I --include-path -iquote", Joined, IncludeDir},
    {"-isystem --system-include -idirafter", Joined, SystemIncludeDir},
    {"-include --pre-include", Value, ForcedInclude},
    {"-D --define-macro", Joined, Define},
    {"-U --undefine-macro", Joined, Undefine},
    {"-std --std", Value, Standard},
    {"-ftemplate-depth --ftemplate-depth", Value, TemplateDepth},
    {"--default-stream -default-stream -fgpu-default-stream", Value, DefaultStream},
    {"--machine -m", Value, Machine},
    {"-maxrregcount --maxrregcount", Value, MaxRegisters},
    {"--use_fast_math -use_fast_math", Bare, FastMath},
    {"-dc --device-c -fgpu-rdc -fcuda-rdc", Bare, Relocatable},
    {"-dw --device-w -fno-gpu-rdc -fno-cuda-rdc", Bare, WholeProgram},
    {"-rdc --relocatable-device-code", Value, RelocatableIf},
    {"-fopenmp", Prefix, OpenMp},
    {"--fmad -fmad", Value, SwitchIf},
    {"--ftz -ftz", Value, SwitchIf},
    {"--prec-div -prec-div", Value, SwitchIf},
    {"--prec-sqrt -prec-sqrt", Value, SwitchIf},
    {"--device-stack-protector -device-stack-protector", Value, SwitchIf},
    {"--restrict -restrict", Bare, Switch},
    {"--extra-device-vectorization -extra-device-vectorization", Bare, Switch},
    {"--extensible-whole-program -ewp", Bare, Switch},
    {"--keep-device-functions -keep-device-functions", Bare, Switch},
    {"--Ofast-compile -Ofc", Value, Switch},
    {"--jump-table-density -jtd", Value, Switch},
    {"-arch --gpu-architecture", Value, Arch},
    {"-code --gpu-code --cuda-gpu-arch --offload-arch", Value, Code},
    {"-gencode --generate-code", Value, GenerateCode},
    {"-Xcompiler --compiler-options", Value, HostOptions},
    {"-Xptxas --ptxas-options -Xcuda-ptxas", Value, PtxasOptions},
    {"-Xcudafe --cudafe-options", Value, FrontEndOptions},
    {"-Xnvlink --nvlink-options", Value, DeviceLinkerOptions},
    {"-optf --options-file", Value, OptionsFile},
    {"-ccbin --compiler-bindir", Value, HostCompiler},

    // Listed so that their values are dropped with them, and so that no prefix below takes them for harmless.
    {"-Xclang -mllvm -Xcicc -Xpreprocessor -wrapper -specs -include-pch -imacros -isysroot --sysroot "
     "-ldir --libdevice-directory -target-dir --target-directory -qpp-config --qpp-config -run-args --run-args "
     "-e --entries -sanitize --sanitize -split-compile --split-compile -split-compile-extended "
     "--split-compile-extended",
     Value, Unsupported},
    {"-lto -ltoir -gen-opt-lto", Bare, Unsupported},
    {"-fplugin -fpass-plugin -Wp, -B -fshort- -fpack-struct -funsigned- -fsigned-char -fno-signed-char "
     "-fno-unsigned-char -fcuda- -fgpu- -fdevice- -fmodule -ffp- -m32 -mlong-double",
     Prefix, Unsupported},

    // Outputs and dependency files
    {"-o --output-file -odir --output-directory -MF --dependency-output -MT --dependency-target-name -MQ -x --x "
     "-keep-dir --keep-dir -time --time -fdevice-time-trace --fdevice-time-trace -compress-mode --compress-mode "
     "-Xfatbin -frandom-seed --frandom-seed -idp --input-drive-prefix -ddp --dependency-drive-prefix -dp "
     "--drive-prefix",
     Value, Irrelevant},
    {"-c --compile -cuda --cuda -cubin --cubin -fatbin --fatbin -ptx --ptx -E --preprocess -M --generate-dependencies "
     "-MM --generate-nonsystem-dependencies -MD --generate-dependencies-with-compile "
     "-MMD --generate-nonsystem-dependencies-with-compile -MP --generate-dependency-targets -keep --keep "
     "-save-temps --save-temps -objtemp --objdir-as-tempdir -clean --clean-targets -no-compress --no-compress "
     "-lineinfo --generate-line-info -src-in-ptx --source-in-ptx -fdevice-syntax-only --fdevice-syntax-only",
     Bare, Irrelevant},
    // Linking
    {"--library --library-path -Xlinker --linker-options -Xarchive --archive-options -arbin --archiver-binary "
     "-cudart --cudart -cudadevrt --cudadevrt -hls --host-linker-script "
     "-static-global-template-stub --static-global-template-stub "
     "-device-entity-has-hidden-visibility --device-entity-has-hidden-visibility",
     Value, Irrelevant},
    {"-link --link -lib --lib -dlink --device-link -nodlink --no-device-link -shared --shared -r --relocatable-link "
     "-reloc-ptx --relocatable-ptx -aug-hls --augment-host-linker-script -rdynamic -pthread",
     Bare, Irrelevant},
    // Messages
    {"-Werror --Werror -diag-suppress --diag-suppress -diag-warn --diag-warn -diag-error --diag-error "
     "-brief-diag --brief-diagnostics -opt-info --optimization-info "
     "-ftemplate-backtrace-limit --ftemplate-backtrace-limit",
     Value, Irrelevant},
    {"-w --disable-warnings -v --verbose -res-usage --resource-usage -err-no --display-error-number "
     "-no-err-no --no-display-error-number -pedantic -pedantic-errors -dryrun --dryrun -h --help -V --version "
     "-code-ls --list-gpu-code -arch-ls --list-gpu-arch",
     Bare, Irrelevant},
    // The driver and the host's code. Device code is optimised in any case, which is all that -dopt asks for.
    {"-t --threads --cuda-path --optimize -dopt --dopt", Value, Irrelevant},
    {"--debug -pg --profile -noeh --no-exceptions --m64 --no-align-double -pipe -jobserver --jobserver "
     "-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler "
     "-forward-unknown-to-host-linker --forward-unknown-to-host-linker -forward-unknown-opts --forward-unknown-opts "
     "-forward-slash-prefix-opts --forward-slash-prefix-opts -allow-unsupported-compiler --allow-unsupported-compiler "
     "-use-local-env --use-local-env -force-cl-env-setup --force-cl-env-setup",
     Bare, Irrelevant},
    // These only decide which code is accepted, and the most is.
    {"--expt-relaxed-constexpr -expt-relaxed-constexpr --expt-extended-lambda -expt-extended-lambda "
     "--extended-lambda -extended-lambda -nohdinitlist --no-host-device-initializer-list "
     "-nohdmoveforward --no-host-device-move-forward",
     Bare, Irrelevant},
    {"-W --W -O -g -f -m -L -l -t0 -t1 -t2 -t3 -t4 -t5 -t6 -t7 -t8 -t9", Prefix, Irrelevant},
};

/// What nvcc would hand to the host compiler alone, and Clang applies to device code too.
constexpr Row kClangFlags[] = {
    {"-ffast-math", Bare, FastMath},
    {"-O0 -O1 -Og -Os -Oz -Ofast", Bare, Unsupported},
    {"-fno-unroll -fno-inline -fno-vectorize -fno-slp-vectorize -fwrapv -fno-strict- -fapprox-func -freciprocal-math "
     "-fassociative-math -ffinite-math -funsafe-math -fdenormal-",
     Prefix, Unsupported},
};

constexpr Row kPtxasFlags[] = {
    {"--maxrregcount -maxrregcount", Value, MaxRegisters},
    {"--compile-only -c", Bare, Switch},
    {"--opt-level -O", Joined, Switch},
    {"--Ofast-compile -Ofc", Value, Switch},
    {"--def-load-cache -dlcm", Value, Switch},
    {"--def-store-cache -dscm", Value, Switch},
    {"--force-load-cache -flcm", Value, Switch},
    {"--force-store-cache -fscm", Value, Switch},
    {"--register-usage-level -regUsageLevel", Value, Switch},
    {"--allow-expensive-optimizations -allow-expensive-optimizations", Value, Switch},
    {"--maxntid -maxntid", Value, Switch},
    {"--minnctapersm -minnctapersm", Value, Switch},
    {"--device-function-maxrregcount -func-maxrregcount", Value, Switch},
    {"--device-stack-protector -device-stack-protector", Value, Switch},
    {"--position-independent-code -pic", Value, Switch},
    {"--fmad -fmad", Value, Switch},
    {"--override-directive-values -override-directive-values", Bare, Switch},
    {"--extensible-whole-program -ewp", Bare, Switch},
    {"--disable-optimizer-constants -disable-optimizer-consts", Bare, Switch},
    {"--dont-merge-basicblocks -no-bb-merge", Bare, Switch},
    {"--return-at-end -ret-end", Bare, Switch},
    {"--optimize-float-atomics -opt-fp-atomics", Bare, Switch},
    {"--make-errors-visible-at-exit -make-errors-visible-at-exit", Bare, Switch},
    {"--sp-bounds-check -sp-bounds-check", Bare, Switch},
    {"--machine -m", Joined, Machine},
    {"--options-file -optf", Value, OptionsFile},
    {"--gpu-name -arch --entry -e --input-as-string -ias --sanitize -sanitize --split-compile -split-compile", Value,
     Unsupported},
    {"--output-file -o", Value, Irrelevant},
    {"-v --verbose -w --disable-warnings -Werror --warning-as-error -lineinfo --generate-line-info -h --help "
     "-V --version -version-ls --list-version -annotate --compiler-annotations -preserve-relocs --preserve-relocs",
     Bare, Irrelevant},
    {"-warn- --warn- -suppress- --suppress-", Prefix, Irrelevant},
};

/// Of cudafe++ and nvlink, only the options about messages are harmless.
constexpr Row kMessageFlags[] = {
    {"--diag_suppress --diag_remark --diag_warning --diag_error --diag_default", Value, Irrelevant},
    {"-v --verbose -w --disable-warnings -Werror --warning-as-error --display_error_number --no_display_error_number "
     "--promote_warnings",
     Bare, Irrelevant},
    {"-suppress- --suppress-", Prefix, Irrelevant},
};

std::optional<FlagMatch> match(std::span<const Row> table, llvm::StringRef argument) {
  const auto [name, value] = argument.split('=');
  for (const bool byPrefix : {false, true}) {
    for (const Row& row : table) {
      FlagMatch found{row.meaning, llvm::StringRef(row.spellings).split(' ').first,
                      row.form == Value || row.form == Joined};
      for (const llvm::StringRef spelling : llvm::split(row.spellings, ' ')) {
        if (byPrefix && (row.form == Joined || row.form == Prefix) && argument.starts_with(spelling)) {
          found.value = argument.drop_front(spelling.size());
          return found;
        }
        if (!byPrefix && spelling == (found.takesValue ? name : argument)) {
          if (spelling != argument) found.value = value;
          return found;
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace

FlagMatch matchFlag(std::string_view argument, Tool tool) {
  if (argument.starts_with('@')) return {OptionsFile, "@", true, argument.substr(1)};
  if (argument == "-Werror") return {Irrelevant, argument};  // nvcc's takes a word, which is then passed over
  if (const auto found = tool == Tool::Clang ? match(kClangFlags, argument) : std::nullopt) return *found;
  using Table = std::span<const Row>;
  const bool messagesOnly = tool == Tool::FrontEnd || tool == Tool::DeviceLinker;
  const Table table = tool == Tool::Ptxas ? Table(kPtxasFlags) : messagesOnly ? Table(kMessageFlags) : kCompilerFlags;
  return match(table, argument).value_or(FlagMatch());
}

}  // namespace gpuadvise
