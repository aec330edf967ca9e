// What a warm request costs, beside a table that is keyed as CATLASS's JIT keys its own.

#include <benchmark/benchmark.h>

// The EVP interface would add its own look-ups to the baseline.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <mutex>
#include <unordered_map>

#include "kiln/jit.h"

namespace {

kiln::JitRequest matmul_request() {
  kiln::JitRequest request;
  request.source = "scale.cpp";
  request.soc = "host";
  request.defines = {{"CATLASS_KERNEL_NAME", "basic_matmul"},
                     {"CATLASS_JIT_KERNEL_NAME", "basic_matmul_half_half_half_RowMajor_RowMajor_RowMajor"},
                     {"CATLASS_JIT_ELEMENT_A", "half"},
                     {"CATLASS_JIT_ELEMENT_B", "half"},
                     {"CATLASS_JIT_ELEMENT_C", "half"},
                     {"CATLASS_JIT_LAYOUT_A", "RowMajor"},
                     {"CATLASS_JIT_LAYOUT_B", "RowMajor"},
                     {"CATLASS_JIT_LAYOUT_C", "RowMajor"},
                     {"CATLASS_JIT_TILE", "Shape<128, 256>"},
                     {"FACTOR", "3"}};
  return request;
}

/// Sorts the macros, joins them, and looks up their SHA-256 under one mutex.
class Baseline {
 public:
  using Macros = std::unordered_map<std::string, std::string>;

  void* get(const Macros& macros) {
    std::vector<std::pair<std::string, std::string>> items(macros.begin(), macros.end());
    items.emplace_back("__ARCH__", "2201");
    items.emplace_back("__KT__", "0");
    std::sort(items.begin(), items.end());
    std::string text;
    for (const auto& [name, value] : items) text += name + "=" + value + "&";
    const std::string key = sha256(text);
    const std::lock_guard lock(mutex_);
    return table_[key];
  }

 private:
  static std::string sha256(const std::string& text) {
    SHA256_CTX context;
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256_Init(&context);
    SHA256_Update(&context, text.data(), text.size());
    SHA256_Final(digest.data(), &context);
    std::array<char, 2 * SHA256_DIGEST_LENGTH + 1> hex{};
    for (std::size_t i = 0; i < digest.size(); ++i) std::snprintf(&hex[2 * i], 3, "%02x", digest[i]);
    return hex.data();
  }

  std::mutex mutex_;
  std::unordered_map<std::string, void*> table_;
};

template <typename Get>
void measure(const char* name, Get get) {
  benchmark::RegisterBenchmark(name, [get](benchmark::State& state) {
    while (state.KeepRunning()) benchmark::DoNotOptimize(get());
  })->ThreadRange(1, 8);
}

}  // namespace

int main(int argc, char** argv) {
  const kiln::JitOptions options{KILN_SOURCE_DIR "/examples/jit"};
  const kiln::Session session;
  const kiln::Jit jit(session, options);
  const kiln::JitRequest request = matmul_request();
  const kiln::PreparedRequest prepared(request);
  jit.get(request);
  Baseline baseline;
  const Baseline::Macros macros(request.defines.begin(), request.defines.end());

  measure("baseline", [&] { return baseline.get(macros); });
  measure("warm_get", [&] { return jit.get(request).address(); });
  measure("prepared_get", [&] { return jit.get(prepared).address(); });
  benchmark::RegisterBenchmark("disk_hit", [&](benchmark::State& state) {
    while (state.KeepRunning()) kiln::Jit(session, options).get(request);
  })->Unit(benchmark::kMicrosecond);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
