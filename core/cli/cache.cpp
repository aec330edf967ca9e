#include "cache/cleanup.h"
#include "cache/statistics.h"
#include "cli/command.h"
#include "cli/console.h"
#include "engine/json.h"
#include "engine/settings.h"
#include "jit/bundle.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

std::unique_ptr<Store> the_store() {
  std::unique_ptr<Store> store = open_store(Options(), {});
  if (!store)
    throw Error(ErrorKind::configuration, "there is no cache, as neither KILN_CACHE_DIR nor HOME is set");
  return store;
}

int show_stats(bool as_json) {
  const std::unique_ptr<Store> store = the_store();
  const Statistics statistics = read_statistics(*store);
  const Usage usage = measure(*store);
  const std::uint64_t cap = store->settings().max_size;
  Counts counts = {{"entries", usage.entries},
                   {"hits", statistics.hits},
                   {"misses", statistics.misses},
                   {"uncacheable", statistics.uncacheable},
                   {"passed_through", statistics.passed_through}};
  if (as_json) {
    counts.insert(counts.begin(), {{"size", usage.size}, {"max_size", cap}});
    print(to_json(counts));
    return kDone;
  }
  print("folder: " + store->settings().folder + "\nsize: " + format_size(usage.size) +
        (cap == 0 ? "" : " of " + format_size(cap)) + "\n");
  for (const auto& [name, count] : counts)
    print(join(split(name, "_"), " ") + ": " + std::to_string(count) + "\n");
  return kDone;
}

int trim_cache(const std::string& size) {
  const std::unique_ptr<Store> store = the_store();
  const std::uint64_t cap = store->settings().max_size == 0 ? UINT64_MAX : store->settings().max_size;
  const std::optional<std::uint64_t> wanted = size.empty() ? cap : parse_size(size);
  if (!wanted)
    throw Error(ErrorKind::configuration, "expected a size such as 500M or 5G, found '" + size + "'");
  const Usage left = trim(*store, *wanted);
  print("kept " + format_size(left.size) + "\n");
  return kDone;
}

int clear_cache(const Cancellation& /*cancellation*/) {
  const std::unique_ptr<Store> store = the_store();
  trim(*store, 0);
  update_statistics(*store, [](Statistics& statistics) { statistics = {statistics.size}; });
  if (measure(*store).entries != 0)
    throw Error(ErrorKind::io,
                "some entries are still in " + store->settings().folder + "; is it read-only, or in use?");
  print("cleared " + store->settings().folder + "\n");
  return kDone;
}

int verify_cache(const Cancellation& /*cancellation*/) {
  const Verification result = verify(*the_store());
  print("checked " + count_of(result.checked, "file") + "; " + std::to_string(result.damaged) + " damaged" +
        (result.damaged == 0 ? "\n" : " and removed\n"));
  return result.damaged == 0 ? kDone : kBuildFailed;
}

const std::string& bundle_name(const std::string& file) {
  if (file.empty()) throw Error(ErrorKind::configuration, "name the bundle's file");
  return file;
}

int export_bundle(const std::string& file) {
  const std::unique_ptr<Store> store = the_store();
  const Bundle bundle = Bundle::of(*store);
  if (bundle.items.empty()) {
    throw Error(ErrorKind::configuration,
                "the cache in " + store->settings().folder +
                    " holds no JIT kernel; run the program that asks for them first");
  }
  bundle.write(file);
  for (const Bundle::Item& item : bundle.items) print(item.record.provenance.label + "\n");
  print("exported " + count_of(bundle.items.size(), "kernel") + " to " + file + "\n");
  return kDone;
}

int import_bundle(const std::string& file) {
  const std::unique_ptr<Store> store = the_store();
  const Bundle bundle = Bundle::read(file);
  bundle.import_into(*store);
  print("imported " + count_of(bundle.items.size(), "kernel") + " into " + store->settings().folder + "\n");
  return kDone;
}

}  // namespace

Command cache_command() {
  const auto json = std::make_shared<bool>(false);
  const auto size = std::make_shared<std::string>();
  const auto file = std::make_shared<std::string>();
  Command command{"cache", "Manage the cache", "kiln cache stats\nkiln cache trim --max-size 500M"};
  command.subcommands = {
      {"stats",
       "Show its size and how often it helped",
       "kiln cache stats",
       {{"--json", "", "Print JSON", json.get()}},
       [json](const Cancellation&) { return show_stats(*json); }},
      {"trim",
       "Remove the least recently used results",
       "kiln cache trim --max-size 500M",
       {{"--max-size", "SIZE", "How much to keep (default: KILN_CACHE_MAX_SIZE)", size.get()}},
       [size](const Cancellation&) { return trim_cache(*size); }},
      {"export",
       "Write the JIT's kernels to a bundle, for machines with no compiler",
       "kiln cache export kernels.kiln",
       {{"FILE", "FILE", "The bundle to write", file.get()}},
       [file](const Cancellation&) { return export_bundle(bundle_name(*file)); }},
      {"import",
       "Add the kernels of a bundle",
       "kiln cache import kernels.kiln",
       {{"FILE", "FILE", "The bundle to read", file.get()}},
       [file](const Cancellation&) { return import_bundle(bundle_name(*file)); }},
      {"clear", "Remove every result", "kiln cache clear", {}, clear_cache},
      {"verify", "Check every file, and remove the damaged ones", "kiln cache verify", {}, verify_cache}};
  return command;
}

}  // namespace kiln::cli
