#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kiln/error.h"

namespace kiln::cann {

struct HostTilingField {
  std::string type;
  std::string name;
  std::optional<std::uint64_t> length;  ///< Set for an array.
  bool is_struct = false;               ///< One of the user's, or else of the toolkit's library.
  Location where;
};

/// What stands between `BEGIN_TILING_DATA_DEF` and `END_TILING_DATA_DEF`.
struct HostTilingStruct {
  std::string name;
  std::vector<HostTilingField> fields;
  bool measured = false;  ///< A key that is built uses it, so it counts towards the operator's tiling size.
  Location where;
  bool is_padded = false;  ///< Its fields include the padding, as when the host's library lists them.
};

/// A file named by `tiling_header`, as it is on disk.
struct HostTilingFile {
  std::string name;  ///< For messages.
  std::string text;
};

/// The host-side structs of one operator.
struct HostTiling {
  /// All that are registered for the operator, each after those nested in it.
  std::vector<HostTilingStruct> structs;
  std::string default_struct;
  /// The keys that have a struct of their own.
  std::map<std::uint64_t, std::string> key_structs;
  /// The largest of them, if the host's library says so; else 0.
  std::uint64_t reported_size = 0;

  const std::string& struct_for(std::uint64_t key) const;
};

/// Reads the structs that `files` register for the operator `op_type` and its `keys`. If they register a
/// single operator, its name does not matter. `#include` is not followed. Errors give the file and line.
HostTiling read_host_tiling(const std::vector<HostTilingFile>& files, const std::string& op_type,
                            const std::vector<std::uint64_t>& keys);

}  // namespace kiln::cann
