#include "jit/records.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "support/install.h"
#include "support/text.h"

// The records of a request are stored as the entries of a manifest, with the provenance in the place of a
// footprint. So the cache trims and verifies them like any other result.

namespace kiln {
namespace {

using Area = Store::Area;

constexpr std::string_view kPrefix = "jit request, format 1: ";

std::string description_of(const Digest& request) {
  return std::string(kPrefix) + encode(request);
}

std::vector<JitRecord> records_in(const Store& store, const Manifest& manifest) {
  if (!starts_with(manifest.description, kPrefix)) return {};
  const auto request = decode<Digest>(std::string_view(manifest.description).substr(kPrefix.size()));
  std::vector<JitRecord> records;
  for (const Entry& entry : manifest.entries) {
    auto provenance = decode<Provenance>(store.read_blob(entry.footprint).value_or(""));
    if (request && provenance && entry.outputs.size() == 1)
      records.push_back({*request, std::move(*provenance), entry.outputs[0].blob});
  }
  return records;
}

enum class Match { differs, has_gaps, whole };

Match compare(const Provenance& provenance, const Disk& disk) {
  Match match = Match::whole;
  for (const Footprint::File& file : provenance.files) {
    const Digest now = disk.look(file.path).digest;
    if (now && now != file.digest) return Match::differs;
    if (!now) match = Match::has_gaps;
  }
  return match;
}

}  // namespace

std::vector<JitRecord> read_records(const Store& store, const Digest& request) {
  return records_in(
      store, store.load<Manifest>(Area::manifests, Digest::of(description_of(request))).value_or(Manifest()));
}

std::vector<JitRecord> list_records(const Store& store) {
  std::vector<JitRecord> newest;
  for (const char digit : std::string_view("0123456789abcdef")) {
    for (const std::string& file : files_in(join_path(store.folder_of(Area::manifests), {&digit, 1}), "*")) {
      const auto manifest = decode<Manifest>(Store::read_checksummed(file, false).value_or(""));
      std::set<std::string> folders;
      for (JitRecord& record : records_in(store, manifest.value_or(Manifest()))) {
        if (folders.insert(record.provenance.folder).second) newest.push_back(std::move(record));
      }
    }
  }
  return newest;
}

bool write_record(Store& store, const JitRecord& record, std::string_view binary) {
  const std::string provenance = encode(record.provenance);
  Entry entry{Digest::of(provenance)};
  entry.outputs.push_back({record.binary, true});
  const auto is_newest = [&] {
    const std::vector<JitRecord> records = read_records(store, record.request);
    return !records.empty() && encode(records.front()) == encode(record);
  };
  if (is_newest() && store.read_blob(record.binary)) return true;
  if (!store.write_blob(record.binary, binary) || !store.write_blob(entry.footprint, provenance))
    return false;
  store.add(description_of(record.request), std::move(entry), 0);
  return is_newest();
}

void remove_records(const Store& store, const Digest& request) {
  ::unlink(store.path_of(Area::manifests, Digest::of(description_of(request))).c_str());
}

std::optional<JitRecord> choose_record(const std::vector<JitRecord>& records, const Disk& disk) {
  std::vector<const JitRecord*> foreign;
  const JitRecord* own = nullptr;
  for (const JitRecord& record : records) {
    const Provenance& provenance = record.provenance;
    const Match match = compare(provenance, disk);
    if (match == Match::whole) return record;
    if (match == Match::differs) continue;
    if (provenance.folder.empty() || provenance.folder == disk.roots[Root::project]) {
      if (own == nullptr) own = &record;
    } else if (provenance.imported) {
      foreign.push_back(&record);
    }
  }
  if (own != nullptr) return *own;
  if (foreign.empty()) return std::nullopt;
  for (const JitRecord* other : foreign) {
    if (other->binary == foreign[0]->binary) continue;
    throw Error(
        ErrorKind::configuration,
        "bundles hold different kernels for this request, made in " + foreign[0]->provenance.folder +
            " and " + other->provenance.folder +
            ", and the sources are not here to tell which is meant; export from a cache of one project");
  }
  return *foreign[0];
}

}  // namespace kiln
