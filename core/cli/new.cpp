#include <algorithm>
#include <map>

#include "cli/command.h"
#include "cli/console.h"
#include "support/file.h"
#include "support/install.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

struct NewOptions {
  std::string folder;
  std::vector<std::string> socs;
};

/// Each once. They all have one toolchain.
std::vector<SocInfo> chosen_socs(const std::vector<std::string>& spellings) {
  const Session session;
  std::vector<SocInfo> socs;
  for (const std::string& spelling : spellings.empty() ? std::vector<std::string>{"host"} : spellings) {
    SocInfo soc = session.soc(spelling);
    if (!socs.empty() && !same_key(soc.toolchain, socs[0].toolchain)) {
      throw Error(ErrorKind::configuration, "kernels for " + socs[0].name + " and for " + soc.name +
                                                " are written differently; start a project for each");
    }
    if (std::none_of(socs.begin(), socs.end(), [&](const SocInfo& other) { return other.name == soc.name; }))
      socs.push_back(std::move(soc));
  }
  return socs;
}

/// The text of each file of a toolchain's template, by its name there.
std::map<std::string, std::string> template_for(const std::string& toolchain) {
  const std::string name = "templates/" + lower(toolchain);
  for (const std::string& place : search_path(Environment::current(), "KILN_PROFILE_PATH", "share/kiln")) {
    const std::string folder = join_path(place, name);
    if (!is_file(join_path(folder, "kiln.yaml"))) continue;
    std::map<std::string, std::string> files;
    for (const std::string& file : entries_below(folder)) {
      if (is_file(file)) files[file.substr(folder.size() + 1)] = read_file(file);
    }
    return files;
  }
  throw Error(ErrorKind::configuration, "the toolchain " + toolchain +
                                            " has no template; put a small project at " + name +
                                            "/kiln.yaml in a folder on KILN_PROFILE_PATH");
}

int write_new_project(const NewOptions& options) {
  const std::string& folder = options.folder;
  if (folder.empty())
    throw Error(ErrorKind::configuration, "name the project's folder, as in 'kiln new hello'");
  if (exists(folder) && !is_folder(folder))
    throw Error(ErrorKind::configuration, folder + " is a file; name a folder");

  const std::vector<SocInfo> socs = chosen_socs(options.socs);
  std::map<std::string, std::string> files = template_for(socs[0].toolchain);
  std::vector<std::string_view> names;
  names.reserve(socs.size());
  for (const SocInfo& soc : socs) names.emplace_back(soc.name);
  files["kiln.yaml"].insert(0, "socs: [" + join(names, ", ") + "]\n");

  for (const auto& [name, text] : files) {
    if (const std::string file = join_path(folder, name); exists(file) || is_link(file))
      throw Error(ErrorKind::configuration,
                  file + " already exists, so kiln wrote nothing; name another folder");
  }
  for (const auto& [name, text] : files) {
    write_file(absolute_path(join_path(folder, name)), text);
    print("wrote " + join_path(folder, name) + "\n");
  }
  print("next: " + (is_same_file(folder, ".") ? "" : "cd " + shell_quote(folder) + " && ") + "kiln build\n");
  return kDone;
}

}  // namespace

Command new_command() {
  const auto options = std::make_shared<NewOptions>();
  return {
      "new",
      "Write a small working project",
      "kiln new hello\nkiln new scale --soc Ascend910B",
      {{"DIR", "", "The folder to write it in", &options->folder},
       {"--soc", "SOC", "The SoC to write it for (default: host)", &options->socs, {}, Option::Names::socs}},
      [options](const Cancellation&) { return write_new_project(*options); }};
}

}  // namespace kiln::cli
