// Latency and bandwidth of L1, L2 and DRAM.
#include "micro.cuh"

namespace {

constexpr int kTrips = 256;

/// Dependent loads from random lines. The block waits for its slowest load each time. Memory holds zeros.
template <bool BypassL1>
__global__ void chase(const int* memory, unsigned lineMask, unsigned seed, long long* cycles) {
  int offset = 0;
  const long long start = clock64();
  for (int i = 0; i < kTrips; ++i) {
    const int* line = memory + size_t{scramble(seed + i * 1024 + threadIdx.x) & lineMask} * 32;
    offset = BypassL1 ? __ldcg(line + offset) : __ldca(line + offset);
    if (blockDim.x > 32) offset = __syncthreads_or(offset);
  }
  *cycles = clock64() - start + offset;
}

__global__ void chaseL1(const int* memory, long long* cycles) {
  const int* address = memory + __ldca(memory);
  const long long start = clock64();
#pragma unroll 16
  for (int i = 0; i < kTrips; ++i) address += __ldca(address);
  *cycles = clock64() - start + (address - memory);
}

/// The last warp fills a tile word by word from L2, while the others read shared memory as fast as they can.
__global__ void fillBeside(const int* memory, long long* cycles) {
  __shared__ volatile int tile[1024], filled;
  tile[threadIdx.x] = filled = 0;
  __syncthreads();
  int sum = 0;
  if (threadIdx.x >= blockDim.x - 32) {
    const long long start = clock64();
#pragma unroll 1
    for (int i = 0; i < kTrips; ++i) tile[threadIdx.x] = sum = __ldcg(memory + i * 32 + threadIdx.x % 32 + sum);
    *cycles = clock64() - start;
    filled = 1;
    return;
  }
  while (filled == 0) {
#pragma unroll
    for (int i = 0; i < 512; ++i) sum += tile[threadIdx.x % 32 + i];
  }
  if (sum != 0) *cycles = 0;
}

/// Groups of `lanes` threads touch a run of elements, and runs start `stride` elements apart.
struct Pattern {
  unsigned lanes = 1;
  unsigned stride = 1;
  unsigned runs = 0;  // a power of two; the pattern repeats after it
  bool random = false;

  __device__ size_t at(unsigned i) const {
    const unsigned run = i >> (__ffs(lanes) - 1);
    return size_t{(random ? scramble(run) : run) & (runs - 1)} * stride + (i & (lanes - 1));
  }
};

enum class Direction { Read, Write, Copy };

template <typename Element, Direction Kind>
__global__ void stream(Element* memory, Pattern pattern) {
  constexpr int kEach = 8;
  Element* second = memory + kMemoryBytes / 2 / sizeof(Element);
  Element values[kEach] = {};
  const unsigned first = blockIdx.x * blockDim.x * kEach + threadIdx.x;
  for (int k = 0; k < kEach; ++k) {
    if (Kind != Direction::Write) values[k] = __ldcg(memory + pattern.at(first + k * blockDim.x));
  }
  float sum = 0;
  for (int k = 0; k < kEach; ++k) {
    if (Kind != Direction::Read) second[pattern.at(first + k * blockDim.x)] = values[k];
    sum += total(values[k]);
  }
  if (Kind == Direction::Read && sum != 0) *reinterpret_cast<float*>(second) = sum;
}

template <typename Element, Direction Kind>
double streamMicroseconds(const Device& device, Pattern pattern, unsigned elements) {
  auto* memory = reinterpret_cast<Element*>(device.memory);
  return medianMicroseconds([&] { stream<Element, Kind><<<elements / 2048, 256>>>(memory, pattern); });
}

/// Runs of 4 to 512 bytes, each in a line or lines of its own. The parameter is the run's length.
template <Direction Kind>
void measureRuns(const Device& device, const std::string& name, size_t footprint, bool random) {
  for (const unsigned lanes : {1, 8, 16, 32, 64, 128}) {
    const unsigned stride = std::max(32U, lanes);
    const Pattern pattern{lanes, stride, static_cast<unsigned>(footprint / 4 / stride), random};
    const unsigned runs = 1024 * kMiB / 4 / stride;
    report(name, lanes * 4, runs / streamMicroseconds<float, Kind>(device, pattern, runs * lanes) / 1000, "runs/ns");
  }
}

/// A resident grid walks memory with one load in flight for each thread, so Little's law gives the latency.
template <typename Element>
__global__ void walk(const Element* memory, unsigned mask, int trips, float* sink) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
    i += gridDim.x * blockDim.x + __float_as_int(total(__ldcg(memory + (i & mask))));
  }
  if (i == 1 && mask == 0) *sink = i;
}

template <typename Element>
void measureLoadedLatency(const Device& device, const std::string& name, size_t footprint) {
  const auto* memory = reinterpret_cast<const Element*>(device.memory);
  for (const int warps : {1, 4, 8, 16, 24, 32, 48, 64}) {
    const int trips = 8192 / warps;
    const int blocks = warps > 32 ? 2 : 1;
    const double time = medianMicroseconds([&] {
      walk<<<device.sms * blocks, 32 * warps / blocks>>>(memory, footprint / sizeof(Element) - 1, trips, nullptr);
    });
    const double inFlight = 32.0 * warps * sizeof(Element);
    report(name + "_latency", inFlight, time * 1000 * device.clockGhz / trips, "cycles");
    report(name + "_bandwidth", inFlight, inFlight * device.sms * trips / time / 1000, "GB/s");
  }
}

/// Each block reads a stretch of its own. The fewer the waves, the longer the last blocks run with the card half empty.
__global__ void readStretch(const float4* memory, int trips, float* sink) {
  memory += size_t{blockIdx.x} * trips * blockDim.x + threadIdx.x;
  float sum = 0;
#pragma unroll 2
  for (int trip = 0; trip < trips; ++trip) sum += total(__ldcg(memory + trip * blockDim.x));
  if (sum != 0) *sink = sum;
}

void measureWaves(const Device& device) {
  const auto* memory = reinterpret_cast<const float4*>(device.memory);
  for (const int waves : {1, 2, 4, 8, 16, 32}) {
    const int blocks = device.sms * 8 * waves;
    const double time = medianMicroseconds([&] { readStretch<<<blocks, 256>>>(memory, 64 / waves, nullptr); });
    report("dram_read_in_waves", waves, device.sms * 8.0 * 64 * 256 * sizeof(float4) / time / 1000, "GB/s");
  }
}

/// Sweeps a footprint again and again. `Cached` loads go through L1.
template <typename Element, Direction Kind, bool Cached = false>
__global__ void sweep(Element* memory, unsigned count, unsigned stride, int passes, long long* cycles) {
  float sum = 0;
  const long long start = clock64();
  for (int pass = 0; pass < passes; ++pass) {
#pragma unroll 8
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
      Element* address = memory + size_t{i} * stride;
      if (Kind == Direction::Write) {
        __stcg(address, Element{});
        continue;
      }
      sum += total(Cached ? __ldca(address) : __ldcg(address));
    }
    __syncthreads();
  }
  if (threadIdx.x == 0 && blockIdx.x == 0) *cycles = clock64() - start;
  if (sum != 0) *cycles = 0;
}

void measureOneSm(const Device& device) {
  auto* wide = reinterpret_cast<float4*>(device.memory);
  auto* narrow = reinterpret_cast<float*>(device.memory);
  constexpr unsigned kCount = 1 << 16;
  const auto perCycle = [&](double amount, auto launch) { return 4 * amount / cyclesOf(device, launch); };
  report(
      "sm_read", 0,
      perCycle(16.0 * kCount, [&] { sweep<float4, Direction::Read><<<1, 1024>>>(wide, kCount, 1, 4, device.cycles); }),
      "bytes/cycle");
  report(
      "sm_write", 0,
      perCycle(16.0 * kCount, [&] { sweep<float4, Direction::Write><<<1, 1024>>>(wide, kCount, 1, 4, device.cycles); }),
      "bytes/cycle");
  report("sm_read_requests", 0,
         perCycle(kCount, [&] { sweep<float, Direction::Read><<<1, 1024>>>(narrow, kCount, 32, 4, device.cycles); }),
         "requests/cycle");
  report("sm_write_requests", 0,
         perCycle(kCount, [&] { sweep<float, Direction::Write><<<1, 1024>>>(narrow, kCount, 32, 4, device.cycles); }),
         "requests/cycle");
  // One sector of each line: shows whether L1 holds lines or sectors.
  for (const unsigned stride : {33, 2048}) {
    for (const unsigned lines : {256, 512, 1024, 1536, 2048, 3072, 4096}) {
      const double cycles = cyclesOf(
          device, [&] { sweep<float, Direction::Read, true><<<1, 128>>>(narrow, lines, stride, 64, device.cycles); });
      report("l1_lines_" + std::to_string(stride * 4) + "_apart", lines, cycles / 64 / lines, "cycles/line");
    }
  }
}

void measureLatencies(const Device& device) {
  const auto* memory = reinterpret_cast<const int*>(device.memory);
  report("l1_latency", 1, cyclesOf(device, [&] { chaseL1<<<1, 1>>>(memory, device.cycles); }) / kTrips, "cycles");
  for (const int readers : {0, 1, 2, 3, 4, 7, 11, 15, 23, 31}) {
    const auto fill = [&] { fillBeside<<<1, 32 * (1 + readers)>>>(memory, device.cycles); };
    report("fill_latency_beside_readers", readers, cyclesOf(device, fill) / kTrips, "cycles");
  }
  unsigned seed = 0;
  for (const int loads : {1, 2, 4, 8, 16, 32, 64, 128}) {
    const auto l2 = [&] { chase<true><<<1, loads>>>(memory, 4 * kMiB / 128 - 1, 0, device.cycles); };
    const auto dram = [&] {
      chase<true><<<1, loads>>>(memory, kMemoryBytes / 128 - 1, seed += 1 << 20, device.cycles);
    };
    report("l2_slowest_latency", loads, cyclesOf(device, l2) / kTrips, "cycles");
    report("dram_slowest_latency", loads, cyclesOf(device, dram) / kTrips, "cycles");
  }
}

}  // namespace

void measureMemory(const Device& device) {
  check(cudaMemset(device.memory, 0, kMemoryBytes));
  measureLatencies(device);
  measureOneSm(device);

  constexpr unsigned kElements = 1024 * kMiB / 16;
  constexpr double kKilobytes = kElements * 16.0 / 1000;
  for (const unsigned mebibytes : {4, 16, 1024}) {
    const Pattern pattern{1, 1, static_cast<unsigned>(mebibytes * kMiB / 16)};
    report("read_bandwidth", mebibytes,
           kKilobytes / streamMicroseconds<float4, Direction::Read>(device, pattern, kElements), "GB/s");
    report("write_bandwidth", mebibytes,
           kKilobytes / streamMicroseconds<float4, Direction::Write>(device, pattern, kElements), "GB/s");
    report("copy_bandwidth", mebibytes,
           2 * kKilobytes / streamMicroseconds<float4, Direction::Copy>(device, pattern, kElements), "GB/s");
  }
  // What a second launch finds in L2 of what the first one read.
  for (const unsigned mebibytes : {8, 16, 20, 24, 28, 32, 36, 40, 48, 56, 64, 96}) {
    const unsigned elements = mebibytes * kMiB / 16;
    report("reread_time", mebibytes, streamMicroseconds<float4, Direction::Read>(device, {1, 1, kElements}, elements),
           "us");
  }

  // The same with one sector of each line: if the step is at the same span, L2 holds lines and not sectors.
  for (const unsigned mebibytes : {16, 32, 48, 64, 96, 128}) {
    const unsigned lines = mebibytes * kMiB / 128;
    const double time = streamMicroseconds<float, Direction::Read>(device, {1, 32, kElements / 8}, lines);
    report("sparse_reread", mebibytes, lines / time / 1000, "runs/ns");
  }

  measureRuns<Direction::Read>(device, "l2_read_runs", 8 * kMiB, true);
  measureRuns<Direction::Write>(device, "l2_write_runs", 8 * kMiB, true);
  measureRuns<Direction::Read>(device, "dram_ordered_read_runs", 1024 * kMiB, false);
  measureRuns<Direction::Write>(device, "dram_ordered_write_runs", 1024 * kMiB, false);
  measureRuns<Direction::Read>(device, "dram_random_read_runs", 1024 * kMiB, true);
  measureRuns<Direction::Write>(device, "dram_random_write_runs", 1024 * kMiB, true);

  measureWaves(device);
  measureLoadedLatency<float>(device, "dram_loaded_4", 2048 * kMiB);
  measureLoadedLatency<float4>(device, "dram_loaded_16", 2048 * kMiB);
  measureLoadedLatency<float>(device, "l2_loaded_4", 8 * kMiB);
  measureLoadedLatency<float4>(device, "l2_loaded_16", 8 * kMiB);
}
