// Takes the place of tests/fixes/rewrites/checks.cuh on a card.
// With TIMED, a program prints its launches' times and a digest of its buffers, and not its verdict.
#pragma once

#include <functional>
#include <string>

#include "../timing.cuh"

struct Buffer {
  void* data;
  size_t bytes;

  std::string content() const {
    std::string copy(bytes, 0);
    check(cudaMemcpy(copy.data(), data, bytes, cudaMemcpyDefault));
    return copy;
  }
};

inline std::vector<Buffer> buffers;
inline const bool kTimed = std::getenv("TIMED") != nullptr;

inline int seed(long long at) { return at * 7 % 13; }

template <class T>
T* filled(long long count) {
  std::vector<T> values(count);
  for (long long at = 0; at < count; ++at) values[at] = seed(at);
  const size_t bytes = count * sizeof(T);
  T* data = nullptr;
  check(kTimed ? cudaMalloc(&data, bytes) : cudaMallocHost(&data, bytes));
  check(cudaMemcpy(data, values.data(), bytes, cudaMemcpyDefault));
  buffers.push_back({data, bytes});
  return data;
}

/// Leaves the buffers as one launch does.
template <class Launch>
void timed(const Launch& launch) {
  launch();
  check(cudaGetLastError());
  if (!kTimed) return;
  std::vector<std::string> contents;
  for (const Buffer& buffer : buffers) contents.push_back(buffer.content());
  std::printf("%f ", medianMicroseconds(launch));
  for (size_t at = 0; at < buffers.size(); ++at)
    check(cudaMemcpy(buffers[at].data, contents[at].data(), buffers[at].bytes, cudaMemcpyDefault));
}

template <class Test>
int verdict(long long count, Test isRight) {
  check(cudaDeviceSynchronize());
  if (kTimed) {
    for (const Buffer& buffer : buffers) std::printf("%zx.", std::hash<std::string>()(buffer.content()));
    return 0;
  }
  long long wrong = 0;
  for (long long at = 0; at < count; ++at) wrong += !isRight(at);
  std::puts(wrong == 0 ? "right" : "wrong");
  return 0;
}
