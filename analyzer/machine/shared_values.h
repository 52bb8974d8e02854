#pragma once

#include <llvm/ADT/DenseMap.h>

#include <map>
#include <optional>

#include "analyzer/machine/address_space.h"

namespace gpuadvise::machine {

/// The bytes of a block's shared memory that are known.
class SharedValues {
 public:
  /// Starts a block. With `followed` false, nothing is ever known in it.
  void reset(bool followed) {
    followed_ = followed;
    forgetAll();
  }

  bool isFollowed() const { return followed_; }
  void forgetAll() { arrays_.clear(); }

  /// Object 0 may be any.
  void forget(std::int64_t object);
  void forget(Place place, int bytes);
  void write(Place place, const Datum& datum);
  std::optional<Datum> read(Place place, int bytes) const;

 private:
  struct Byte {
    std::uint8_t bits = 0;
    Evidence evidence;
  };

  bool followed_ = false;
  std::map<std::int64_t, llvm::DenseMap<std::int64_t, Byte>> arrays_;  // by object and offset
};

}  // namespace gpuadvise::machine
