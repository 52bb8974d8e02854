#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>
#include <string_view>

#include "occupancy/tensor_rates.h"

// The primitives that every PTX instruction is lowered to. meanings/ says how.
namespace gpuadvise::ir {

// clang-format off
enum class Op : std::uint8_t {
  // Functions of the operands alone. evaluate.h defines them.
  Copy, Select,
  Add, Sub, Mul, MulHigh, Div, Rem, Min, Max, And, Or, Xor, Shl, Shr, Popc, Clz, Brev, Resize, Compare,
  FAdd, FSub, FMul, Fma, FDiv, FNeg, FAbs, FMin, FMax, FCompare, Convert, Round, Sqrt, Rsqrt, Exp2, Log2, Sin, Cos, Tanh,
  ToGeneric, FromGeneric, InSpace,
  Unknown,  // some function of the operands
  Phi,      // its sources follow the block's predecessors
  // Between the lanes of a warp. The last source of the first four is the mask of the lanes that take part.
  Shuffle,  // sources: a value, a distance and the segments. Results: the other lane's value, and whether it is in range
  Ballot, Match, Reduce, ActiveMask, Matrix,
  Product,  // an asynchronous one of matrices in shared memory. ProductSource names its sources
  Load, Store, Atomic,
  BulkCopy,  // its address is that of global memory or of a tensor map. BulkSource names its sources
  Texture,
  Barrier,  // sources: its number, the threads that it counts or 0 for all, and what `bar.red` reduces
  Arrive,   // likewise, without waiting
  WarpBarrier, ClusterArrive, ClusterWait,
  MbarrierInit,    // source: the arrivals in a phase
  MbarrierArrive,  // ArrivalSource names its sources. Result: the phase's parity
  MbarrierWait,    // source: the parity of the phase that must end
  Fence,
  ProxyFence,    // shows earlier stores to bulk copies and to products
  CopyCommit,    // closes the thread's group in a queue
  CopyWait,      // source: how many of its newest groups may stay pending
  SetRegisters,  // source: how many each thread of the warp keeps
  TakeColumns,   // source: how many of tensor memory
  FreeColumns,
  Sleep,
  Hint,        // changes no value that is followed, and orders no threads
  SystemCall,  // printf, malloc or free
  Call,        // to a function that is not inlined
  Opaque,      // may do anything
  // Each block ends in one of these. A Branch takes its first successor where its source holds.
  Jump, Branch, Switch, Exit, Trap,
};

enum class Special : std::uint8_t {
  TidX, TidY, TidZ, BlockX, BlockY, BlockZ, BlockSizeX, BlockSizeY, BlockSizeZ, GridSizeX, GridSizeY, GridSizeZ,
  Lane, Warp, LaneMaskEq, LaneMaskLt, LaneMaskLe, LaneMaskGt, LaneMaskGe, DynamicSharedSize,
  ClusterSizeX, ClusterSizeY, ClusterSizeZ,
  // These are lowered to arithmetic on those above.
  ClusterX, ClusterY, ClusterZ, ClustersX, ClustersY, ClustersZ, InClusterX, InClusterY, InClusterZ, Rank, Ranks,
  Other,
};
// clang-format on

/// The places of some primitives' sources. One that an instruction lacks is the constant 0.
struct BulkSource {
  enum : std::uint8_t { Shared, Mbarrier, Bytes, Blocks, FirstCoordinate };
};
struct ArrivalSource {
  enum : std::uint8_t { Count, Dropped, Bytes, Blocks };
};
struct ProductSource {
  enum : std::uint8_t { A, B, Shape };  // descriptors. Any registers that hold A follow
};

/// A thread's asynchronous work is committed and waited for in three separate queues.
enum class Queue : std::uint8_t { None, Copies, BulkCopies, Products };

/// An address in another block's shared memory has that block's rank, plus one, from this bit on.
constexpr int kRankShift = 27;
constexpr std::int64_t kRankBits = std::int64_t{31} << kRankShift;

std::string_view nameOf(Op op);

/// As PTX writes it.
std::string_view nameOf(Special special);

/// The outcomes for which a comparison holds, as a set of bits.
using Relation = std::uint8_t;
constexpr Relation kLess = 1;
constexpr Relation kEqual = 2;
constexpr Relation kGreater = 4;
constexpr Relation kUnordered = 8;

/// Whether the relation cannot tell less from greater.
constexpr bool isEquality(Relation relation) { return ((relation & kLess) != 0) == ((relation & kGreater) != 0); }

enum class Rounding : std::uint8_t { Nearest, Zero, Down, Up };

/// How far the card's result may be from the one that the primitive defines.
enum class Precision : std::uint8_t {
  Exact,
  MayFuse,  // ptxas may contract a product and a sum into one rounding
  Approximate,
};

enum class StateSpace : std::uint8_t { Generic, Global, Shared, Local, Constant, Parameter };

struct Type {
  /// OtherFloat has a width, and no arithmetic here.
  enum class Kind : std::uint8_t { Bits, Signed, Unsigned, Predicate, Float, BFloat, OtherFloat };
  Kind kind = Kind::Bits;
  std::uint8_t bits = 0;

  bool isFloat() const { return kind >= Kind::Float; }
  bool isDouble() const { return kind == Kind::Float && bits == 64; }
  bool isSigned() const { return kind == Kind::Signed; }
  bool isPredicate() const { return kind == Kind::Predicate; }
  Type withBits(int width) const { return {kind, static_cast<std::uint8_t>(width)}; }
  bool operator==(const Type&) const = default;
};

constexpr Type kPredicate{Type::Kind::Predicate, 1};
constexpr Type kB16{Type::Kind::Bits, 16};
constexpr Type kB32{Type::Kind::Bits, 32};
constexpr Type kB64{Type::Kind::Bits, 64};
constexpr Type kU32{Type::Kind::Unsigned, 32};
constexpr Type kS32{Type::Kind::Signed, 32};
constexpr Type kS64{Type::Kind::Signed, 64};
constexpr Type kF32{Type::Kind::Float, 32};
constexpr Type kF64{Type::Kind::Float, 64};

struct Operand {
  /// None is an absent operand, or a register that nothing has set.
  enum class Kind : std::uint8_t { None, Unknown, Register, Immediate, Special, Variable, CallParameter };
  Kind kind = Kind::None;
  int index = 0;           // of the register, the Special, the variable or the call parameter
  std::int64_t value = 0;  // an immediate's bits, or the offset from a variable's address

  static Operand unknown() { return {Kind::Unknown}; }
  static Operand ofRegister(int index) { return {Kind::Register, index}; }
  static Operand immediate(std::int64_t value) { return {Kind::Immediate, 0, value}; }
  static Operand special(Special which) { return {Kind::Special, static_cast<int>(which)}; }

  bool exists() const { return kind != Kind::None; }
  bool isRegister() const { return kind == Kind::Register; }
  bool isImmediate() const { return kind == Kind::Immediate; }
  bool isSpecial() const { return kind == Kind::Special; }
  bool isVariable() const { return kind == Kind::Variable; }
  auto operator<=>(const Operand&) const = default;
};

/// Machine instructions, by the pipe that runs them.
struct Pipes {
  double integer = 0;
  double fp32 = 0;
  double fp64 = 0;
  double special = 0;
  double other = 0;

  double total() const { return integer + fp32 + fp64 + special + other; }
  void add(const Pipes& more);
};

/// What one PTX instruction becomes on its usual path. One of its primitives carries all of it.
struct Cost {
  Pipes pipes;
  double latency = 0;       // in cycles, with every load an L1 hit
  double multiplyAdds = 0;  // of a matrix instruction, for one warp. A TF32 one counts 2, and an 8-bit one a half
  double productFlops = 0;  // likewise, whatever the type
  TensorKind tensorKind = TensorKind::Half;
  bool hidesBranch = false;  // to a slow path, so that ptxas moves nothing across it
  bool isRealMath = false;   // its result is a floating-point number, or a test of one
};

/// A matrix that the warp loads or stores together, from one address and a row stride in the last source.
struct Tile {
  int rows = 0;
  int rowBytes = 0;
  int elementBits = 0;
};

/// The memory effect of a Load, Store, Atomic or BulkCopy.
struct Access {
  int bytes = 0;        // for each lane
  int matrixLanes = 0;  // ldmatrix and stmatrix: the lanes that give a row's address
  Tile tile;
  bool isVolatile = false;  // or ordered by a memory scope
  bool readOnly = false;    // ld.global.nc
  bool bypassesL1 = false;
  /// Half of a cp.async. The first source is the other half's address, and the load's second is the bytes it reads.
  bool asynchronous = false;
  bool copiesOut = false;  // a BulkCopy from shared memory to global
  bool isTensor = false;   // a BulkCopy of a tensor map's box
  bool gathers = false;    // likewise, but of other elements than the box

  bool mergedAway = false;   // ptxas folds it into a wider access beside it
  int issuedBytes = 0;       // where ptxas has widened it over others, or narrowed it to the part in use
  int joinedIterations = 1;  // of an unrolled loop, that one such wider access serves
  bool countsLanes = false;  // a shared atomic that ptxas issues once for each distinct address

  /// Whether the hardware, and not the program, picks which lane gets which bytes.
  bool isMatrix() const { return matrixLanes > 0 || tile.rows > 0; }
};

/// How a Product reads its operands.
struct ProductShape {
  std::uint16_t columns = 0;  // of a wgmma. A tcgen05.mma has them in its `Shape`, and only one thread runs it
  bool aInShared = false;
  bool aTransposed = false;
  bool bTransposed = false;
};

struct Instruction {
  Op op = Op::Opaque;
  Type type;        // of the operands of a comparison; otherwise of the result
  Type sourceType;  // of a Resize or a Convert
  Relation relation = 0;
  Rounding rounding = Rounding::Nearest;
  Precision precision = Precision::Exact;
  bool flushes = false;       // subnormal operands and results are zero
  bool saturates = false;     // a float result is clamped to [0, 1]
  Op combiner = Op::Unknown;  // of an Atomic or a Reduce; what a Shuffle does to its lane and the distance
  StateSpace space = StateSpace::Generic;
  Queue queue = Queue::None;  // of a CopyCommit or a CopyWait; whose earlier work an MbarrierArrive waits for
  ProductShape product;
  bool isPrincipal = false;       // it stands for its PTX instruction, and has the cost
  bool forbidsUnrolling = false;  // of the loop that this branch closes

  Operand guard;  // only an instruction that is not pure has one
  Operand address;
  std::int64_t offset = 0;  // added to `address`
  llvm::SmallVector<Operand, 3> sources;
  llvm::SmallVector<int, 1> results;  // registers

  Access access;
  Cost cost;
  llvm::SmallVector<int, 0> targets;  // instruction indices, until blocks are formed
  int position = -1;                  // index into Module::positions

  bool isPure() const { return op <= Op::Unknown; }
  bool isIntegerMath() const { return op >= Op::Add && op <= Op::Compare && !type.isPredicate(); }
  bool isRealMath() const { return op >= Op::FAdd && op <= Op::Tanh; }
  bool changesSpace() const { return op == Op::ToGeneric || op == Op::FromGeneric; }
  bool crossesLanes() const { return op >= Op::Shuffle && op <= Op::Product; }
  /// Whether its last source is a mask of the lanes that must carry it out together.
  bool namesLanes() const { return (op >= Op::Shuffle && op <= Op::Reduce) || op == Op::WarpBarrier; }
  bool isAccess() const { return op >= Op::Load && op <= Op::BulkCopy; }
  bool writesMemory() const { return op == Op::Store || op == Op::Atomic; }
  bool mayUse(StateSpace wanted) const { return isAccess() && (space == wanted || space == StateSpace::Generic); }
  bool synchronises() const { return op >= Op::Barrier && op <= Op::Fence; }
  bool groupsCopies() const { return op == Op::CopyCommit || op == Op::CopyWait; }
  /// Whether it only matters to those who watch a run.
  bool isMarker() const { return op >= Op::ProxyFence && op <= Op::FreeColumns; }
  bool meetsCluster() const { return op == Op::ClusterArrive || op == Op::ClusterWait; }
  bool usesMbarrier() const { return op >= Op::MbarrierInit && op <= Op::MbarrierWait; }
  /// Whether other threads may be heard from, so that no access moves across it.
  bool ordersMemory() const { return op >= Op::Barrier && op <= Op::Opaque; }
  bool mayDoAnything() const { return op == Op::Call || op == Op::Opaque; }
  /// Whether it counts the threads that arrive, where a plain barrier waits for all.
  bool countsArrivals() const {
    return usesMbarrier() || meetsCluster() || op == Op::Arrive ||
           (op == Op::Barrier && sources[1] != Operand::immediate(0));
  }
  /// Whether it keeps state that later steps of a pipeline depend on.
  bool isPipelined() const {
    return countsArrivals() || isMarker() || op == Op::BulkCopy || op == Op::Product || access.asynchronous;
  }
  bool endsBlock() const { return op >= Op::Jump; }

  template <typename Visitor>
  void forEachOperand(Visitor&& visitor) {
    visitor(guard);
    visitor(address);
    for (Operand& source : sources) visitor(source);
  }

  template <typename Visitor>
  void forEachOperand(Visitor&& visitor) const {
    visitor(guard);
    visitor(address);
    for (const Operand& source : sources) visitor(source);
  }

  template <typename Visitor>
  void forEachRegisterRead(Visitor&& visitor) const {
    forEachOperand([&](const Operand& operand) {
      if (operand.isRegister()) visitor(operand.index);
    });
  }
};

}  // namespace gpuadvise::ir
