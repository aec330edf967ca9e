#include "cache/build_log.h"

#include <algorithm>

namespace kiln {
namespace {

struct Stored {
  std::vector<BuildLog::Record> records;
  std::vector<BuildLog::Reason> reasons;

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.records, self.reasons);
  }
};

}  // namespace

BuildLog::BuildLog(Store* store, const std::string& project)
    : store_(project.empty() ? nullptr : store), name_(Digest::of(project)) {
  std::optional<Stored> stored =
      store_ != nullptr ? store_->load<Stored>(Store::Area::build_logs, name_) : std::nullopt;
  if (!stored) return;
  existed_ = true;
  records_.reserve(stored->records.size());
  for (const Record& record : stored->records) records_.emplace(record.step, record);
  last_reasons_ = std::move(stored->reasons);
}

BuildLog::Record BuildLog::find(const Digest& step) const {
  const std::lock_guard lock(mutex_);
  const auto found = records_.find(step);
  return found == records_.end() ? Record() : found->second;
}

void BuildLog::update(Record record) {
  const std::lock_guard lock(mutex_);
  Record& old = records_[record.step];
  if (record.milliseconds == 0) {
    if (old.key == record.key && old.footprint == record.footprint) return;
    record.milliseconds = old.milliseconds;
    record.peak_memory = old.peak_memory;
  }
  old = record;
  changed_ = true;
}

void BuildLog::explain(std::string step, std::string text) {
  const std::lock_guard lock(mutex_);
  reasons_.push_back({std::move(step), std::move(text)});
}

std::string BuildLog::latest_reason() const {
  const std::lock_guard lock(mutex_);
  const auto found =
      std::find_if(reasons_.rbegin(), reasons_.rend(), [](const Reason& r) { return !r.step.empty(); });
  return found == reasons_.rend() ? "" : found->text;
}

void BuildLog::note(const std::string& text) {
  const std::lock_guard lock(mutex_);
  if (notes_.insert(text).second) reasons_.push_back({"", text});
}

std::set<std::string> BuildLog::notes() const {
  const std::lock_guard lock(mutex_);
  return notes_;
}

void BuildLog::save() {
  const std::lock_guard lock(mutex_);
  if (store_ == nullptr || (!changed_ && reasons_.empty() && last_reasons_.empty())) return;
  Stored stored{{}, reasons_};
  std::stable_sort(stored.reasons.begin(), stored.reasons.end(),
                   [](const Reason& a, const Reason& b) { return a.step < b.step; });
  for (const auto& [step, record] : records_) stored.records.push_back(record);
  store_->save(Store::Area::build_logs, name_, stored);
}

}  // namespace kiln
