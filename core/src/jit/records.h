#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cache/footprint.h"
#include "cache/store.h"

// The results of steps are keyed by their tools, so a machine without those cannot find them. Beside them
// the JIT keeps records, which are keyed by request.

namespace kiln {

/// What a library was made from.
struct Provenance {
  std::string label;  ///< Of the request, with its SoC.
  std::string tools;
  /// The user's sources and headers; not the toolchain's.
  std::vector<Footprint::File> files;
  /// Where the relative ones among them were; empty if there are none.
  std::string folder;
  bool imported = false;

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.label, self.tools, self.files, self.folder, self.imported);
  }
};

struct JitRecord {
  Digest request;
  Provenance provenance;
  Digest binary;

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.request, self.provenance, self.binary);
  }
};

/// The records of one request, newest first.
std::vector<JitRecord> read_records(const Store& store, const Digest& request);
/// The newest record of each request and folder.
std::vector<JitRecord> list_records(const Store& store);
/// Stores a record, and its binary if that is missing. False if the cache cannot be written.
bool write_record(Store& store, const JitRecord& record, std::string_view binary);
void remove_records(const Store& store, const Digest& request);

/// The first record that no file on this disk contradicts. A deployment may lack the sources, so a missing
/// file contradicts nothing; but it throws Error if records from several folders then fit equally well.
std::optional<JitRecord> choose_record(const std::vector<JitRecord>& records, const Disk& disk);

}  // namespace kiln
