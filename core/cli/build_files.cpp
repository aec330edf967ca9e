#include "cli/build_files.h"

#include "cli/watch_list.h"
#include "gnu/depfile.h"
#include "launcher/compile_line.h"
#include "support/file.h"
#include "support/shared_library.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kBanner =
    "# Export format 1. Written by 'kiln plan', which this file runs again when it is out of date.\n";

std::string call_kiln(const std::string& command, const Words& request, const Words& more) {
  return shell_line({own_binary(), command}) + " " + shell_line(request) + " " + shell_line(more);
}

void refuse_characters(const std::string& text, const char* characters, const std::string& format) {
  const std::size_t at = text.find_first_of(characters);
  if (at == std::string::npos) return;
  const std::string character =
      text[at] == '\n' || text[at] == '\r' ? "line break" : shell_quote(text.substr(at, 1));
  throw Error(ErrorKind::configuration,
              format + " cannot hold the " + character + " in " + text + "; remove it, or use 'kiln build'");
}

/// Both formats double a dollar sign, and have no way to write a line break.
std::string script_text(const std::string& script, const std::string& format) {
  refuse_characters(script, "\r\n", format);
  std::string text;
  for (const char c : script) text.append(c == '$' ? 2 : 1, c);
  return text;
}

std::string ninja_paths(const Words& paths) {
  std::string text;
  for (const std::string& path : paths) {
    refuse_characters(path, "|\r\n", "a Ninja file");
    text += ' ';
    for (const char c : path) text.append(c == '$' || c == ' ' || c == ':' ? "$" : "") += c;
  }
  return text;
}

std::string ninja_edge(const Rule& rule, const std::string& kind) {
  std::string text = "\nbuild" + ninja_paths(rule.outputs);
  if (!rule.byproducts.empty()) text += " |" + ninja_paths(rule.byproducts);
  text += ": " + kind + ninja_paths(rule.inputs) + "\n";
  text += "  script = " + script_text(rule.script, "a Ninja file") + "\n";
  text += "  description = " + script_text(rule.label, "a Ninja file") + "\n";
  if (!rule.depfile.empty()) text += "  depfile =" + ninja_paths({rule.depfile}) + "\n";
  return text;
}

std::string make_paths(const Words& paths) {
  Words escaped;
  for (const std::string& path : paths) {
    refuse_characters(path, "%;=|*?[\\\t\r\n", "a Makefile");
    escaped.push_back(escape_for_make(path));
  }
  return join(escaped, " ");
}

std::string make_rule(const Rule& rule) {
  const std::string first = make_paths({rule.outputs.front()});
  std::string text = "\n" + first + ": " + make_paths(rule.inputs) + "\n";
  text += "\t@" + script_text(shell_line({"echo", rule.label}), "a Makefile") + "\n";
  text += "\t@" + script_text(rule.script, "a Makefile") + "\n";
  Words others(rule.outputs.begin() + 1, rule.outputs.end());
  others.insert(others.end(), rule.byproducts.begin(), rule.byproducts.end());
  if (!others.empty()) text += make_paths(others) + ": " + first + " ;\n";
  if (!rule.depfile.empty()) text += "-include " + make_paths({rule.depfile}) + "\n";
  return text;
}

}  // namespace

BuildGraph graph_of(const ExportedBuild& exported, const std::string& output_dir, const Words& request,
                    const std::string& export_option, const std::string& file) {
  const std::string stamp = join_path(output_dir, ".kiln/exported.stamp");
  const std::string depfile = stamp + ".d";
  BuildGraph graph;
  graph.regenerate = {"Updating " + std::string(name_of(file)),
                      call_kiln("plan", request, {export_option, file}),
                      {std::string(name_of(file))},
                      watch_list(exported.inputs, {file, output_dir})};
  graph.finish = {"Finishing and publishing",
                  call_kiln("resume", request, {"--depfile", depfile, "--stamp", stamp}),
                  {stamp},
                  {},
                  depfile,
                  exported.published};
  for (const ExportedBuild::Command& command : exported.commands) {
    // A tool that exits with 0 but writes nothing must not leave its old output to be linked.
    std::string script = "rm -f " + shell_line(command.outputs) + " && cd " + shell_quote(exported.folder) +
                         " && " + shell_line(command.argv);
    if (command.may_retry)
      script += " || " + call_kiln("resume", request, {"--retry", command.outputs.front()});
    graph.jobs.push_back(
        {command.label, std::move(script), command.outputs, command.inputs, command.depfile});
    graph.finish.inputs.insert(graph.finish.inputs.end(), command.outputs.begin(), command.outputs.end());
  }
  return graph;
}

void check_is_no_other_build_file(const std::string& file) {
  const std::string text = is_file(file) && !is_special_path(file) ? read_file(file) : "";
  if (text.empty() || contains(text, "Written by 'kiln plan'")) return;
  throw Error(
      ErrorKind::configuration,
      file + " is no export of kiln's, so kiln will not write over it; remove it, or name another file");
}

std::string to_ninja(const BuildGraph& graph) {
  std::string text = std::string(kBanner) +
                     "ninja_required_version = 1.10\n\n"
                     "rule job\n  command = $script\n"
                     "rule finish\n  command = $script\n  restat = 1\n"
                     "rule regenerate\n  command = $script\n  generator = 1\n";
  for (const Rule& job : graph.jobs) text += ninja_edge(job, "job");
  text += ninja_edge(graph.finish, "finish") + ninja_edge(graph.regenerate, "regenerate");
  for (const std::string& input : graph.regenerate.inputs)
    text += "build" + ninja_paths({input}) + ": phony\n";
  return text + "\nbuild all: phony" + ninja_paths(graph.finish.outputs) + "\ndefault all\n";
}

std::string to_makefile(const BuildGraph& graph) {
  std::string text = std::string(kBanner) +
                     "MAKEFLAGS += --no-builtin-rules\n.DELETE_ON_ERROR:\n.PHONY: all\n" +
                     "all: " + make_paths(graph.finish.outputs) + "\n";
  for (const Rule& job : graph.jobs) text += make_rule(job);
  text += make_rule(graph.finish) + make_rule(graph.regenerate);
  for (const std::string& input : graph.regenerate.inputs) text += make_paths({input}) + ":\n";
  return text;
}

}  // namespace kiln::cli
