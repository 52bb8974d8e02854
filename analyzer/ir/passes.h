#pragma once

#include "analyzer/ir/flow_graph.h"
#include "analyzer/ir/meanings/lowering.h"
#include "analyzer/ir/program.h"

// The steps of buildProgram, in order.
namespace gpuadvise::ir {

/// Lowers the kernel and what it calls. Call parameters become registers; targets are instruction indices.
Code inlineCalls(const Module& module, const Function& kernel);

/// Moves the graph's instructions into the program, with a register of its own for each result.
void buildSsa(FlowGraph& graph, std::span<const std::uint8_t> registerBits, Program& program);

/// Fills what a Block says of the ways out of it.
void classifyBranches(Program& program);

void findLiveOut(Program& program);
void findDependence(Program& program);

/// Marks the registers that steer or are followed, and fills Block::evaluated.
void findSteering(Program& program);

void findInductions(Program& program);
void findPipelines(Program& program);

/// Registers that are never live together share a slot, so that all warps of a block fit the processor's cache.
void assignSlots(Program& program);

void findInputs(Program& program);

/// Fills Loop::copies and Loop::vanishes.
void findUnrolling(Program& program);

void mergeSharedAccesses(Program& program);

/// Takes the cost from an instruction that repeats one before it in its basic block.
void dropRepeatedWork(Program& program);

/// Fills Access::countsLanes.
void findCountingAtomics(Program& program);

}  // namespace gpuadvise::ir
