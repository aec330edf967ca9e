#include "wrap/takeover.h"

#include <unistd.h>

#include <algorithm>

#include "engine/settings.h"
#include "support/install.h"
#include "support/shared_library.h"
#include "support/text.h"
#include "support/yaml.h"

namespace kiln {
namespace {

constexpr std::uint64_t kFormat = 1;

std::string file_name_from(const Value& value, const std::string& name) {
  if (name.empty() || name[0] == '.' || contains(name, "/"))
    throw Error(ErrorKind::configuration, value.where(), "expected a file's name, found '" + name + "'");
  return name;
}

void add_document(Takeover& takeover, const std::string& file, const Environment& environment) {
  const Value document = load_yaml(file);
  check_format(document, kFormat);
  document.expect_keys({"format", "programs", "launchers", "scripts", "files", "probes"});
  const auto beside = [&](const Value& name) { return join_path(parent_of(file), name.text()); };
  for (const Value& name : document["programs"].items())
    takeover.programs.push_back(file_name_from(name, name.text()));
  for (const Value& name : document["launchers"].items()) {
    if (!is_identifier(name.text()))
      throw Error(ErrorKind::configuration, name.where(),
                  "expected a variable's name, found '" + name.text() + "'");
    takeover.launchers.push_back(name.text());
  }
  for (const Value& script : document["scripts"].fields()) {
    // Otherwise a build that looks for the program would believe that it is there.
    if (environment.find_program(file_name_from(script, script.key())))
      takeover.files.emplace(script.key(), beside(script));
  }
  for (const Value& name : document["files"].items())
    takeover.files.emplace(file_name_from(name, name.text()), beside(name));
  for (const Value& pattern : document["probes"].items()) takeover.probes.push_back(pattern.text());
}

/// The folder is named by what it holds, so its path is the same next time, should a build have noted it.
std::string lay_out(const Takeover& takeover, const std::string& parent) {
  std::map<std::string, std::string> texts;
  std::string identity = own_binary() + encode(takeover.programs);
  for (const auto& [name, file] : takeover.files)
    identity += encode(name) + encode(texts[name] = read_file(file));
  std::string folder = join_path(parent, Digest::of(identity).hex());
  if (contains(folder, ":")) throw Error(ErrorKind::io, "PATH cannot hold " + folder + ", which has a colon");
  make_folders(folder, 0755);
  for (const std::string& name : takeover.programs) {
    const std::string link = join_path(folder, name);
    if (::symlink(own_binary().c_str(), link.c_str()) != 0 && link_target(link) != own_binary())
      throw_io_error("create", link);
  }
  for (const auto& [name, text] : texts) {
    const std::string file = join_path(folder, name);
    if (try_read_file(file) != text) write_file(file, text, 0755);
    if (::access(file.c_str(), X_OK) != 0) throw_io_error("run", file);
  }
  return folder;
}

std::string lay_out_anywhere(const Takeover& takeover, const Environment& environment,
                             const std::string& scratch) {
  const std::unique_ptr<Store> store = open_store({environment}, {});
  try {
    // Whoever may write to the cache could replace what is in it.
    if (store && !store->settings().group_access) {
      make_folders(store->settings().folder, 0700);
      return lay_out(takeover, join_path(store->settings().folder, "wrap-" + std::to_string(::getuid())));
    }
  } catch (const Error&) {
    return lay_out(takeover, scratch);
  }
  return lay_out(takeover, scratch);
}

/// Bash expands BASH_ENV as if it stood in double quotes.
std::string unexpandable(std::string text) {
  for (const std::string special : {"\\", "$", "`"}) replace_all(text, special, "\\" + special);
  return text;
}

}  // namespace

Takeover Takeover::load(const Environment& environment) {
  Takeover takeover;
  for (const std::string& folder : search_path(environment, "KILN_PROFILE_PATH", "share/kiln")) {
    for (const std::string& file : files_in(join_path(folder, "wrap"), "*.y*ml"))
      add_document(takeover, file, environment);
  }
  return takeover;
}

std::vector<std::string> Takeover::apply(Environment& environment, const std::string& scratch) const {
  auto& variables = environment.variables;
  const std::string folder = lay_out_anywhere(*this, environment, scratch);
  variables["PATH"] = folder + ":" + (variables.count("PATH") != 0 ? variables["PATH"] : "/bin:/usr/bin");
  variables["KILN_WRAP_PROGRAMS"] = folder;
  if (!ends_with(environment["BASH_ENV"], "/wrap/keep-first.bash"))
    variables["KILN_WRAP_BASH_ENV"] = environment["BASH_ENV"];
  variables["BASH_ENV"] = unexpandable(installed("share/kiln/wrap/keep-first.bash"));

  // A sub-build may be handed the launcher on a command line, where a list would fall apart.
  const std::string launcher = installed("bin/kiln-ccache");
  if (!is_file(launcher)) throw Error(ErrorKind::configuration, launcher + " is missing; install kiln again");
  std::vector<std::string> notes;
  std::vector<std::string> ours;
  for (const std::string& name : launchers) {
    std::string& value = variables[name];
    if (value.empty()) value = launcher;
    if (is_same_file(environment.find_program(value.substr(0, value.find(';'))).value_or(""), launcher)) {
      ours.push_back(name);
    } else {
      notes.push_back(name + " was left as you set it: " + value);
    }
  }
  variables["KILN_WRAP_LAUNCHERS"] = join(ours, ";");
  return notes;
}

}  // namespace kiln
