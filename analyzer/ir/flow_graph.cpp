#include "analyzer/ir/flow_graph.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Support/GenericDomTreeConstruction.h>
#include <llvm/Support/GenericIteratedDominanceFrontier.h>
#include <llvm/Support/GenericLoopInfoImpl.h>

#include <deque>
#include <map>

// NOLINTBEGIN(readability-identifier-naming): LLVM's graph templates choose these names.
namespace gpuadvise::ir::flow {

struct Graph;

struct Node {
  Graph* graph = nullptr;
  std::vector<Instruction> instructions;
  std::vector<Node*> successors;
  std::vector<Node*> predecessors;
  int place = -1;  // in execution order

  Graph* getParent() const { return graph; }
  void printAsOperand(llvm::raw_ostream& out, bool /*withType*/) const { out << place; }
};

struct Graph : std::deque<Node> {};

struct Cycle : llvm::LoopBase<Node, Cycle> {
  explicit Cycle(Node* header) : LoopBase(header) {}
  Cycle() = default;
  ~Cycle() = default;
};

template <std::vector<Node*> Node::* kEdges>
struct Edges {
  using NodeRef = Node*;
  using ChildIteratorType = std::vector<Node*>::iterator;
  static NodeRef getEntryNode(Node* node) { return node; }
  static ChildIteratorType child_begin(NodeRef node) { return (node->*kEdges).begin(); }
  static ChildIteratorType child_end(NodeRef node) { return (node->*kEdges).end(); }
};

}  // namespace gpuadvise::ir::flow

namespace flow = gpuadvise::ir::flow;

template <>
struct llvm::GraphTraits<flow::Node*> : flow::Edges<&flow::Node::successors> {};

template <>
struct llvm::GraphTraits<llvm::Inverse<flow::Node*>> : flow::Edges<&flow::Node::predecessors> {};

template <>
struct llvm::GraphTraits<flow::Graph*> : GraphTraits<flow::Node*> {
  using nodes_iterator = pointer_iterator<flow::Graph::iterator>;
  static NodeRef getEntryNode(flow::Graph* graph) { return &graph->front(); }
  static nodes_iterator nodes_begin(flow::Graph* graph) { return nodes_iterator(graph->begin()); }
  static nodes_iterator nodes_end(flow::Graph* graph) { return nodes_iterator(graph->end()); }
};

template <>
struct llvm::GraphTraits<const llvm::DomTreeNodeBase<flow::Node>*> {
  using NodeRef = const DomTreeNodeBase<flow::Node>*;
  using ChildIteratorType = DomTreeNodeBase<flow::Node>::const_iterator;
  static NodeRef getEntryNode(NodeRef node) { return node; }
  static ChildIteratorType child_begin(NodeRef node) { return node->begin(); }
  static ChildIteratorType child_end(NodeRef node) { return node->end(); }
};
// NOLINTEND(readability-identifier-naming)

namespace gpuadvise::ir {

using flow::Cycle;
using flow::Node;

struct FlowGraph::Analyses {
  flow::Graph graph;
  llvm::DomTreeBase<Node> dominators;
  std::vector<Node*> order;
  std::vector<int> loopOf;  // in that order
  std::vector<Loop> loops;

  void split(std::vector<Instruction>& instructions) {
    std::vector<Node*> startingAt(instructions.size());
    std::vector<bool> leads(instructions.size() + 1);
    leads[0] = true;
    for (std::size_t at = 0; at < instructions.size(); ++at) {
      if (instructions[at].endsBlock()) leads[at + 1] = true;
      for (const int target : instructions[at].targets) leads[target] = true;
    }
    for (int at = 0; at < std::ssize(instructions); ++at) {
      if (leads[at]) startingAt[at] = &graph.emplace_back(Node{&graph});
      std::vector<Instruction>& own = graph.back().instructions;
      own.push_back(std::move(instructions[at]));
      if (leads[at + 1] && !own.back().endsBlock())
        own.push_back({.op = Op::Jump, .targets = {at + 1}, .position = own.back().position});
    }
    for (Node& node : graph) {
      for (const int target : std::exchange(node.instructions.back().targets, {})) {
        node.successors.push_back(startingAt[target]);
        startingAt[target]->predecessors.push_back(&node);
      }
    }
  }

  /// Reverse postorder, but with the blocks of each loop together.
  void arrange() {
    llvm::LoopInfoBase<Node, Cycle> cycles;
    cycles.analyze(dominators);
    std::map<const Cycle*, std::vector<Node*>> members;  // an inner loop's header stands for it
    for (Node* node : llvm::ReversePostOrderTraversal<flow::Graph*>(&graph)) {
      const Cycle* cycle = cycles.getLoopFor(node);
      members[cycle].push_back(node);
      if (cycles.isLoopHeader(node)) members[cycle->getParentLoop()].push_back(node);
    }
    const auto emit = [&](const auto& self, const Cycle* cycle, int loop) -> void {
      for (Node* node : members[cycle]) {
        if (cycles.getLoopFor(node) == cycle) {
          node->place = static_cast<int>(order.size());
          order.push_back(node);
          loopOf.push_back(loop);
          continue;
        }
        const int inner = static_cast<int>(loops.size());
        if (loop >= 0) loops[loop].innermost = false;
        loops.push_back({.header = static_cast<int>(order.size()), .parent = loop});
        self(self, cycles.getLoopFor(node), inner);
        loops[inner].last = static_cast<int>(order.size()) - 1;
      }
    };
    emit(emit, nullptr, -1);
  }
};

FlowGraph::FlowGraph(std::vector<Instruction> instructions) : analyses_(std::make_unique<Analyses>()) {
  analyses_->split(instructions);
  analyses_->dominators.recalculate(analyses_->graph);
  analyses_->arrange();
}

FlowGraph::~FlowGraph() = default;

void FlowGraph::describe(Program& program) const {
  program.loops = analyses_->loops;
  program.blocks.resize(analyses_->order.size());
  for (const Node* node : analyses_->order) {
    Block& block = program.blocks[node->place];
    block.loop = analyses_->loopOf[node->place];
    if (node->place > 0) block.dominator = analyses_->dominators.getNode(node)->getIDom()->getBlock()->place;
    for (const Node* successor : node->successors) {
      block.successors.push_back(successor->place);
      std::vector<int>& ways = program.blocks[successor->place].predecessors;
      if (ways.empty() || ways.back() != node->place) ways.push_back(node->place);
    }
  }
}

std::vector<Instruction>& FlowGraph::instructionsOf(int block) { return analyses_->order[block]->instructions; }

std::vector<int> FlowGraph::meetingPoints(std::span<const int> setting, std::span<const int> liveIn) const {
  const auto nodesOf = [&](std::span<const int> blocks) {
    llvm::SmallPtrSet<Node*, 16> nodes;
    for (const int block : blocks) nodes.insert(analyses_->order[block]);
    return nodes;
  };
  const auto settingNodes = nodesOf(setting);
  const auto liveNodes = nodesOf(liveIn);
  llvm::IDFCalculatorBase<Node, false> frontier(analyses_->dominators);
  frontier.setDefiningBlocks(settingNodes);
  frontier.setLiveInBlocks(liveNodes);
  llvm::SmallVector<Node*> found;
  frontier.calculate(found);
  std::vector<int> blocks;
  for (const Node* node : found) blocks.push_back(node->place);
  return blocks;
}

}  // namespace gpuadvise::ir
