#include "tuning/launch/polynomial.h"

#include <algorithm>

namespace gpuadvise::advice {

Polynomial Polynomial::constant(std::int64_t value) {
  Polynomial result;
  result.add({}, value);
  return result;
}

Polynomial Polynomial::atom(int atom) {
  Polynomial result;
  result.add({atom}, 1);
  return result;
}

void Polynomial::add(Product product, std::uint64_t coefficient) {
  std::ranges::sort(product);
  const auto term = terms_.try_emplace(std::move(product), 0).first;
  term->second += coefficient;
  if (term->second == 0) terms_.erase(term);
}

Polynomial Polynomial::operator+(const Polynomial& other) const {
  Polynomial sum = *this;
  for (const auto& [product, coefficient] : other.terms_) sum.add(product, coefficient);
  return sum;
}

Polynomial Polynomial::operator*(const Polynomial& other) const {
  Polynomial result;
  for (const auto& [left, leftCoefficient] : terms_) {
    for (const auto& [right, rightCoefficient] : other.terms_) {
      Product product = left;
      product.insert(product.end(), right.begin(), right.end());
      result.add(std::move(product), leftCoefficient * rightCoefficient);
    }
  }
  return result;
}

void Polynomial::gather(int single, int left, int right, int whole) {
  if (!mentions(single)) return;
  for (const auto& [product, coefficient] : std::map(terms_)) {
    if (std::ranges::count(product, single) != 1) continue;
    Product partner = product;
    std::ranges::replace(partner, single, left);
    partner.push_back(right);
    std::ranges::sort(partner);
    const auto found = terms_.find(partner);
    if (found == terms_.end() || found->second != coefficient || !terms_.contains(product)) continue;
    terms_.erase(found);
    terms_.erase(product);
    Product gathered = product;
    std::ranges::replace(gathered, single, whole);
    add(std::move(gathered), coefficient);
  }
}

bool Polynomial::mentions(int atom) const {
  return std::ranges::any_of(terms_, [&](const auto& term) { return std::ranges::binary_search(term.first, atom); });
}

}  // namespace gpuadvise::advice
