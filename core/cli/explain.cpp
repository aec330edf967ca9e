#include "cache/build_log.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/project_argument.h"
#include "engine/settings.h"

namespace kiln::cli {
namespace {

int explain(const std::string& file) {
  const Project project = load_project(file);
  const std::unique_ptr<Store> store = open_store(Options(), {});
  const BuildLog build_log(store.get(), project.file());
  if (!build_log.existed())
    throw Error(ErrorKind::configuration, "the cache has no record of a build of " + project.file());
  std::string reasons;
  std::string notes;
  for (const auto& [step, text] : build_log.last_reasons())
    step.empty() ? notes += "note: " + text + "\n" : reasons += step + ": " + text + "\n";
  print((reasons.empty() ? "Nothing was rebuilt: every step of the last build came from the cache.\n"
                         : reasons) +
        notes);
  return kDone;
}

}  // namespace

Command explain_command() {
  const auto file = std::make_shared<std::string>("kiln.yaml");
  return {"explain",
          "Say why each step of a project's last build had to run",
          "kiln build && kiln explain",
          {{"FILE", "", "The project file, or its folder (default: kiln.yaml)", file.get()}},
          [file](const Cancellation&) { return explain(*file); }};
}

}  // namespace kiln::cli
