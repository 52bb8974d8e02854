#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/model/value.h"

// What the host does with buffers and streams, in the order of one walk through its code.
namespace gpuadvise {

enum class Residence : std::uint8_t { Unknown, Pageable, Pinned, Managed, Device };

/// Memory that a step names.
struct HostBuffer {
  std::string name;
  Residence residence = Residence::Unknown;
  Location location;  // of its allocation, where that is in sight
  Value bytes;        // null where its length is not known
};

struct BufferUse {
  std::int64_t object = 0;             // 0 where it could be any
  std::optional<std::int64_t> offset;  // in bytes
  std::string name;                    // the expression; for a launch, the kernel's parameter
  std::int64_t elementBytes = 0;
  bool reads = false;  // for a launch, these two say what the parameter's type allows
  bool writes = false;
  bool isRestrict = false;
  Range handedOver;  // the launch, or the outermost call that only passes the pointer on to it
};

struct HostStream {
  enum class Kind : std::uint8_t { Unknown, Default, Blocking, NonBlocking, Callers };
  Kind kind = Kind::Unknown;
  std::int64_t object = 0;
  std::string name;

  bool isSame(const HostStream& other) const {
    return object == other.object && (object != 0 || (kind == Kind::Default && other.kind == Kind::Default));
  }
};

struct HostStep {
  enum class Kind : std::uint8_t {
    Allocate,
    Free,
    Copy,  // its uses are the destination and the source
    Fill,
    Launch,
    Wait,        // for `stream`, or without one for the device
    ReadError,   // cudaGetLastError or cudaPeekAtLastError
    Runtime,     // another call of a CUDA library, which may order any work
    Touch,       // the host reads or writes the buffer
    Work,        // a call of the standard library
    Unfollowed,  // code that may do anything with its uses, and with the device
    Escape,      // a pointer is kept where it is not followed
    Abandon,     // the last pointer to the buffer goes out of scope
  };

  Kind kind = Kind::Work;
  Range range;
  std::string function;  // that is called or left; for a launch, KernelFacts::mangledName
  std::vector<BufferUse> uses;
  Value bytes;
  std::optional<HostStream> stream;  // where it is given to one, and returns at once
  std::vector<Value> sizes;          // of a launch: its shape and its integer arguments
  bool countsPointer = false;        // `bytes` is the size of one of its pointers
  bool afterFailure = false;         // it happens only where a CUDA call has failed
  bool throws = false;
  bool isCaptured = false;                 // into a graph, which runs at another time
  std::optional<std::size_t> loopsBackTo;  // where it stands for the later rounds of a loop: their first step
  std::vector<Value> guards;
  double repeats = 1;
};

/// One walk from a function that nothing in the file calls. Both sides of an open branch are in it, told apart by
/// their guards.
struct HostTrace {
  bool isMain = false;
  bool isCut = false;  // it had more steps than are kept
  std::vector<HostStep> steps;
  std::map<std::int64_t, HostBuffer> buffers;  // by object number
};

}  // namespace gpuadvise
