#include "jit/bundle.h"

#include <algorithm>
#include <unordered_set>

#include "cache/statistics.h"
#include "support/text.h"

namespace kiln {
namespace {

constexpr std::string_view kMagic = "kiln bundle ";
constexpr std::string_view kFormat = "1";

std::string first_line() {
  return std::string(kMagic).append(kFormat) + "\n";
}

}  // namespace

Bundle Bundle::of(const Store& store) {
  Bundle bundle;
  for (JitRecord& record : list_records(store)) {
    std::optional<std::string> binary = store.read_blob(record.binary);
    record.provenance.imported = true;
    if (binary) bundle.items.push_back({std::move(record), std::move(*binary)});
  }
  return bundle;
}

Bundle Bundle::read(const std::string& file) {
  const auto refusal = [&](const std::string& reason) {
    return Error(ErrorKind::configuration, file + " " + reason);
  };
  const std::string contents = read_file(file);
  std::string_view rest = contents;
  if (!starts_with(rest, kMagic)) throw refusal("is not a bundle; make one with 'kiln cache export'");
  if (!starts_with(rest, first_line())) {
    throw refusal("is not in bundle format " + std::string(kFormat) +
                  "; export it with the release of kiln that is to read it");
  }
  rest.remove_prefix(first_line().size());
  const std::string_view body = rest.substr(std::min(rest.size(), sizeof(Digest)));
  const bool intact = decode<Digest>(rest.substr(0, sizeof(Digest))) == Digest::of(body);
  std::optional<std::vector<Item>> items = intact ? decode<std::vector<Item>>(body) : std::nullopt;
  const auto is_sound = [](const Item& item) {
    return item.record.provenance.imported && Digest::of(item.binary) == item.record.binary;
  };
  if (!items || !std::all_of(items->begin(), items->end(), is_sound))
    throw refusal("is damaged or cut short; copy or export it again");
  return {std::move(*items)};
}

void Bundle::add(const JitBinary& binary) {
  if (!binary.record) {
    throw Error(ErrorKind::configuration,
                "only a kernel that is cached can be exported, and " +
                    (binary.why_not_cached.empty() ? "there is no cache that can be written"
                                                   : "this one is not: " + binary.why_not_cached));
  }
  const auto is_same = [&](const Item& item) { return item.record.request == binary.record->request; };
  if (std::any_of(items.begin(), items.end(), is_same)) return;
  items.push_back({*binary.record, binary.bytes});
  items.back().record.provenance.imported = true;
}

void Bundle::write(const std::string& file) const {
  const std::string body = encode(items);
  write_file(file, first_line() + encode(Digest::of(body)) + body);
}

void Bundle::import_into(Store& store) const {
  // A trim keeps four fifths of the cap.
  const std::uint64_t room = store.settings().max_size / 10 * 8;
  const std::uint64_t size = encode(items).size();
  if (room != 0 && size > room) {
    throw Error(ErrorKind::configuration, "the bundle needs " + format_size(size) + ", but the cache keeps " +
                                              format_size(room) + "; raise KILN_CACHE_MAX_SIZE");
  }
  std::unordered_set<Digest> replaced;
  for (auto item = items.rbegin(); item != items.rend(); ++item) {
    if (replaced.insert(item->record.request).second) remove_records(store, item->record.request);
    if (!write_record(store, item->record, item->binary))
      throw Error(ErrorKind::io, "cannot write to the cache in " + store.settings().folder);
  }
  add_counts_and_trim(store, {});
}

}  // namespace kiln
