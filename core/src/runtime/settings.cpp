#include "runtime/settings.h"

#include <filesystem>

#include "support/text.h"

namespace kiln {
namespace {

Value variable(const Environment& environment, std::string_view name) {
  const std::string_view text = trim(environment[name]);
  return text.empty() ? Value() : Value(std::string(text), {std::make_shared<const std::string>(name)});
}

std::uint64_t size_from(const Environment& environment, std::string_view name, std::uint64_t otherwise) {
  const Value value = variable(environment, name);
  if (!value) return otherwise;
  const std::optional<std::uint64_t> size = parse_size(value.text());
  if (!size) value.fail("expected a size such as 500M or 5G, found '" + value.text() + "'");
  return *size;
}

std::string cache_folder(const Options& options) {
  const Environment& environment = options.environment;
  if (!options.cache_dir.empty()) return options.cache_dir;
  if (!environment["KILN_CACHE_DIR"].empty()) return environment["KILN_CACHE_DIR"];
  if (!environment["XDG_CACHE_HOME"].empty()) return join_path(environment["XDG_CACHE_HOME"], "kiln");
  return environment["HOME"].empty() ? "" : join_path(environment["HOME"], ".cache/kiln");
}

}  // namespace

CacheMode cache_mode_of(const Options& options) {
  if (options.cache_mode) return *options.cache_mode;
  const Value mode = variable(options.environment, "KILN_CACHE_MODE");
  return mode ? static_cast<CacheMode>(mode.choice({"enable", "force", "disable"})) : CacheMode::enable;
}

unsigned job_count_from(const Environment& environment, std::string_view name) {
  constexpr std::uint64_t kMost = 4096;
  const Value count = variable(environment, name);
  return count ? static_cast<unsigned>(std::min(count.number(), kMost)) : 0;
}

unsigned jobs_of(const Options& options) {
  return options.jobs != 0 ? options.jobs : job_count_from(options.environment, "KILN_JOBS");
}

std::uint64_t memory_budget_of(const Options& options) {
  return options.memory_budget != 0 ? options.memory_budget
                                    : size_from(options.environment, "KILN_MEMORY_BUDGET", 0);
}

std::unique_ptr<Store> open_store(const Options& options, std::function<void(const std::string&)> warn) {
  constexpr std::uint64_t kDefaultMaxSize = std::uint64_t{5} << 30;
  const std::string folder = cache_folder(options);
  if (folder.empty()) return nullptr;
  const Value shared = variable(options.environment, "KILN_CACHE_SHARED");
  return std::make_unique<Store>(
      Store::Settings{std::filesystem::absolute(folder),
                      size_from(options.environment, "KILN_CACHE_MAX_SIZE", kDefaultMaxSize),
                      shared && shared.boolean(), std::move(warn)});
}

}  // namespace kiln
