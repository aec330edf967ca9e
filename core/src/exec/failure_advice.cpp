#include "exec/failure_advice.h"

#include <algorithm>
#include <functional>

#include "support/text.h"

namespace kiln {
namespace {

bool names(std::string_view line, std::string_view word) {
  word.remove_prefix(std::min(word.size(), word.find_first_not_of('-')));
  for (std::size_t at = line.find(word); word.size() > 1 && at != std::string_view::npos;
       at = line.find(word, at + 1)) {
    const char after = at + word.size() < line.size() ? line[at + word.size()] : ' ';
    const bool starts_a_flag = at > 1 && line[at - 1] == '-' && !is_identifier_char(line[at - 2]);
    if (starts_a_flag && !is_identifier_char(after) && after != '-') return true;
  }
  return false;
}

std::string version_of(const Step& step, const RunContext& context) {
  const Command command{
      {step.scope->roots.absolute(step.job()->program), "--version"}, "", std::chrono::seconds(5)};
  const ProcessResult answer = context.ask(command);
  const std::vector<std::string_view> lines = split(answer.out, "\n");
  const std::string_view version = answer.succeeded() && !lines.empty() ? lines[0] : "version unknown";
  return "the tool is " + command.argv[0] + " (" + std::string(version) + ")";
}

/// Where a person wrote the step, if one did.
Location place_of_step(const Step& step) {
  const Args& args = step.job()->args;
  const auto output = std::find_if(args.begin(), args.end(), std::mem_fn(&Arg::is_output));
  return output == args.end() ? Location() : output->origin;
}

void explain_rejected_flags(const Step& step, std::string_view line, std::vector<std::string>& notes) {
  for (const Arg& flag : flags_named_in(line, step)) {
    notes.push_back("'" + flag.text + "' comes from " + flag.origin.str());
    if (step.scope->toolchain.empty() || place_of_step(step).file) continue;
    notes.push_back(
        "to drop a profile's flag, put a YAML file in a folder on KILN_PROFILE_PATH: " +
        profile_that_drops(flag.text, step.scope->soc, step.scope->toolchain, to_string(step.stage)));
  }
}

std::string keep_reproducer(const Step& step, const JobRunner& runner) {
  const Job& job = *step.job();
  const Roots& roots = step.scope->roots;
  const std::string stem = roots.absolute(step.outputs.at(0).path) + ".crash";
  write_file(stem + ".sh",
             "#!/bin/sh\ncd " + shell_quote(roots[Root::project]) + " && exec " +
                 shell_line(command_of(job.program, job.args, roots)) + "\n",
             0777);
  const auto text =
      job.dependencies == Dependencies::compiler ? runner.preprocess(step, job.args) : std::nullopt;
  if (text) write_file(stem + ".i", *text);
  return "a reproducer is kept in " + stem + ".sh" + (text ? ", with the preprocessed source beside it" : "");
}

}  // namespace

std::string profile_that_drops(std::string_view flag, const std::string& soc, const std::string& toolchain,
                               std::string_view stage) {
  std::string escaped;
  for (const char c : flag) escaped.append(c == '\'' || c == '$' ? 2 : 1, c);
  return "{name: " + soc + ", toolchains: {" + toolchain + ": {flags: {" +
         std::string(stage == "discover" ? "compile" : stage) + ": [{drop: ['" + escaped + "']}]}}}}";
}

Args flags_named_in(std::string_view complaint, const Step& step) {
  const Args& args = step.job()->args;
  Args named;
  for (const Flag& flag : flags_of(args, step.scope->roots)) {
    const Arg& word = args[flag.first + flag.size - 1];
    if (word.origin.file && starts_with(word.text, "-") &&
        names(complaint, word.text.substr(0, word.text.find('='))))
      named.emplace_back(flag.text, word.origin);
  }
  return named;
}

std::vector<std::string> advise(const Step& step, const Diagnosis& diagnosis, const std::string& tried,
                                const JobRunner& runner, const RunContext& context) {
  std::vector<std::string> notes;
  if (diagnosis.kind == ErrorKind::crash) notes.emplace_back("this is a compiler crash");
  if (diagnosis.kind == ErrorKind::killed)
    notes.emplace_back("the tool was killed, most likely for want of memory");
  if (diagnosis.kind == ErrorKind::timeout)
    notes.emplace_back("a kernel's 'timeout' key sets the limit, in seconds");
  if (diagnosis.rule != nullptr && diagnosis.rule->kind == diagnosis.kind && !diagnosis.rule->hint.empty()) {
    notes.push_back(diagnosis.rule->hint);
  }
  if (!tried.empty()) notes.push_back("it also failed after retries that " + tried);
  // A foreign build shows the tool's own output, and has no folder for kiln's files.
  if (step.scope->roots[Root::work].empty() || step.is_verbatim || step.scope->is_preparation()) return notes;
  if (diagnosis.kind == ErrorKind::toolchain) explain_rejected_flags(step, diagnosis.line, notes);
  if (diagnosis.kind == ErrorKind::crash) notes.push_back(keep_reproducer(step, runner));
  // A step in YAML may run any script, which could take "--version" for a file to write.
  if (const Location place = place_of_step(step); place.file) {
    notes.push_back(diagnosis.cause == Failure::Cause::no_output
                        ? "the step at " + place.str() + " must write the file that ${output} names"
                        : "the step is at " + place.str());
  } else if (diagnosis.kind == ErrorKind::toolchain || diagnosis.kind == ErrorKind::crash) {
    notes.push_back(version_of(step, context));
  }
  return notes;
}

}  // namespace kiln
