#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cann/commands.h"
#include "cann/generate/wrapper.h"
#include "cann/header_map.h"
#include "cann/scan/discovery.h"

namespace kiln::cann {

/// The front of an Ascend C build, for the device or the CPU: discovery, the tiling header, and compiles of a
/// wrapper around the user's source.
class KernelSource {
 public:
  /// The first two arguments must outlive this.
  KernelSource(const Binary& binary, Commands& commands, Path compiler);

  /// Preprocesses for each of `cores`, scans the result and writes the tiling header. Then calls `next`.
  void discover(Steps& steps, std::vector<Core> cores, std::function<void(Steps&)> next);

  /// What the source declares, with the keys, types and structs of the project file applied.
  const Discovery& found() const { return found_; }
  /// The keys to build. Each names its tiling struct, if there is one.
  const std::vector<TilingKey>& keys() const { return keys_; }
  /// Whether the objects will have sections that hold the sizes of tiling structs.
  bool measures_tiling() const {
    return binary_.script ? found_.declares_its_tiling()
                          : !default_struct_.empty() || found_.no_registered_tiling;
  }
  /// Of a static shape's tiling data, or as the host's library reports it; else 0.
  std::size_t known_tiling_size() const { return known_tiling_size_; }

  /// A wrapper with all but its keys and what is particular to the chip.
  WrapperSpec wrapper(WrapperKind kind) const;
  /// The part of a wrapper's compile that all keys share.
  Args line(const Commands::Occasion& occasion) const;
  /// Compiles `wrapper` for `key`. `line` comes from line(), and may have grown.
  Job job(std::string variant, Args line, const Path& wrapper, std::uint64_t key, const Path& output) const;
  /// The flag that names the wrapper's entry `symbol`.
  Arg name_wrapper(const std::string& symbol) const;
  /// Adds the flag that renames the user's entry, so that keys do not clash.
  void rename_entry(Args& line, std::uint64_t key, const std::string& suffix = {}) const;
  /// What the keys' compiles have in common.
  std::shared_ptr<const Prefix> shared_prefix(WrapperKind kind) const;

  /// Writes a generated source, and publishes it if the user wants such files kept.
  void write(Steps& steps, const Path& file, std::string text) const;

 private:
  void scan(Steps& steps, const std::vector<Core>& cores, std::function<void(Steps&)> next);
  ScanOptions scan_options() const;
  void apply_declared_keys();
  void keep_only_key(const Value& wanted);
  void find_unmeasured_structs();
  HostTiling declared_host_tiling(const std::vector<std::string>& contents) const;
  void write_tiling_header(Steps& steps, const HostTiling& host, const std::string& static_data);
  std::vector<WrapperParameter> parameters() const;

  const Binary& binary_;
  Commands& commands_;
  Path compiler_;
  HeaderMap header_map_;
  Args prefix_;  ///< Starts each line.
  Args suffix_;  ///< Ends it.
  Discovery found_;
  std::vector<TilingKey> keys_;
  std::string default_struct_;
  std::vector<std::string> unmeasured_structs_;
  std::size_t known_tiling_size_ = 0;
};

}  // namespace kiln::cann
