#include <filesystem>

#include "cli/command.h"
#include "cli/console.h"
#include "kiln/project_importer.h"
#include "plugin/plugins.h"
#include "profile/soc_catalog.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

struct InitOptions {
  std::string folder = ".";
  std::string output;
  bool force = false;
};

/// The draft of the first importer that finds a kernel.
ProjectImporter::Draft draft_project(const fs::path& sources, const fs::path& project) {
  const Environment environment = Options().environment;
  SocCatalog catalog(environment);
  Plugins plugins(environment);
  std::vector<std::string> sought;
  for (const Value& name : catalog.naming()["project_importers"].items()) {
    const auto& importer = plugins.get<ProjectImporter>(name.text(), name.where());
    ProjectImporter::Draft draft = importer.draft(sources.string(), project.string());
    if (draft.kernels != 0) return draft;
    sought.push_back(importer.looks_for());
  }
  throw Error(ErrorKind::configuration,
              "found no kernel below " + sources.string() + "; kiln looked for " + join(sought, " and for "));
}

int init(const InitOptions& options) {
  if (!fs::is_directory(options.folder)) {
    throw Error(ErrorKind::configuration, "there is no folder '" + options.folder + "'");
  }
  const fs::path file = options.output.empty() ? (fs::path(options.folder) / "kiln.yaml").lexically_normal()
                                               : fs::path(options.output);
  if (fs::is_directory(file)) {
    throw Error(ErrorKind::configuration, file.string() + " is a folder; give -o the name of a file");
  }
  if (!options.force && fs::exists(fs::symlink_status(file))) {
    throw Error(ErrorKind::configuration, file.string() + " already exists; pass --force to replace it");
  }
  const fs::path project = fs::weakly_canonical(fs::absolute(file).parent_path());
  const ProjectImporter::Draft draft = draft_project(fs::canonical(options.folder), project);
  write_file((project / file.filename()).string(), draft.text);
  print("wrote " + file.string() + " with " + count_of(draft.kernels, "kernel") +
        (draft.doubts == 0 ? "" : "; see its " + count_of(draft.doubts, "TODO comment")) + "\n");
  return kDone;
}

}  // namespace

Command init_command() {
  const auto options = std::make_shared<InitOptions>();
  return {"init",
          "Draft a kiln.yaml for the kernels below a folder",
          {{"DIR", "", "The folder to search (default: the current one)", &options->folder},
           {"-o,--output", "FILE", "The file to write (default: DIR/kiln.yaml)", &options->output},
           {"--force", "", "Replace the file if it exists", &options->force}},
          [options](const Cancellation&) { return init(*options); }};
}

}  // namespace kiln::cli
