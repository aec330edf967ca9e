#include "cache/statistics.h"

#include <sys/file.h>
#include <unistd.h>

#include "cache/cleanup.h"

namespace kiln {
namespace {

constexpr std::string_view kFile = "ledger";

Ledger parse(const std::optional<std::string>& bytes) {
  return decode<Ledger>(bytes.value_or("")).value_or(Ledger());
}

}  // namespace

Ledger read_ledger(const Store& store) {
  return parse(try_read_file(join_path(store.root(), kFile)));
}

Ledger update_ledger(const Store& store, const std::function<void(Ledger&)>& change) {
  const Fd file = store.open_shared(kFile);
  if (!file) return {};
  ::flock(file.get(), LOCK_EX);
  const std::string old = file.read_all().value_or("");
  Ledger ledger = parse(old);
  change(ledger);
  const std::string bytes = encode(ledger);
  const bool written = (old.size() <= bytes.size() || ::ftruncate(file.get(), 0) == 0) &&
                       ::pwrite(file.get(), bytes.data(), bytes.size(), 0) > 0;
  ::flock(file.get(), LOCK_UN);
  return written ? ledger : Ledger();
}

void settle(Store& store, const Ledger& counts) {
  const std::int64_t growth = store.take_growth();
  const Ledger totals = update_ledger(store, [&](Ledger& ledger) {
    ledger.size += growth;
    ledger.hits += counts.hits;
    ledger.misses += counts.misses;
    ledger.uncacheable += counts.uncacheable;
    ledger.passed_through += counts.passed_through;
  });
  // Trimming walks the whole cache, so it frees enough not to be needed again soon.
  const std::uint64_t cap = store.settings().max_size;
  if (cap != 0 && totals.size > static_cast<std::int64_t>(cap)) trim(store, cap / 10 * 8, cap / 10);
}

}  // namespace kiln
