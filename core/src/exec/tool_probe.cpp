#include "exec/tool_probe.h"

#include <csignal>

#include "cache/footprint_builder.h"
#include "gnu/compiler_line.h"
#include "support/text.h"

namespace kiln {
namespace {

std::string source_extension(const Job& job) {
  for (const Arg& arg : job.args) {
    if (arg.kind == Arg::Kind::source) return std::string(extension_of(arg.path.name));
  }
  return ".o";
}

std::string_view unquoted(std::string_view word) {
  return word.size() > 1 && word.front() == '"' && word.back() == '"' ? word.substr(1, word.size() - 2)
                                                                      : word;
}

/// The program of a line such as ` "/a b/clang" -cc1 ...`.
std::string_view program_of(std::string_view line) {
  line = trim(line);
  return starts_with(line, "\"") ? line.substr(1, line.find('"', 1) - 1) : line.substr(0, line.find(' '));
}

/// A refusal is an answer too, but a kill is not, and must not be remembered as one.
ProcessResult answer_to(const Command& question, const RunContext& context) {
  constexpr int kMostTries = 3;
  for (int tries = 0; tries < kMostTries; ++tries) {
    ProcessResult answer = context.ask(question);
    if (answer.timed_out) break;
    if (answer.exit_status != 128 + SIGKILL && !contains(answer.err, "Killed")) return answer;
  }
  throw Uncacheable{question.argv[0] + " gave no answer when asked about itself"};
}

}  // namespace

void ToolProbe::add_program(const Scope& scope, const std::string& program, ToolFacts& facts) const {
  const std::optional<std::string> file = context_.environment.find_program(program);
  facts.files.push_back(contains(program, "/") ? scope.roots.parse(program) : Path{Root::none, program});
  if (!file || magic_of(*file) != "\177ELF") return;
  // The dynamic loader lists the libraries and exits; a static program just prints its version.
  Command trace{{*file, "--version"}};
  trace.variables = {{"LD_TRACE_LOADED_OBJECTS", "1"}, {"LD_PRELOAD", ""}};
  const std::string listing = answer_to(trace, context_).out;
  for (const std::string_view line : split(listing, "\n")) {
    const std::size_t arrow = line.find("=> /");
    if (arrow == std::string_view::npos) continue;
    facts.files.push_back(scope.roots.parse(line.substr(arrow + 3, line.rfind(" (") - arrow - 3)));
  }
}

void ToolProbe::read_driver_report(const Step& step, std::string_view report, ToolFacts& facts) const {
  const Roots& roots = step.scope->roots;
  bool in_search_list = false;
  for (const std::string_view line : split(report, "\n")) {
    if (starts_with(line, "#include ") || starts_with(line, "End of search list")) {
      in_search_list = starts_with(line, "#");
    } else if (in_search_list) {
      facts.search_folders.push_back(roots.parse(trim(line)));
    } else if (starts_with(line, "ignoring nonexistent directory ")) {
      facts.search_folders.push_back(roots.parse(unquoted(line.substr(line.find('"')))));
    } else if (starts_with(line, "Selected GCC installation: ") ||
               starts_with(line, "Configuration file: ")) {
      const std::string_view path = line.substr(line.find(": ") + 2);
      // Clang takes its C++ library from the newest GCC that it finds.
      facts.files.push_back(roots.parse(starts_with(line, "Selected") ? parent_of(path) : path));
    } else if (starts_with(line, "COLLECT_GCC=")) {
      const std::string driver(line.substr(line.find('=') + 1));
      if (driver != roots.absolute(step.job()->program)) add_program(*step.scope, driver, facts);
    } else if (starts_with(line, " /") || starts_with(line, " \"/")) {
      add_program(*step.scope, std::string(program_of(line)), facts);
      for (const std::string_view word : split(line, " ")) {
        if (starts_with(unquoted(word), "-L"))
          facts.search_folders.push_back(roots.parse(unquoted(word).substr(2)));
      }
    }
  }
}

ToolFacts ToolProbe::ask(const Question& question) const {
  const Step& step = question.step;
  const Job& job = *step.job();
  const Scope& scope = *step.scope;
  const std::string program = scope.roots.absolute(job.program);
  ToolFacts facts;
  add_program(scope, program, facts);
  if (job.dependencies == Dependencies::declared) return facts;

  const auto ask_driver = [&](const std::vector<std::string>& words) {
    Command command{{program}, scope.roots[Root::project]};
    command.argv.insert(command.argv.end(), question.flags.begin(), question.flags.end());
    command.argv.insert(command.argv.end(), words.begin(), words.end());
    command.variables = {{"LC_ALL", "C"}};
    return answer_to(command, context_);
  };
  const bool links = job.dependencies == Dependencies::linker;
  const AtomicFile empty(scope.roots.absolute(step.outputs.at(0).path) + question.extension);
  empty.write("");
  const std::string report =
      links ? ask_driver({"-###", empty.temporary()}).err : ask_driver({"-E", "-v", empty.temporary()}).err;
  read_driver_report(step, report, facts);
  if (contains(report, "clang version")) facts.family = ToolFacts::Family::clang;
  if (contains(report, "COLLECT_GCC=")) {
    facts.family = ToolFacts::Family::gcc;
    // GCC names neither its assembler nor its linker in that report.
    const std::string helper(trim(ask_driver({links ? "-print-prog-name=ld" : "-print-prog-name=as"}).out));
    if (!helper.empty()) add_program(scope, helper, facts);
  }
  return facts;
}

std::optional<ToolFacts> ToolProbe::recall(const Question& question) const {
  if (context_.store == nullptr || context_.rebuild) return std::nullopt;
  const Store& store = *context_.store;
  const auto manifest = store.load<Manifest>(Store::Area::manifests, Digest::of(question.description));
  if (!manifest) return std::nullopt;
  for (const Entry& entry : manifest->entries) {
    const auto footprint = decode<Footprint>(store.read_blob(entry.footprint).value_or(""));
    std::optional<ToolFacts> facts = decode<ToolFacts>(entry.out);
    if (footprint && facts && !first_change(*footprint, context_.disk(*question.step.scope))) return facts;
  }
  return std::nullopt;
}

bool ToolProbe::remember(const Question& question, const Answer& given) const {
  const Disk disk = context_.disk(*question.step.scope);
  Footprint footprint;
  for (const Path& path : given.facts.files) {
    const FileState state = disk.look(path);
    if (state.changed >= given.asked) return false;
    footprint.files.push_back({path, state.digest});
  }
  const std::string bytes = encode(footprint);
  Entry entry{Digest::of(bytes)};
  entry.out = encode(given.facts);
  if (!context_.store->write_blob(entry.footprint, bytes)) return false;
  context_.store->add(question.description, std::move(entry), 0);
  return true;
}

ToolProbe::Question ToolProbe::question_for(const Step& step) {
  if (step.scope->is_preparation()) return question_for(*step.scope->prepares_for);
  const Job& job = *step.job();
  const Scope& scope = *step.scope;
  Question question{step, {}, source_extension(job)};
  if (job.dependencies != Dependencies::declared) question.flags = driver_flags(job.args);
  RecordWriter record;
  record(std::string("probe"), keys_.describe_tool(job, scope),
         scope.roots.abstract(context_.environment["PATH"]), job.dependencies, question.flags,
         question.extension);
  question.description = std::move(record.bytes);
  question.name = question.description + scope.roots[Root::toolkit];
  return question;
}

const ToolProbe::Answer& ToolProbe::answer(const Question& question) {
  return answers_.get(question.name, [&] {
    if (std::optional<ToolFacts> recalled = recall(question)) return Answer{std::move(*recalled)};
    const FileTime now = file_time_after(context_.started);
    return Answer{ask(question), now};
  });
}

const ToolFacts& ToolProbe::facts_for(const Step& step) {
  const Question question = question_for(step);
  const Answer& given = answer(question);
  if (given.asked && context_.store != nullptr)
    remembered_.get(question.name, [&] { return remember(question, given); });
  return given.facts;
}

std::future<void> ToolProbe::begin(const Step& step) {
  std::string name = question_for(step).name;
  const std::lock_guard lock(mutex_);
  if (!begun_.insert(std::move(name)).second) return {};
  // Whoever needs the facts asks again, and so meets any error.
  return std::async(std::launch::async | std::launch::deferred, [this, &step] { facts_for(step); });
}

}  // namespace kiln
