#pragma once

#include <string>
#include <vector>

#include "jit/module.h"

namespace kiln {

/// JIT kernels in one file, for machines that cannot compile them. docs/jit.md gives the format.
struct Bundle {
  struct Item {
    JitRecord record;
    std::string binary;

    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.record, self.binary);
    }
  };

  /// Every kernel in the cache, marked as imported.
  static Bundle of(const Store& store);
  /// Throws a configuration Error for a file that is damaged, of another format, or no bundle.
  static Bundle read(const std::string& file);

  /// Throws a configuration Error for a kernel that could not be cached, as nothing says what it was made
  /// from.
  void add(const JitBinary& binary);
  void write(const std::string& file) const;
  /// Its kernels take the place of those that the cache had for the same requests. Throws Error.
  void import_into(Store& store) const;

  std::vector<Item> items;
};

}  // namespace kiln
