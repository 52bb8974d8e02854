#pragma once

#include <llvm/ADT/SetVector.h>

#include <map>
#include <set>

#include "analyzer/source/syntax.h"

namespace gpuadvise::source {

/// The user's functions, and who names whom.
class CallGraph {
 public:
  CallGraph(const Unit& unit, const std::vector<clang::Decl*>& topLevel);

  llvm::ArrayRef<const clang::FunctionDecl*> functions() const { return functions_.getArrayRef(); }
  const std::vector<const clang::FunctionDecl*>& kernels() const { return kernels_; }
  const std::vector<const clang::FunctionTemplateDecl*>& kernelTemplates() const { return kernelTemplates_; }
  const std::vector<const clang::VarDecl*>& deviceVariables() const { return deviceVariables_; }

  /// Host functions that lead to a launch or prepare one, callers before those they call.
  std::vector<const clang::FunctionDecl*> launchers() const;
  bool leadsToLaunch(const clang::FunctionDecl& function) const { return launchers_.contains(&function); }
  bool leadsToLaunch(const clang::Stmt* code) const;

  /// Adds the functions that `code` may call, at any depth.
  void addReachable(const clang::Stmt* code, std::set<const clang::FunctionDecl*>& out) const;

  bool isCalled(const clang::FunctionDecl& function) const { return callers_.contains(&function); }
  bool hasMain() const { return hasMain_; }

  /// The functions that assign a global variable, or let its address out.
  const std::set<const clang::FunctionDecl*>& writersOf(const clang::VarDecl& variable) const;
  const std::map<const clang::VarDecl*, std::set<const clang::FunctionDecl*>>& writers() const { return writers_; }

 private:
  void add(const clang::FunctionDecl& function);
  void scan(const clang::FunctionDecl& function, const clang::Stmt* code);

  const Unit& unit_;
  llvm::SetVector<const clang::FunctionDecl*> functions_;
  std::vector<const clang::FunctionDecl*> kernels_;
  std::vector<const clang::FunctionTemplateDecl*> kernelTemplates_;
  std::vector<const clang::VarDecl*> deviceVariables_;
  std::map<const clang::FunctionDecl*, std::vector<const clang::FunctionDecl*>> callers_;
  std::map<const clang::FunctionDecl*, std::vector<const clang::FunctionDecl*>> callees_;
  std::set<const clang::FunctionDecl*> launchers_;
  std::map<const clang::VarDecl*, std::set<const clang::FunctionDecl*>> writers_;
  mutable std::map<const clang::Stmt*, bool> launchingCode_;
  bool hasMain_ = false;
};

/// The definition of the function that a node calls or names; null where there is none.
const clang::FunctionDecl* functionNamedBy(const clang::Stmt& node);

/// The variable that holds an lvalue, seen through members and array subscripts but not through pointers.
const clang::VarDecl* holderOf(const clang::Expr* lvalue);

}  // namespace gpuadvise::source
