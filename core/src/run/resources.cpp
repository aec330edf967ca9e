#include "run/resources.h"

#include <sched.h>

#include <algorithm>
#include <limits>
#include <thread>

#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

using Number = std::optional<std::uint64_t>;

Number word_of(const std::string& file, std::size_t index = 0) {
  const std::string text = try_read_file(file).value_or("");
  const std::vector<std::string_view> words = split(text, " \n");
  return index < words.size() ? parse_number(words[index]) : std::nullopt;
}

Number word_after(const std::string& file, std::string_view name) {
  const std::string text = try_read_file(file).value_or("");
  const std::vector<std::string_view> words = split(text, " \n");
  const auto found = std::find(words.begin(), words.end(), name);
  return words.end() - found >= 2 ? parse_number(found[1]) : std::nullopt;
}

void limit_cpus(Resources& resources, Number quota, Number period) {
  if (!quota || period.value_or(0) == 0) return;
  resources.cpus =
      static_cast<unsigned>(std::clamp<std::uint64_t>((*quota + *period - 1) / *period, 1, resources.cpus));
}

/// The figure named `usage` leaves out the page cache, which the kernel gives up when asked.
void limit_memory(Resources& resources, const std::string& folder, const char* limit_file,
                  const char* usage) {
  const Number limit = word_of(join_path(folder, limit_file));
  if (!limit) return;
  const std::uint64_t used = word_after(folder + "/memory.stat", usage).value_or(0);
  resources.total_memory = std::min(resources.total_memory, *limit);
  resources.memory = std::min(resources.memory, *limit - std::min(*limit, used));
}

void apply_cgroup(Resources& resources, const std::string& folder) {
  limit_cpus(resources, word_of(folder + "/cpu.max"), word_of(folder + "/cpu.max", 1));
  limit_cpus(resources, word_of(folder + "/cpu.cfs_quota_us"), word_of(folder + "/cpu.cfs_period_us"));
  limit_memory(resources, folder, "memory.max", "anon");
  limit_memory(resources, folder, "memory.limit_in_bytes", "total_rss");
}

unsigned affinity_count() {
  cpu_set_t cpus;
  if (::sched_getaffinity(0, sizeof cpus, &cpus) == 0) return static_cast<unsigned>(CPU_COUNT(&cpus));
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace

Resources available_resources(const std::string& root) {
  const auto machine_memory = [&](std::string_view name) {
    return word_after(root + "/proc/meminfo", name).value_or(std::numeric_limits<std::uint32_t>::max()) *
           1024;
  };
  Resources resources{affinity_count(), machine_memory("MemAvailable:"), machine_memory("MemTotal:")};
  const std::string memberships = try_read_file(root + "/proc/self/cgroup").value_or("");
  for (const std::string_view line : split(memberships, "\n")) {
    // "id:controllers:path", with no controllers in version 2.
    const std::string_view rest = line.substr(line.find(':') + 1);
    const std::string_view controllers = rest.substr(0, rest.find(':'));
    if (!controllers.empty() && !contains(controllers, "cpu") && !contains(controllers, "memory")) continue;
    const std::string mount = join_path(root + "/sys/fs/cgroup", controllers);
    for (std::string_view path = rest.substr(rest.find(':') + 1); path.size() > 1; path = parent_of(path)) {
      apply_cgroup(resources, mount + std::string(path));
    }
    apply_cgroup(resources, mount);
  }
  return resources;
}

}  // namespace kiln
