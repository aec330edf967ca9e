#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cann/generate/host_tiling.h"

namespace kiln::cann {

/// How a chip's cores get tiling data out of global memory. Not used under `ASCENDC_CPU_DEBUG`.
struct TilingAccess {
  /// The macro that the compiler predefines for the core that reads global memory directly, if there is one.
  std::string direct_core_macro;
  /// The call by which the other cores fetch `bytes` bytes, or `blocks` blocks of 32, from `source` into the
  /// unified buffer at `buffer`.
  std::string staging_call = "copy_gm_to_ubuf(buffer, source, 0, 1, blocks, 0, 0)";
  /// The compiler has `copy_data_align64`.
  bool block_copy = true;
  /// Local copies are references to raw bytes, so no constructor runs.
  bool skip_constructors = false;
  /// The compiler copes with pointers to const tiling data.
  bool const_data = true;
};

struct TilingHeaderSpec {
  TilingAccess access;
  /// What `GET_TILING_DATA` declares; with a static shape, the struct of its key. Empty if there is none.
  std::string default_struct;
  /// Declared by the header. Empty if the kernel declares its own.
  std::vector<HostTilingStruct> host_structs;
  /// For `REGISTER_NONE_TILING`: each macro that names a struct records its size.
  bool measure_each_use = false;
  /// Under `-DCONST_TILING` the data are constants, which `bake_constant` must fill in at
  /// `kStaticTilingMarker`.
  bool constant_data = false;
};

/// The sizes of tiling structs are the first 64-bit word of each section whose name starts with this. The
/// largest is the operator's tiling size.
inline constexpr std::string_view kTilingSizeSectionPrefix = ".ascendc_tiling.";

inline constexpr std::string_view kStaticTilingMarker = "@@STATIC_VALUE_tiling_data@@";

/// The header that every compile includes first. It defines `GET_TILING_DATA` and its relatives.
std::string generate_tiling_header(const TilingHeaderSpec& spec);

}  // namespace kiln::cann
