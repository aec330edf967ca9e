#include "cache/statistics.h"

#include <sys/file.h>
#include <unistd.h>

#include "cache/cleanup.h"

namespace kiln {
namespace {

constexpr std::string_view kFile = "ledger";

Statistics parse(const std::optional<std::string>& bytes) {
  return decode<Statistics>(bytes.value_or("")).value_or(Statistics());
}

}  // namespace

Statistics read_statistics(const Store& store) {
  return parse(try_read_file(join_path(store.root(), kFile)));
}

Statistics update_statistics(const Store& store, const std::function<void(Statistics&)>& change) {
  const UninheritedFd file = store.open_shared(kFile);
  if (!file) return {};
  ::flock(file->get(), LOCK_EX);
  const std::string old = file->read_all().value_or("");
  Statistics statistics = parse(old);
  change(statistics);
  const std::string bytes = encode(statistics);
  const bool written = (old.size() <= bytes.size() || ::ftruncate(file->get(), 0) == 0) &&
                       ::pwrite(file->get(), bytes.data(), bytes.size(), 0) > 0;
  ::flock(file->get(), LOCK_UN);
  return written ? statistics : Statistics();
}

void add_counts_and_trim(Store& store, const Statistics& counts) {
  const std::int64_t growth = store.take_growth();
  const Statistics totals = update_statistics(store, [&](Statistics& statistics) {
    statistics.size += growth;
    statistics.hits += counts.hits;
    statistics.misses += counts.misses;
    statistics.uncacheable += counts.uncacheable;
    statistics.passed_through += counts.passed_through;
  });
  // Trimming walks the whole cache, so it frees enough not to be needed again soon.
  const std::uint64_t cap = store.settings().max_size;
  if (cap != 0 && totals.size > static_cast<std::int64_t>(cap)) trim(store, cap / 10 * 8, cap / 10);
}

}  // namespace kiln
