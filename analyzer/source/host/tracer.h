#pragma once

#include <set>

#include "analyzer/source/host/memory.h"

namespace gpuadvise::source {

/// Writes down the host's steps, and keeps track of who holds a pointer to each buffer.
class Tracer {
 public:
  Tracer(const HostMemory& memory, std::vector<HostTrace>& traces) : memory_(memory), traces_(traces) {}

  void start(bool isMain);
  std::size_t position() const { return traces_.empty() ? 0 : traces_.back().steps.size(); }
  StepPlace nextPlace() const { return {traces_.size() - 1, position()}; }

  /// Adds it under the path's guards.
  void add(HostStep step);

  /// Says what is known of the memory that a pointer leads into.
  HostBuffer& describe(const Value& pointer) { return buffers_[resolve(pointer).object]; }
  bool isTraced(std::int64_t object) const { return traces_.back().buffers.contains(object); }
  bool isAllocation(std::int64_t object) const;
  bool hasAllocations() const { return !allocatedAt_.empty(); }
  bool isAllocatedSince(std::int64_t object, std::size_t step) const;

  void createStream(const Value& handle, HostStream::Kind kind) { streams_[resolve(handle).object] = kind; }
  HostStream streamOf(const Value& handle, std::string name) const;

  /// A variable that holds one pointer, and that is followed until it goes out of scope.
  void addHolder(const Value& address) { holders_.insert(resolve(address).object); }

  /// What a holder may point into. Nothing for any other place.
  std::vector<std::int64_t> heldBy(const Value& address) const;

  void noteStored(const Value& place, const Value& value);
  void escape(const Value& pointer);

 private:
  void addBuffer(std::int64_t object);

  const HostMemory& memory_;
  std::vector<HostTrace>& traces_;
  std::map<std::int64_t, HostBuffer> buffers_;
  std::map<std::int64_t, std::size_t> allocatedAt_;
  std::map<std::int64_t, HostStream::Kind> streams_;
  std::set<std::int64_t> holders_;
  bool isCapturing_ = false;
};

/// Every object that a pointer may lead into, through the choices in it.
std::vector<std::int64_t> objectsOf(const Value& pointer);

/// One use for each of those objects. Where there are several, or none, one more stands for any buffer.
void addUses(std::vector<BufferUse>& uses, const Value& pointer, BufferUse use);

}  // namespace gpuadvise::source
