
#include "cli/command.h"
#include "cli/console.h"
#include "kiln/project_importer.h"
#include "plugin/plugins.h"
#include "profile/soc_catalog.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

struct InitOptions {
  std::string folder = ".";
  std::string output;
  bool force = false;
};

/// The draft of the first importer that finds a kernel.
ProjectImporter::Draft draft_project(const std::string& sources, const std::string& project) {
  const Environment environment = Options().environment;
  SocCatalog catalog(environment);
  Plugins plugins(environment);
  std::vector<std::string> sought;
  for (const Value& name : catalog.naming()["project_importers"].items()) {
    const auto& importer = plugins.get<ProjectImporter>(name.text(), name.where());
    ProjectImporter::Draft draft = importer.draft(sources, project);
    if (draft.kernels != 0) return draft;
    sought.push_back(importer.looks_for());
  }
  throw Error(ErrorKind::configuration,
              "found no kernel below " + sources + "; kiln looked for " + join(sought, " and for "));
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
  const ProjectImporter::Draft draft = draft_project(real_path(options.folder), project);
  write_file(join_path(project, name_of(file)), draft.text);
  print("wrote " + file + " with " + count_of(draft.kernels, "kernel") +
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
