#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string_view>

#include "support/file.h"

namespace kiln {

/// A client of GNU make's jobserver. Its first job needs no token; each further one holds one.
class Jobserver {
 public:
  /// Null unless MAKEFLAGS names a jobserver that this process can reach.
  static std::unique_ptr<Jobserver> connect(std::string_view makeflags);

  /// make's -j, or 0 if it does not say.
  unsigned size() const { return size_; }
  std::optional<char> take(std::chrono::milliseconds patience) const;
  void give_back(char token) const;

 private:
  Fd pipe_;
  unsigned size_ = 0;
};

}  // namespace kiln
