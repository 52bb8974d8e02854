#include "analyzer/source/host/tracer.h"

#include <llvm/ADT/STLExtras.h>

namespace gpuadvise::source {
namespace {

constexpr std::size_t kMostSteps = 20000;
constexpr int kDeepestChoice = 8;

void addObjects(const Value& pointer, int depth, std::vector<std::int64_t>& objects) {
  if (const std::int64_t object = resolve(pointer).object; object != 0) {
    if (!llvm::is_contained(objects, object)) objects.push_back(object);
    return;
  }
  const Expr& node = origin(*pointer);
  if (depth == kDeepestChoice || node.known) return;
  if (node.op == Op::Select) addObjects(node.operands[2], depth + 1, objects);
  if (node.op == Op::Select || node.op == Op::Add || node.op == Op::And)
    addObjects(node.operands[node.op == Op::Select ? 1 : 0], depth + 1, objects);
}

}  // namespace

std::vector<std::int64_t> objectsOf(const Value& pointer) {
  std::vector<std::int64_t> objects;
  if (pointer && pointer->type.bits == 64 && !pointer->type.isReal) addObjects(pointer, 0, objects);
  return objects;
}

void addUses(std::vector<BufferUse>& uses, const Value& pointer, BufferUse use) {
  const Pointee place = resolve(pointer);
  for (const std::int64_t object : place.object == 0 ? objectsOf(pointer) : std::vector<std::int64_t>())
    uses.push_back({.object = object, .reads = use.reads, .writes = use.writes});
  use.object = place.object;
  use.offset = place.offset;
  uses.push_back(std::move(use));
}

void Tracer::start(bool isMain) {
  traces_.push_back({.isMain = isMain});
  allocatedAt_.clear();
  isCapturing_ = false;
}

void Tracer::addBuffer(std::int64_t object) {
  HostBuffer buffer = buffers_[object];
  const Object& holder = memory_.object(object);
  if (buffer.name.empty()) buffer.name = holder.name;
  if (holder.kind == ObjectKind::Device && buffer.residence == Residence::Pageable)
    buffer.residence = Residence::Pinned;
  const auto entry = traces_.back().buffers.try_emplace(object, buffer).first;
  // It has been registered, or has grown, since its first step.
  entry->second.residence = buffer.residence;
  if (entry->second.bytes != buffer.bytes) entry->second.bytes = nullptr;
}

void Tracer::add(HostStep step) {
  HostTrace& trace = traces_.back();
  trace.isCut |= trace.steps.size() == kMostSteps;
  if (memory_.path.dead || trace.isCut) return;
  step.guards = memory_.path.guards;
  if (step.function.starts_with("cudaStreamBeginCapture")) isCapturing_ = true;
  if (step.function == "cudaStreamEndCapture") isCapturing_ = false;
  step.isCaptured = isCapturing_;
  if (!trace.steps.empty()) {
    const HostStep& last = trace.steps.back();
    const bool addsNothing = (step.kind == HostStep::Kind::Work || step.kind == HostStep::Kind::Touch) &&
                             last.kind == step.kind && last.range == step.range && last.guards == step.guards &&
                             std::ranges::equal(last.uses, step.uses, {}, &BufferUse::object, &BufferUse::object);
    if (addsNothing) return;
  }
  for (const BufferUse& use : step.uses) {
    if (use.object == 0) continue;
    addBuffer(use.object);
    if (step.kind == HostStep::Kind::Allocate) allocatedAt_[use.object] = position();
  }
  trace.steps.push_back(std::move(step));
}

bool Tracer::isAllocation(std::int64_t object) const { return allocatedAt_.contains(object); }

bool Tracer::isAllocatedSince(std::int64_t object, std::size_t step) const {
  return isAllocation(object) && allocatedAt_.at(object) >= step;
}

HostStream Tracer::streamOf(const Value& handle, std::string name) const {
  const std::int64_t object = resolve(handle).object;
  HostStream stream{HostStream::Kind::Unknown, object, std::move(name)};
  if (handle->known == 0) {
    stream.kind = HostStream::Kind::Default;
  } else if (const auto created = streams_.find(object); object != 0 && created != streams_.end()) {
    stream.kind = created->second;
  } else if (origin(*handle).provenance == Provenance::Caller) {
    stream.kind = HostStream::Kind::Callers;
  }
  return stream;
}

std::vector<std::int64_t> Tracer::heldBy(const Value& address) const {
  const Pointee place = address ? resolve(address) : Pointee{};
  return holders_.contains(place.object) ? objectsOf(memory_.stored(place, 8)) : std::vector<std::int64_t>();
}

void Tracer::noteStored(const Value& place, const Value& value) {
  if (value->type == kSizeType && !holders_.contains(resolve(place).object)) escape(value);
}

void Tracer::escape(const Value& pointer) {
  for (const std::int64_t object : objectsOf(pointer)) {
    if (holders_.erase(object) != 0) escape(memory_.stored({object, 0}, 8));
    if (isAllocation(object)) add({.kind = HostStep::Kind::Escape, .uses = {{.object = object}}});
  }
}

}  // namespace gpuadvise::source
