#include "analyzer/cost/streams.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <span>
#include <tuple>

#include "analyzer/machine/probe.h"

namespace gpuadvise::cost {
namespace {

bool followsLoop(const AccessProfile& access) { return access.isGuessable() && access.guess != Guess::SmallTable; }

Stream startStream(const ir::Program& program, const AccessProfile& access, const AccessShape& shape) {
  const ir::Instruction& instruction = program.instructions[access.instruction];
  Stream stream{.shape = &shape, .first = &access};
  stream.scattered = (access.basis == Basis::Unknown && !followsLoop(access)) || access.isTile;
  stream.bypassesL1 = instruction.access.bypassesL1 || access.isVolatile || access.isBulk;
  int loop = program.blocks[program.blockOf[access.instruction]].loop;
  for (const Axis& axis : shape.loops) {
    stream.loops.push_back({loop, axis});
    loop = program.loops[loop].parent;
  }
  for (const Axis& axis : shape.blocks) stream.pattern.alignment = std::gcd(stream.pattern.alignment, axis.stride);
  return stream;
}

/// The memory that data-dependent addresses may fall in: what a mask or a narrow type allows, else the whole buffer,
/// else as many elements as the launch has threads.
double scatteredExtent(const machine::LaunchInput& input, const Stream& stream) {
  const double element = stream.first->bytesPerLane;
  const auto buffer = input.buffers.find(stream.first->object);
  const bool sized = buffer != input.buffers.end() && buffer->second.bytes;
  const bool bounded = !stream.first->isTile && stream.shape->span < machine::Probe::kDataRange * element / 2;
  if (sized)
    return std::min(static_cast<double>(*buffer->second.bytes), bounded ? stream.shape->span + element : INFINITY);
  return bounded ? stream.shape->span + element : volume(input.grid) * volume(input.block) * element;
}

}  // namespace

std::vector<Stream> findStreams(const ir::Program& program, const machine::LaunchInput& input, const Profile& profile,
                                const std::vector<AccessShape>& shapes) {
  using Axes = std::vector<Axis>;
  std::map<std::tuple<std::int64_t, AccessKind, int, const Axes&, const Axes&, const Axes&>, std::size_t> known;
  std::vector<Stream> streams;
  for (int index = 0; index < std::ssize(shapes); ++index) {
    const AccessProfile& access = profile.accesses[index];
    const AccessShape& shape = shapes[index];
    if (!shape.isProbed || (access.isBulk && access.counts.transactions <= 0)) continue;
    const int loop = program.blocks[program.blockOf[access.instruction]].loop;
    const auto [entry, isNew] =
        known.try_emplace({access.object, access.kind, loop, shape.threads, shape.blocks, shape.loops}, streams.size());
    if (isNew) streams.push_back(startStream(program, access, shape));
    Stream& stream = streams[entry->second];
    stream.members.push_back(index);
    stream.counts.add(access.counts);
    stream.pattern.starts.push_back(shape.start);
    stream.pattern.bytes = std::max(stream.pattern.bytes, shape.runBytes);
    const double reached = static_cast<double>(access.highestOffset) - static_cast<double>(access.lowestOffset);
    stream.extent = std::max(stream.extent, access.map ? access.map->tensorBytes() : reached);
  }
  for (Stream& stream : streams) {
    if (stream.scattered) stream.extent = std::max(1.0, scatteredExtent(input, stream));
    if (const auto buffer = input.buffers.find(stream.first->object); followsLoop(*stream.first))
      stream.extent = buffer == input.buffers.end() ? 0 : static_cast<double>(buffer->second.bytes.value_or(0));
    for (const Stream& earlier : std::span(streams.data(), &stream)) {
      if (!stream.isLoad() || earlier.first->object != stream.first->object ||
          earlier.shape->start != stream.shape->start || earlier.shape->threads != stream.shape->threads ||
          earlier.shape->blocks != stream.shape->blocks || earlier.counts.requests < stream.counts.requests / 2)
        continue;
      stream.repeats = true;
      stream.rereads |= earlier.isLoad();
    }
  }
  return streams;
}

}  // namespace gpuadvise::cost
