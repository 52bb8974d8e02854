#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/geometry.h"
#include "occupancy/occupancy.h"

// What an analysis hands to the user. docs/report.md describes its JSON form.
namespace gpuadvise {

enum class Space { Global, Shared, Local, Constant };
enum class AccessKind { Load, Store, Atomic };

/// How far the totals of an access can be trusted.
enum class Basis {
  Counted,     // follows from the launch and its arguments
  Estimated,   // data decides how often it runs, or its alignment
  Unknown,     // data decides the addresses; there are no transactions
  NotReached,  // no sampled thread runs it
};

/// One warp's request, for drawing.
struct LaneSample {
  std::uint32_t activeLanes = 0;
  std::vector<std::int64_t> offsets;  // for each of the 32 lanes, in bytes from a 128-byte boundary
};

struct Access {
  Location location;                  // the innermost line in the user's code
  std::optional<Location> innermost;  // where that differs: the line in a toolkit header, where CUPTI puts it
  std::string expression;             // "a[i * 8]"; empty where no expression matched
  Space space = Space::Global;
  AccessKind kind = AccessKind::Load;
  int bytesPerLane = 0;
  double requests = 0;                 // these three are totals over the launch
  std::optional<double> transactions;  // sectors (global, local), wavefronts (shared) or distinct addresses (constant)
  double idealTransactions = 0;
  Basis basis = Basis::Counted;
  std::string reason;                // why the basis is not Counted
  std::optional<LaneSample> sample;  // only for a wasteful access
};

enum class ResourceSource { Nvcc, Estimate };

struct Resources {
  int registers = 0;
  std::int64_t staticSharedBytes = 0;
  std::int64_t stackBytes = 0;
  std::int64_t spillStoreBytes = 0;
  std::int64_t spillLoadBytes = 0;
  int barriers = 0;
  ResourceSource source = ResourceSource::Nvcc;
};

struct Prediction {
  double microseconds = 0;
  std::string bound;  // a name from occupancy/time_model.h, such as "dram"
  double dramBytes = 0;
  bool cardMeasured = false;  // false: the card's latencies are borrowed from one that was measured
  std::string caveat;         // why the time is rough, such as a loop whose length depends on data
};

/// One row of the block-size sweep.
struct Candidate {
  Dim3 block{1, 1, 1};
  Dim3 grid{1, 1, 1};
  std::int64_t dynamicSharedBytes = 0;
  double occupancyPercent = 0;
  double microseconds = 0;
  std::string bound;
  std::string rejected;  // why this launch would not compute the same thing; it then has no time
};

enum class Certainty { Known, Given, Assumed };

/// A named host value that the figures of a launch rest on.
struct NamedValue {
  std::string name;
  std::int64_t value = 0;
  Certainty certainty = Certainty::Known;
  std::optional<Location> location;
};

/// A check that was left out, in whole or in part. That its rule is silent then proves nothing.
struct Unchecked {
  std::string check;                 // a rule's name, or kEveryCheck
  std::string reason;                // "a loop was too long to follow"
  std::optional<Location> location;  // the code that was left out, or that is the cause

  auto operator<=>(const Unchecked&) const = default;
};

inline constexpr const char* kEveryCheck = "all";

struct LaunchReport {
  std::optional<Location> location;  // empty for an assumed launch
  Dim3 grid{1, 1, 1};
  Dim3 block{1, 1, 1};
  std::int64_t dynamicSharedBytes = 0;
  std::vector<std::string> assumed;
  std::vector<NamedValue> values;  // those that are assumed or given
  Occupancy occupancy;
  std::vector<Access> accesses;
  std::optional<Prediction> prediction;  // empty for a launch that fails, and before sm_30
  std::optional<Candidate> advice;       // empty where the launch should stay
  std::string adviceNote;                // why it should stay: "no other block size is 10% faster", or what ties it
  std::vector<Candidate> sweep;
  std::vector<Unchecked> unchecked;
};

struct KernelReport {
  std::string name;
  std::string mangledName;
  std::string sourceFile;
  std::string arch;
  std::string card;
  Location location;
  std::vector<Range> extent;  // the kernel, the user's device functions that it calls, and its launches
  bool library = false;       // defined in a toolkit or system header, as CUB's kernels are
  Resources resources;
  std::vector<LaunchReport> launches;
};

enum class Severity { Note, Warning, Error };

struct Edit {
  Range range;
  std::string original;  // the bytes in the range, checked before the edit is made
  std::string replacement;

  auto operator<=>(const Edit&) const = default;
};

struct Fix {
  std::string description;
  std::vector<Edit> edits;
  bool safe = false;  // false: it can change results or layout
};

struct Note {
  std::string message;
  std::optional<Location> location;
};

struct GainOnCard {
  std::string card;
  double speedup = 1;
};

/// What the remedy of a finding is predicted to gain.
struct Worth {
  std::string card;
  double speedup = 1;  // time before / time after
  double microsecondsSaved = 0;
  std::optional<GainOnCard> elsewhere;  // where it gains little on `card`, and much on another common one
};

struct Finding {
  std::string rule;
  Severity severity = Severity::Warning;
  std::string message;
  Range range;        // endLine is 0 where only a point is known
  std::string label;  // short evidence, shown beside the caret
  std::vector<Note> notes;
  std::string help;
  std::optional<std::string> kernel;  // empty in host code
  std::string mangledKernel;
  std::string arch;
  std::optional<Worth> worth;
  std::optional<Fix> fix;
  std::optional<Access> access;  // the access that it is about
  std::vector<Finding> similar;  // the other lines with the same cause. They have no fix, and no list of their own
};

enum class FileStatus { Analyzed, Partial, Failed };

/// A kernel template that nothing instantiates.
struct SkippedTemplate {
  std::string name;
  Location location;
};

struct FileReport {
  std::string path;
  FileStatus status = FileStatus::Analyzed;
  std::string reason;              // for Partial and Failed
  bool onlyClangRejected = false;  // nvcc compiled all of it
  std::vector<std::string> notes;  // such as a stand-in target or a dropped flag
  std::vector<SkippedTemplate> skippedTemplates;
  std::vector<std::string> headers;  // the user's headers that it includes
};

struct Report {
  std::vector<FileReport> files;
  std::vector<KernelReport> kernels;
  std::vector<Finding> findings;
};

}  // namespace gpuadvise
