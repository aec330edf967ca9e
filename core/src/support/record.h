#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "kiln/job.h"
#include "support/digest.h"

// The binary form of what the cache stores. A type takes part by listing its fields once:
//
//   template <typename Self, typename Io> static void fields(Self& self, Io& io) { io(self.a, self.b); }

namespace kiln {

template <typename T>
inline constexpr bool kStoredAsBytes =
    std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Digest>;

class RecordWriter {
 public:
  template <typename... T>
  void operator()(const T&... values) {
    (put(values), ...);
  }
  std::string bytes;

 private:
  void put(const std::string& text) {
    put(static_cast<std::uint32_t>(text.size()));
    bytes += text;
  }
  void put(const Path& path) { (*this)(path.root, path.name); }
  template <typename T>
  void put(const std::vector<T>& items) {
    put(static_cast<std::uint32_t>(items.size()));
    for (const T& item : items) put(item);
  }
  template <typename T>
  void put(const T& value) {
    if constexpr (kStoredAsBytes<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      T::fields(value, *this);
    }
  }
};

class RecordReader {
 public:
  explicit RecordReader(std::string_view bytes) : rest_(bytes) {}

  template <typename... T>
  void operator()(T&... values) {
    (get(values), ...);
  }
  bool read_whole() const { return good_ && rest_.empty(); }

 private:
  std::string_view take(std::size_t size) {
    good_ = good_ && size <= rest_.size();
    const std::string_view taken = rest_.substr(0, good_ ? size : 0);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::uint32_t count() {
    std::uint32_t size = 0;
    get(size);
    good_ = good_ && size <= rest_.size();
    return good_ ? size : 0;
  }
  void get(std::string& text) { text = take(count()); }
  void get(bool& flag) { flag = take(1) == "\1"; }
  void get(Root& root) {
    std::underlying_type_t<Root> number = 0;
    get(number);
    good_ = good_ && number >= 0 && number <= static_cast<int>(Root::checkout);
    root = good_ ? static_cast<Root>(number) : Root::none;
  }
  void get(Path& path) { (*this)(path.root, path.name); }
  template <typename T>
  void get(std::vector<T>& items) {
    items.resize(count());
    for (T& item : items) get(item);
  }
  template <typename T>
  void get(T& value) {
    if constexpr (kStoredAsBytes<T>) {
      const std::string_view bytes = take(sizeof value);
      if (good_) std::memcpy(&value, bytes.data(), sizeof value);
    } else {
      T::fields(value, *this);
    }
  }

  std::string_view rest_;
  bool good_ = true;
};

template <typename T>
std::string encode(const T& value) {
  RecordWriter writer;
  writer(value);
  return std::move(writer.bytes);
}

template <typename T>
std::optional<T> decode(std::string_view bytes) {
  T value{};
  RecordReader reader(bytes);
  reader(value);
  if (!reader.read_whole()) return std::nullopt;
  return value;
}

}  // namespace kiln
