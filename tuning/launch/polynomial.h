#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace gpuadvise::advice {

/// A sum of products of numbered atoms, with coefficients that wrap around.
class Polynomial {
 public:
  using Product = std::vector<int>;  // sorted

  static Polynomial constant(std::int64_t value);
  static Polynomial atom(int atom);

  Polynomial operator+(const Polynomial& other) const;
  Polynomial operator-(const Polynomial& other) const { return *this + other * constant(-1); }
  Polynomial operator*(const Polynomial& other) const;
  bool operator==(const Polynomial&) const = default;

  /// Writes `whole` for each `single + left * right`, whatever multiplies the two terms.
  void gather(int single, int left, int right, int whole);

  bool mentions(int atom) const;
  const std::map<Product, std::uint64_t>& terms() const { return terms_; }

 private:
  void add(Product product, std::uint64_t coefficient);

  std::map<Product, std::uint64_t> terms_;
};

}  // namespace gpuadvise::advice
