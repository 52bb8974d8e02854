#include "analyzer/source/ptx_backend.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/NVPTXAddrSpace.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include "support/files.h"

namespace gpuadvise::source {
namespace {

/// nvcc takes `extern __shared__` with a size for a definition. Only what has no size is the launch's memory.
void defineSizedShared(llvm::Module& module) {
  for (llvm::GlobalVariable& variable : module.globals()) {
    llvm::Type* type = variable.getValueType();
    if (variable.isDeclaration() && variable.getAddressSpace() == llvm::NVPTXAS::ADDRESS_SPACE_SHARED &&
        type->isSized() && !type->isEmptyTy())
      variable.setInitializer(llvm::UndefValue::get(type));
  }
}

}  // namespace

void startBackEnd() {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
}

std::string emitPtx(llvm::Module& module, const UserFiles& files, const std::vector<Renumbering>& renumberings,
                    bool fusesMultiplies) {
  defineSizedShared(module);
  llvm::DenseMap<const llvm::DIFile*, bool> userFiles;
  const auto isUser = [&](const llvm::DILocation& place) {
    const auto [entry, isNew] = userFiles.try_emplace(place.getFile());
    if (isNew) {
      const std::string path = absolutePath(place.getFilename().str(), "/" + place.getDirectory().str());
      entry->second = files.contains(path) ||
                      llvm::any_of(renumberings, [&](const Renumbering& lines) { return lines.claims(path); });
    }
    return entry->second && place.getLine() > 0;
  };
  std::string processor = "sm_35";
  std::string features;
  for (llvm::Function& function : module) {
    if (function.getCallingConv() == llvm::CallingConv::PTX_Kernel && !function.isDeclaration()) {
      processor = function.getFnAttribute("target-cpu").getValueAsString();
      features = function.getFnAttribute("target-features").getValueAsString();
    }
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      const llvm::DILocation* place = instruction.getDebugLoc().get();
      while (place != nullptr && !isUser(*place)) place = place->getInlinedAt();
      if (place != nullptr) instruction.setDebugLoc(place);
    }
  }

  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(module.getTargetTriple(), error);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = fusesMultiplies ? llvm::FPOpFusion::Fast : llvm::FPOpFusion::Strict;
  const std::unique_ptr<llvm::TargetMachine> machine(target->createTargetMachine(
      module.getTargetTriple(), processor, features, options, {}, {}, llvm::CodeGenOptLevel::Aggressive));
  llvm::SmallString<0> ptx;
  llvm::raw_svector_ostream stream(ptx);
  llvm::legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::AssemblyFile);
  passes.run(module);
  return ptx.str().str();
}

}  // namespace gpuadvise::source
