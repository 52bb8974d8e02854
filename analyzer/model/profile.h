#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/evidence.h"
#include "analyzer/model/report.h"

// What the warp executor counted. Counts are weighted up to the whole launch.
namespace gpuadvise {

struct Counts {
  double requests = 0;
  double lanes = 0;
  double transactions = 0;  // with unknown addresses: as if they were scattered at random
  double ideal = 0;
  double lines = 0;            // distinct 128-byte lines of each global request
  double newSectors = 0;       // sectors that the block had not touched before: L1 misses, if L1 holds its data
  double newLines = 0;         // lines with such a sector
  double missingRequests = 0;  // requests with such a sector
  double busiestLanes = 0;     // atomics: the lanes of each request that share its most used address
  double reloads = 0;          // loads of what a store in the same loop wrote a step before
  double rewrites = 0;         // stores to the address that they wrote a step before

  void add(const Counts& other);
};

struct OutOfBounds {
  std::int64_t offset = 0;  // in bytes
  std::int64_t size = 0;
  Dim3 block{};
  Dim3 thread{};
};

struct IndexOverflow {
  Location arithmetic;
  std::int64_t exact = 0;
};

/// How addresses move, in bytes. Each is empty where the samples do not show it.
struct Strides {
  std::optional<std::int64_t> threadX;
  std::optional<std::int64_t> threadY;
  std::optional<std::int64_t> step;  // from one execution to the next in one thread
};

/// The distance between the rows that contiguous warps touch, as the common divisor of where those rows start.
struct RowStarts {
  std::optional<std::int64_t> first;
  std::int64_t divisor = 0;

  void add(std::int64_t start);
};

/// One memory instruction, or several that come from one expression.
struct AccessProfile {
  int instruction = 0;
  Location location;
  std::optional<Location> innermost;
  Space space = Space::Global;
  AccessKind kind = AccessKind::Load;
  int bytesPerLane = 0;
  bool inLoop = false;
  bool inLibrary = false;  // part of a library function, such as sinf's table or printf's arguments
  bool isVolatile = false;
  bool isTile = false;          // ldmatrix, wmma or a bulk copy: the hardware picks the lanes' addresses
  bool streamsPastL1 = false;   // half of a cp.async.cg, whose counters show an excess that no layout removes
  bool warpAggregated = false;  // ptxas turns it into one atomic for each warp
  bool gridUniform = false;     // the address is the same in every thread
  bool dynamicIndex = false;    // local memory: the address is not a constant

  Counts counts;
  Basis basis = Basis::NotReached;
  std::string reason;
  Evidence addressEvidence;  // of the values that feed the address

  std::int64_t object = 0;  // what it goes into, as in objectAt; 0 where that is not known
  std::string base;         // that object's name in the kernel
  std::int64_t lowestOffset = std::numeric_limits<std::int64_t>::max();
  std::int64_t highestOffset = std::numeric_limits<std::int64_t>::min();  // one past the last byte
  std::optional<std::int64_t> firstOffset;
  Strides strides;
  RowStarts gridRows;                // with the global x index as the column
  RowStarts blockRows;               // with threadIdx.x as the column
  std::optional<LaneSample> sample;  // its most wasteful request

  std::optional<Location> reloadedStore;
  std::optional<OutOfBounds> outOfBounds;
  std::optional<std::int64_t> misalignedOffset;
  std::optional<IndexOverflow> overflow;

  double waste() const { return counts.ideal > 0 ? counts.transactions / counts.ideal : 1; }
};

/// Two threads touch one shared address with no barrier between them, and one of them writes.
struct Race {
  int writer = 0;  // indices into Profile::accesses
  int other = 0;
  int writerThread = 0;
  int otherThread = 0;
  bool sameWarp = false;
};

struct SharedArrayProfile {
  std::int64_t object = 0;
  std::string name;
  bool isDynamic = false;
  bool read = false;
  bool crossesThreads = false;  // a thread reads what another wrote, or the samples cannot rule that out
  bool readsUnwritten = false;
  int wordsPerThread = 0;
};

struct BarrierProfile {
  Location location;
  double executions = 0;
  bool missedBySome = false;     // some threads of a block never reach it, while others do
  bool unevenCounts = false;     // threads that reach it do so a different number of times
  bool dependsOnData = false;    // data that differs between lanes decides who reaches it
  bool othersWaitLater = false;  // those that miss it go on to another barrier
};

/// A test of the thread's index against a size that no thread of the grid reaches.
struct UncoveredRange {
  Location guard;
  int dimension = 0;
  std::int64_t threads = 0;
  std::int64_t size = 0;
};

/// Warp instructions executed for one statement.
struct StatementProfile {
  Location location;
  double instructions = 0;  // an expansion such as `sqrt.rn.f64` counts as what it becomes
  double fp64 = 0;
  double fp64Conversions = 0;
  double uniformMath = 0;  // the part of `instructions` that is floating point, and the same in every thread
  double uniformFp64 = 0;
  double uniformRuns = 0;   // how often each warp of the launch runs the most repeated of those
  double uniformLanes = 0;  // its mean number of active lanes
  bool uniformRoot = false;
  bool uniformDivision = false;
  bool uniformExponential = false;
  bool splitsBlock = false;  // it has a branch that threads of one block take differently
};

struct Profile {
  double warps = 0;
  std::vector<double> blockExecutions;  // by warps, for each basic block of the program
  std::vector<double> blockLanes;
  std::vector<AccessProfile> accesses;  // one for each memory instruction
  std::vector<StatementProfile> statements;
  std::vector<Race> races;
  std::vector<SharedArrayProfile> sharedArrays;
  std::vector<BarrierProfile> barriers;
  std::vector<UncoveredRange> uncovered;
  std::vector<Unchecked> unchecked;  // what the executor skipped; the report drops repeats
  std::string caveat;                // why the counts are rough; empty where they are not
  std::int64_t steps = 0;
};

}  // namespace gpuadvise
