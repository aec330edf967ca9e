#include "watch/record.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <unordered_set>

#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

using Observation = ToolRecord::Observation;

/// The kernel makes up what is in these, and /dev/shm is the one ordinary folder among them.
bool is_ignored(std::string_view path) {
  return is_within(path, "/proc") || is_within(path, "/sys") ||
         (is_within(path, "/dev") && !is_within(path, "/dev/shm"));
}

/// Nothing if the record ends inside an event.
std::optional<std::vector<Observation>> parse_events(std::string_view bytes, const std::string& real_folder) {
  std::vector<Observation> events;
  while (!bytes.empty()) {
    WatchEvent event{};
    if (bytes.size() < sizeof event) return std::nullopt;
    std::memcpy(&event, bytes.data(), sizeof event);
    bytes.remove_prefix(sizeof event);
    if (std::uint64_t{event.sizes[0]} + event.sizes[1] + event.sizes[2] > bytes.size()) return std::nullopt;
    const auto take = [&](std::size_t size) {
      return std::exchange(bytes, bytes.substr(size)).substr(0, size);
    };
    const std::string_view base = take(event.sizes[0]);
    const std::string_view path = take(event.sizes[1]);
    std::string whole = base == real_folder ? std::string(path)
                        : path == "."       ? std::string(base)
                                            : join_path(base, path);

    events.push_back({event, std::move(whole), std::string(take(event.sizes[2]))});
  }
  return events;
}

/// Each program that was started must report in, under the path that it was started by. A count would not
/// do: a static program that runs a dynamic one in its place would pass for it.
std::string find_gap(const std::vector<Observation>& events, const std::string& program) {
  std::map<std::string, int> awaited = {{program, 1}};
  std::map<std::uint32_t, std::string> names;
  for (const auto& [event, path, value, seeks_modules] : events) {
    if (event.kind == kWatchStarted) names[event.process] = path;
    if (event.kind == kWatchLostTrack) return names[event.process] + " " + value;
    if (event.kind == kWatchWillStart) ++awaited[path];
    if (event.kind == kWatchStarted || event.kind == kWatchDidNotStart) --awaited[path];
  }
  for (const auto& [path, count] : awaited) {
    if (count > 0)
      return path + " did not report in; it may be static, setuid or foreign, or have a cleared environment";
  }
  for (const auto& [path, count] : awaited) {
    if (count < 0) return path + " was started in a way that kiln cannot see";
  }
  return {};
}

/// Before it lists a folder of its search path, Python examines it twice: whether it is one, and its time.
void mark_module_searches(std::vector<Observation>& events) {
  std::map<std::uint32_t, std::pair<std::string_view, int>>
      examined;  // By each Python process: what, and how often.
  for (Observation& seen : events) {
    const std::uint32_t kind = seen.event.kind;
    if (kind == kWatchStarted) examined.erase(seen.event.process);
    if (kind == kWatchRan && starts_with(name_of(seen.path), "python")) examined[seen.event.process];
    const auto python = examined.find(seen.event.process);
    if (python == examined.end()) continue;
    auto& [path, count] = python->second;
    seen.seeks_modules = kind == kWatchListed && path == seen.path && count >= 2;
    count = kind != kWatchExamined ? 0 : path == seen.path ? count + 1 : 1;
    path = seen.path;
  }
}

/// LLD opens the file that it replaces and unlinks it at once, so that another thread bears the cost of
/// freeing it. It reads none of it.
void forget_opens_for_unlinking(std::vector<Observation>& events) {
  std::map<std::uint32_t, Observation*> latest;  // Of each LLD process.
  for (Observation& seen : events) {
    if (seen.event.kind == kWatchStarted) {
      latest.erase(seen.event.process);
      if (matches("ld.lld*", name_of(seen.path))) latest[seen.event.process] = &seen;
    }
    const auto lld = latest.find(seen.event.process);
    if (lld == latest.end() || seen.event.kind == kWatchExamined || seen.event.kind == kWatchReadLink)
      continue;
    Observation& before = *std::exchange(lld->second, &seen);
    if (seen.event.kind == kWatchRemoved && before.event.kind == kWatchRead && before.path == seen.path)
      before.event.kind = kWatchTested;
  }
}

/// Tells the files that the tool made from those that it depends on.
class OwnFiles {
 public:
  OwnFiles(const WatchedJob& job, const std::vector<Observation>& events, ToolRecord& record) : job_(job) {
    for (const std::string& output : job.outputs) made_.insert(absolute(output));
    const std::unordered_set<std::string> outputs = made_;
    std::unordered_set<std::string> read;
    std::set<std::pair<std::string, std::string>> created;
    for (const auto& [event, path, value, seeks_modules] : events) {
      if (event.kind != kWatchRead && (event.kind < kWatchCreated || event.kind > kWatchRemoved)) continue;
      std::string file = absolute(path);
      if (is_ignored(file)) continue;
      if (event.kind == kWatchAppended && !is_made(file)) record.appended.insert(file);
      if (event.kind == kWatchRemoved && !is_made(file) && record.appended.count(file) == 0)
        record.removed.insert(file);
      if (event.kind == kWatchRead && !is_made(file) && record.appended.count(file) == 0) read.insert(file);
      const bool is_temporary_log = event.kind == kWatchRemoved && record.appended.erase(file) != 0;
      if (event.kind != kWatchCreated && !is_temporary_log) continue;
      if (read.count(file) != 0) record.removed.insert(file);
      folders_.emplace(parent_of(file));
      if (outputs.count(file) == 0) created.emplace(file, place_of(path));
      made_.insert(std::move(file));
    }
    for (const auto& [name, place] : created) {
      const std::string& file = place;
      const auto is_it = [&](const std::string& output) { return is_same_file(file, output); };
      if ((!exists(file) && !is_link(file)) || std::any_of(job.outputs.begin(), job.outputs.end(), is_it))
        continue;
      record.left_behind.insert(file);
      if (read.count(name) == 0) record.removed.erase(name);  // It was only replaced.
    }
  }

  std::string absolute(const std::string& path) const {
    return normal_path(starts_with(path, "/") ? path : join_path(job_.folder, path));
  }

  /// The same, but it leaves ".." to the kernel, as that may follow a link, now or later.
  std::string place_of(const std::string& path) const {
    if (!contains(path, "..")) return absolute(path);
    return starts_with(path, "/") ? path : join_path(job_.folder, path);
  }

  bool is_made(std::string_view file) const {
    for (; file.size() > 1; file = parent_of(file)) {
      if (made_.count(std::string(file)) != 0) return true;
    }
    return false;
  }

  /// Such as $TMPDIR, which is often another for each job.
  bool holds_what_is_made(const std::string& folder) const { return folders_.count(folder) != 0; }

 private:
  const WatchedJob& job_;
  std::unordered_set<std::string> made_;
  std::unordered_set<std::string> folders_;
};

/// A compiler also looks for its own outputs, but only in order to replace them. So a file counts if a script
/// sought it, or if it is then read by another process than its maker and is no intermediate file.
std::set<std::string> find_made_if_missing(const std::vector<Observation>& events, const OwnFiles& own,
                                           const std::set<std::string>& left_behind) {
  std::map<std::uint32_t, bool> is_script;
  std::set<std::string> missed;
  std::map<std::string, std::uint32_t> makers;
  std::set<std::string> found;
  for (const auto& [event, path, value, seeks_modules] : events) {
    const std::string file = own.place_of(path);
    if (event.kind == kWatchStarted) is_script[event.process] = starts_with(magic_of(file), "#!");
    if (left_behind.count(file) == 0) continue;
    if (event.kind == kWatchMissed) (is_script[event.process] ? found : missed).insert(file);
    if (event.kind == kWatchCreated && missed.count(file) != 0) makers[file] = event.process;
    const auto maker = makers.find(file);
    if (event.kind == kWatchRead && maker != makers.end() && maker->second != event.process &&
        !contains(" .i .ii .bc .s .o .dwo ", " " + std::string(extension_of(file)) + " "))
      found.insert(file);
  }
  return found;
}

}  // namespace

ToolRecord read_record(std::string_view bytes, const WatchedJob& job) {
  ToolRecord record;
  std::optional<std::vector<Observation>> events = parse_events(bytes, real_path(job.folder));
  if (!events) return {{}, "its record is cut short"};
  // What a runner does before it starts the tool is no part of the result.
  const auto tool = std::find_if(events->begin(), events->end(), [&](const Observation& seen) {
    return seen.event.kind == kWatchStarted && seen.path == job.program;
  });
  if (tool != events->end()) events->erase(events->begin(), tool);
  record.gap = find_gap(*events, job.program);

  mark_module_searches(*events);
  forget_opens_for_unlinking(*events);

  const OwnFiles own(job, *events, record);
  if (!record.left_behind.empty())
    record.made_if_missing = find_made_if_missing(*events, own, record.left_behind);
  std::unordered_set<std::string> inputs;
  for (const std::string& input : job.inputs) inputs.insert(own.absolute(input));
  std::unordered_set<std::uint32_t> readers;
  for (Observation& seen : *events) {
    const std::uint32_t kind = seen.event.kind;
    record.read_calendar |= kind == kWatchReadCalendar && readers.count(seen.event.process) != 0;
    if (kind == kWatchGivenMacro) record.macros += seen.value + "\n";
    if (kind < kWatchRan || kind > kWatchResolved) continue;
    const std::string file = own.absolute(seen.path);
    if (kind == kWatchRead && (inputs.count(file) != 0 || own.is_made(file)))
      readers.insert(seen.event.process);
    // A tool may list $TMPDIR to clear up after itself, as nvcc does.
    const bool is_scratch = file == own.absolute(job.temporary_folder) && file != job.folder;
    const bool is_bookkeeping =
        ((kind != kWatchListed || is_scratch) && own.holds_what_is_made(file)) ||
        (kind != kWatchRead && (record.appended.count(file) != 0 || is_temporary(name_of(file))));
    if (!is_ignored(file) && !own.is_made(file) && !is_bookkeeping)
      record.observations.push_back(std::move(seen));
  }
  return record;
}

}  // namespace kiln
