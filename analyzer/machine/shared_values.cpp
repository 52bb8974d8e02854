#include "analyzer/machine/shared_values.h"

namespace gpuadvise::machine {

void SharedValues::forget(std::int64_t object) {
  if (object == 0) forgetAll();
  arrays_.erase(object);
}

void SharedValues::forget(Place place, int bytes) {
  if (place.object == 0) forgetAll();
  const auto array = arrays_.find(place.object);
  for (int at = 0; at < bytes && array != arrays_.end(); ++at) array->second.erase(place.offset + at);
}

void SharedValues::write(Place place, const Datum& datum) {
  if (place.object == 0) {
    forgetAll();
    return;
  }
  auto& array = arrays_[place.object];
  for (int at = 0; at < datum.bytes; ++at)
    array[place.offset + at] = {static_cast<std::uint8_t>(datum.bits >> (8 * at)), datum.evidence};
}

std::optional<Datum> SharedValues::read(Place place, int bytes) const {
  const auto array = arrays_.find(place.object);
  if (array == arrays_.end() || bytes > 8) return std::nullopt;
  Datum datum{.bytes = bytes};
  for (int at = 0; at < bytes; ++at) {
    const auto byte = array->second.find(place.offset + at);
    if (byte == array->second.end()) return std::nullopt;
    datum.bits |= std::uint64_t{byte->second.bits} << (8 * at);
    datum.evidence |= byte->second.evidence;
  }
  return datum;
}

}  // namespace gpuadvise::machine
