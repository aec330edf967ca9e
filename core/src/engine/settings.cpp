#include "engine/settings.h"

#include "cache/remote/url.h"
#include "support/install.h"
#include "support/text.h"

namespace kiln {
namespace {

constexpr const char* kRemoteCache = "KILN_REMOTE_CACHE";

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

CacheMode cache_mode_of(const Options& options) {
  if (options.cache_mode) return *options.cache_mode;
  const Value mode = variable(options.environment, "KILN_CACHE_MODE");
  return mode ? static_cast<CacheMode>(mode.choice({"enable", "force", "disable"})) : CacheMode::enable;
}

std::unique_ptr<RemoteServer> open_remote_cache(const Options& options, Plugins& plugins,
                                                std::function<void(const std::string&)> warn) {
  const Location where{std::make_shared<const std::string>(kRemoteCache)};
  RemoteStorage::Address address = parse_remote_url(options.remote_cache, where);
  address.ca_file = options.environment["KILN_REMOTE_CACHE_CA_FILE"];
  if (address.ca_file.empty()) address.ca_file = certificates_for_bundled_tls(options.environment);
  address.timeout = std::chrono::seconds(2);
  if (const Value timeout = variable(options.environment, "KILN_REMOTE_CACHE_TIMEOUT")) {
    constexpr std::uint64_t kAnHour = 3'600'000;
    if (timeout.number() == 0 || timeout.number() > kAnHour)
      timeout.fail("expected 1 to " + std::to_string(kAnHour) + " milliseconds");
    address.timeout = std::chrono::milliseconds(timeout.number());
  }
  const Value read_only = variable(options.environment, "KILN_REMOTE_CACHE_READ_ONLY");
  const std::string plugin = storage_plugin_for(address);
  // A mistyped scheme is an error now, not a warning at some later miss.
  plugins.file_of(plugin, where, RemoteStorage::kName);
  return std::make_unique<RemoteServer>(RemoteServer::Settings{
      std::move(address), read_only && read_only.boolean(),
      [&plugins, plugin]() -> const RemoteStorage& { return plugins.get<RemoteStorage>(plugin); },
      [&plugins]() -> const RemoteCodec& { return plugins.get<RemoteCodec>("codec"); }, std::move(warn)});
}

}  // namespace

unsigned job_count_from(const Environment& environment, std::string_view name) {
  constexpr std::uint64_t kMost = 4096;
  const Value count = variable(environment, name);
  return count ? static_cast<unsigned>(std::min(count.number(), kMost)) : 0;
}

bool reuses_by_tokens(const Environment& environment) {
  const Value reuse = variable(environment, "KILN_REUSE");
  return !reuse || reuse.boolean();
}

bool watches_tools(const Environment& environment) {
  const Value watch = variable(environment, "KILN_WATCH");
  return !watch || watch.boolean();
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
  return std::make_unique<Store>(Store::Settings{
      absolute_path(folder), size_from(options.environment, "KILN_CACHE_MAX_SIZE", kDefaultMaxSize),
      shared && shared.boolean(), std::move(warn)});
}

Options with_private_remote_cache(Options options) {
  if (options.remote_cache.empty()) options.remote_cache = trim(options.environment[kRemoteCache]);
  options.environment.variables.erase(kRemoteCache);
  return options;
}

Options with_absolute_folders(Options options) {
  if (const std::string folder = cache_folder(options); !folder.empty())
    options.cache_dir = absolute_path(folder);
  for (const char* name : {"KILN_PLUGIN_PATH", "KILN_PROFILE_PATH"}) {
    std::vector<std::string> folders;
    for (const std::string_view folder : split(options.environment[name], ":"))
      folders.push_back(absolute_path(std::string(folder)));
    const std::string list = join(folders, ":");
    // The name of the working folder may hold a colon, which a list cannot.
    if (!folders.empty() && split(list, ":").size() == folders.size())
      options.environment.variables[name] = list;
  }
  // Flags may follow the program, unless the whole value names one.
  const std::string compiler = options.environment["CXX"];
  const std::string program = is_file(compiler) ? compiler : compiler.substr(0, compiler.find(' '));
  if (contains(program, "/") && is_file(program) &&
      (program == compiler || !contains(absolute_path(program), " ")))
    options.environment.variables["CXX"] = absolute_path(compiler);
  return options;
}

Caches open_caches(const Options& options, const std::function<Plugins&()>& plugins,
                   const std::function<void(const std::string&)>& warn) {
  Caches caches{cache_mode_of(options)};
  if (caches.mode != CacheMode::disable) caches.store = open_store(options, warn);
  if (caches.store && !options.remote_cache.empty())
    caches.remote = open_remote_cache(options, plugins(), warn);
  return caches;
}

std::unique_ptr<Runner> open_runner(const Options& options, const EventSink& sink) {
  const Value name =
      options.runner.empty() ? variable(options.environment, "KILN_RUNNER") : Value(options.runner);

  const auto tell = [sink](Event::Kind kind, const std::string& text) {
    if (sink) sink({kind, "", text});
  };
  return make_runner(name ? name.text() : "", name.where(), {options.environment, jobs_of(options), tell});
}

}  // namespace kiln
