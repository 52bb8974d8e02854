#include "analyzer/source/front_end.h"

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/IR/Module.h>

#include "analyzer/source/device/kernels.h"
#include "analyzer/source/dialect/compiler.h"
#include "analyzer/source/dialect/line_directives.h"
#include "analyzer/source/dialect/nvcc_switches.h"
#include "analyzer/source/dialect/precompiled.h"
#include "analyzer/source/host/interpreter.h"
#include "analyzer/source/instantiations.h"
#include "analyzer/source/ptx_backend.h"
#include "analyzer/toolchain/flags.h"
#include "analyzer/toolchain/overlay.h"

namespace gpuadvise {
namespace source {
namespace {

using namespace clang;

constexpr int kMostParses = 3;

/// What one parse gave.
struct Parse {
  SourceFacts facts;
  std::vector<SourceRange> deviceOnly;  // conditional sections that test __CUDA_ARCH__
  bool hostCodeDiffers = false;
  bool dependsOnTarget = false;
};

class ArchitectureTests : public PPCallbacks {
 public:
  ArchitectureTests(const SourceManager& sources, Parse& parse) : sources_(sources), parse_(parse) {}

  void LexedFileChanged(FileID file, LexedFileChangeReason reason, SrcMgr::CharacteristicKind kind, FileID /*previous*/,
                        SourceLocation /*place*/) override {
    if (reason != LexedFileChangeReason::EnterFile || kind != SrcMgr::C_User || !sources_.getFileEntryRefForID(file))
      return;
    parse_.dependsOnTarget |= sources_.getBufferData(file).contains("__CUDA_ARCH");
  }

  void Endif(SourceLocation end, SourceLocation start) override {
    if (sources_.isInSystemHeader(start)) return;
    const llvm::StringRef line =
        llvm::StringRef(sources_.getCharacterData(start)).take_until([](char c) { return c == '\n'; });
    if (line.contains("__CUDA_ARCH__")) parse_.deviceOnly.emplace_back(start, end);
  }

 private:
  const SourceManager& sources_;
  Parse& parse_;
};

class FactCollector : public ASTConsumer {
 public:
  FactCollector(const SourceRequest& request, Parse& parse) : request_(request), parse_(parse) {}

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    llvm::append_range(topLevel_, group);
    return true;
  }

  void HandleTranslationUnit(ASTContext& context) override {
    const Unit unit(context);
    const CallGraph graph(unit, topLevel_);
    describeKernels(unit, graph, parse_.facts);
    llvm::copy_if(request_.job.instantiations, std::back_inserter(parse_.facts.instantiable),
                  [&](const std::string& name) { return hasTemplateOf(unit, graph, name); });
    parse_.facts.renumberings = findRenumberings(unit);
    HostInterpreter host(unit, graph, request_.card, *findArchitecture(request_.arch), parse_.facts);
    host.run();
    const SourceManager& sources = context.getSourceManager();
    parse_.dependsOnTarget |= host.askedAboutCard();
    for (const SourceRange used : host.codeUsed()) {
      const SourceRange place = sources.getExpansionRange(used).getAsRange();
      parse_.hostCodeDiffers |= llvm::any_of(parse_.deviceOnly, [&](SourceRange section) {
        return sources.getFileID(section.getBegin()) == sources.getFileID(place.getBegin()) &&
               section.getBegin() < place.getEnd() && place.getBegin() < section.getEnd();
      });
    }
  }

 private:
  const SourceRequest& request_;
  Parse& parse_;
  std::vector<Decl*> topLevel_;
};

std::unique_ptr<ASTConsumer> makeCollector(CompilerInstance& instance, const SourceRequest& request, Parse& parse) {
  instance.getPreprocessor().addPPCallbacks(std::make_unique<ArchitectureTests>(instance.getSourceManager(), parse));
  return std::make_unique<FactCollector>(request, parse);
}

class ReadAction : public ASTFrontendAction {
 public:
  ReadAction(const SourceRequest& request, Parse& parse) : request_(request), parse_(parse) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& instance, llvm::StringRef /*file*/) override {
    return makeCollector(instance, request_, parse_);
  }

 private:
  const SourceRequest& request_;
  Parse& parse_;
};

class ReadAndCompileAction : public EmitLLVMOnlyAction {
 public:
  ReadAndCompileAction(const SourceRequest& request, Parse& parse) : request_(request), parse_(parse) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& instance, llvm::StringRef file) override {
    std::vector<std::unique_ptr<ASTConsumer>> consumers;
    consumers.push_back(makeCollector(instance, request_, parse_));
    consumers.push_back(EmitLLVMOnlyAction::CreateASTConsumer(instance, file));
    return consumers.back() ? std::make_unique<MultiplexConsumer>(std::move(consumers)) : nullptr;
  }

 private:
  const SourceRequest& request_;
  Parse& parse_;
};

Parse parseSide(const SourceRequest& request, bool hostSide, SourceResult& result) {
  Compilation compilation{request.job.path, hostSide};
  if (!request.epilogue.empty())
    compilation.texts[request.job.path] = sourceText(request.job, request.job.path) + "\n" + request.epilogue;
  usePrecompiledHeader(request, compilation, result.dependencies);
  for (int attempt = 1;; ++attempt) {
    Parse parse;
    CompilationResult outcome;
    if (request.wantsPtx && !hostSide) {
      startBackEnd();
      ReadAndCompileAction action(request, parse);
      outcome = compile(request, compilation, action);
      if (const std::unique_ptr<llvm::Module> module = outcome.error.empty() ? action.takeModule() : nullptr) {
        result.ptx = emitPtx(*module, UserFiles(request.toolkit, request.job), parse.facts.renumberings,
                             fusesMultiplies(request.job.flags));
      }
    } else {
      ReadAction action(request, parse);
      outcome = compile(request, compilation, action);
    }
    result.dependencies.add(outcome.dependencies);
    if (outcome.repaired && attempt < kMostParses) continue;
    result.error = outcome.error;
    return parse;
  }
}

}  // namespace
}  // namespace source

SourceResult readSource(const SourceRequest& request) {
  SourceResult result;
  source::Parse device = source::parseSide(request, false, result);
  result.facts = std::move(device.facts);
  result.dependsOnTarget = device.dependsOnTarget;
  if (device.hostCodeDiffers && result.error.empty()) {
    source::Parse host = source::parseSide(request, true, result);
    host.facts.kernels = std::move(result.facts.kernels);
    host.facts.skippedTemplates = std::move(result.facts.skippedTemplates);
    result.facts = std::move(host.facts);
  } else if (request.job.readsHostSide && result.error.empty()) {
    source::parseSide(request, true, result);
  }
  result.dependencies.read.insert(request.job.path);
  result.target = source::clangTarget(ptxTarget(request.job.flags, request.arch));
  return result;
}

}  // namespace gpuadvise
