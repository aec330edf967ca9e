#include <map>
#include <optional>

#include "cli/command.h"
#include "cli/console.h"
#include "kiln/project_importer.h"
#include "pipeline/targets.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

struct InitOptions {
  std::string folder = ".";
  std::string output;
  bool force = false;
};

/// Finds each profile once, and needs no toolkit.
class Profiles {
 public:
  explicit Profiles(SocCatalog& catalog) : catalog_(catalog) {}

  const Profile* find(const std::string& spelling) {
    const auto [known, is_new] = profiles_.try_emplace(spelling);
    if (const std::optional<Soc> soc = is_new ? resolve(spelling) : std::nullopt) {
      const std::string toolchain = lower(Targets::toolchain_for(*soc, {}).text());
      known->second = std::make_unique<ToolchainProfile>(catalog_, *soc, toolchain);
    }
    return known->second.get();
  }

 private:
  std::optional<Soc> resolve(const std::string& spelling) {
    try {
      return resolve_soc(catalog_, spelling, NameSource::person).soc;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  SocCatalog& catalog_;
  std::map<std::string, std::unique_ptr<ToolchainProfile>> profiles_;
};

/// The draft of the first importer that finds a kernel.
ProjectDrafter::Result draft_project(const std::string& sources, const std::string& project) {
  const Environment environment = Options().environment;
  SocCatalog catalog(environment);
  Plugins plugins(environment);
  catalog.all();  // A mistake in a profile must not pass for an unknown chip.
  Profiles profiles(catalog);
  std::vector<std::string> sought;
  std::string summaries;
  for (const Value& name : catalog.naming()["project_importers"].items()) {
    ProjectDrafter::Result result;
    if (const auto* drafter = plugins.find<ProjectDrafter>(name.text(), name.where())) {
      result = drafter->draft(sources, project, [&](const std::string& soc) { return profiles.find(soc); });
      sought.push_back(drafter->looks_for());
    } else {
      const auto& importer = plugins.get<ProjectImporter>(name.text(), name.where());
      result.draft = importer.draft(sources, project);
      sought.push_back(importer.looks_for());
    }
    if (result.draft.kernels != 0) return result;
    if (!result.summary.empty()) summaries += "\n" + std::string(trim(result.summary));
  }
  throw Error(ErrorKind::configuration, "found no kernel below " + sources + "; kiln looked for " +
                                            join(sought, " and for ") + summaries);
}

int init(const InitOptions& options) {
  if (!is_folder(options.folder)) {
    throw Error(ErrorKind::configuration, "there is no folder '" + options.folder + "'");
  }
  const std::string file =
      options.output.empty() ? normal_path(join_path(options.folder, "kiln.yaml")) : options.output;
  if (is_folder(file)) {
    throw Error(ErrorKind::configuration, file + " is a folder; give -o the name of a file");
  }
  if (!options.force && (exists(file) || is_link(file))) {
    throw Error(ErrorKind::configuration, file + " already exists; pass --force to replace it");
  }
  const std::string project = real_path(std::string(parent_of(absolute_path(file))));
  const auto [draft, summary] = draft_project(real_path(options.folder), project);
  write_file(join_path(project, name_of(file)), draft.text);
  print("wrote " + file + " with " + count_of(draft.kernels, "kernel") +
        (draft.doubts == 0 ? "" : "; see its " + count_of(draft.doubts, "TODO comment")) + "\n" + summary);
  return kDone;
}

}  // namespace

Command init_command() {
  const auto options = std::make_shared<InitOptions>();
  return {"init",
          "Draft a kiln.yaml for the kernels below a folder",
          "kiln init my_operators && kiln build my_operators",
          {{"DIR", "", "The folder to search (default: the current one)", &options->folder},
           {"-o,--output", "FILE", "The file to write (default: DIR/kiln.yaml)", &options->output},
           {"--force", "", "Replace the file if it exists", &options->force}},
          [options](const Cancellation&) { return init(*options); }};
}

}  // namespace kiln::cli
