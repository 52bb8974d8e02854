#pragma once

#include <string>

#include "analyzer/ir/program.h"

namespace gpuadvise::testing {

/// A kernel with the parameters `data` and `n`, the shared array `tile`, and registers of each width.
struct PtxKernel {
  explicit PtxKernel(const std::string& body, const std::string& functions = "")
      : module(ir::parseModule(functions + R"(
          .entry k(.param .u64 data, .param .u32 n) {
            .shared .align 16 .b8 tile[4096];
            .reg .pred %p<9>; .reg .b32 %r<999>; .reg .b32 %t<99>; .reg .b64 %rd<9>; .reg .f32 %f<9>;
          )" + body + " ret; }")),
        program(ir::buildProgram(module, module.functions.back())) {}
  PtxKernel(const PtxKernel&) = delete;

  ir::Module module;
  ir::Program program;
};

}  // namespace gpuadvise::testing
