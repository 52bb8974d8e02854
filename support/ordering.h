#pragma once

#include <functional>
#include <map>
#include <type_traits>
#include <vector>

namespace gpuadvise {

/// Equal items keep their order. libstdc++ 12's `stable_sort` does not compile without a warning under Clang.
template <class T, class Key>
void sortLargestFirst(std::vector<T>& items, Key keyOf) {
  std::multimap<std::decay_t<std::invoke_result_t<Key, const T&>>, T, std::greater<>> ordered;
  for (T& item : items) {
    auto key = std::invoke(keyOf, item);
    ordered.emplace(std::move(key), std::move(item));
  }
  items.clear();
  for (auto& [key, item] : ordered) items.push_back(std::move(item));
}

}  // namespace gpuadvise
