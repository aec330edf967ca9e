#include "front_end/stand_in.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "engine/call_log.h"
#include "front_end/host.h"
#include "front_end/other_tool.h"
#include "run/shared_limiter.h"
#include "support/text.h"
#include "support/waiting.h"

namespace kiln {
namespace {

enum class Mode { kiln, compare, vendor };

Mode mode_from(const Environment& environment, const std::string& variable) {
  const std::string word(trim(environment[variable]));
  if (word.empty()) return Mode::kiln;
  const Value value(word, {std::make_shared<const std::string>(variable)});
  return static_cast<Mode>(value.choice({"kiln", "compare", "vendor"}));
}

void put(std::FILE* stream, const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

void tell(const std::string& message) {
  put(stderr, "kiln: " + message + "\n");
}

Options options_for(Environment environment) {
  Options options{std::move(environment)};
  options.runner = "local";  // The work folder is temporary, so no other machine can see it.
  options.on_event = [](const Event& event) { tell("warning: " + event.text); };
  return options;
}

std::string first_line(std::string_view text) {
  return std::string(text.substr(0, text.find('\n')));
}

void remove_outputs(const FrontEnd::Outline& outline) {
  for (const std::string& file : outline.outputs) ::unlink(file.c_str());
}

class StandIn {
 public:
  StandIn(const ReplacedTool& tool, const std::vector<std::string>& arguments,
          const FrontEnd::Outline& outline, const Options& options, const Cancellation& cancellation)
      : tool_(tool),
        cancellation_(cancellation),
        mode_(mode_from(options.environment, tool.mode_variable)),
        engine_(options),
        limiter_(engine_.environment(), jobs_of(options), memory_budget_of(options)),
        call_{arguments, working_folder(), engine_.environment()},
        front_end_(engine_.targets().plugins().get<FrontEnd>(tool.plugin)),
        outline_(outline),
        host_(engine_, limiter_, engine_.targets().plugins().file_of(tool.plugin), label(), cancellation) {}

  int run() {
    const std::string setting = tool_.mode_variable + " is " + call_.environment[tool_.mode_variable];
    // The call has come back through a script, and the kiln outside has done all the rest.
    if (!call_.environment[kHandedToVariable].empty())
      return run_vendor(vendor("it was handed to a script that runs kiln again"));
    if (mode_ == Mode::vendor) return hand_over(setting);

    if (mode_ == Mode::compare) vendor(setting);
    FrontEnd::Answer answer;
    try {
      answer = front_end_.answer(call_, host_);
    } catch (const Error& error) {
      throw_if_cancelled(cancellation_);
      return hand_over(first_line(error.what()));
    }
    throw_if_cancelled(cancellation_);
    return mode_ == Mode::compare ? compare(answer, vendor(setting)) : deliver(answer);
  }

 private:
  void log(LoggedCall::Outcome outcome, const std::string& detail) const {
    const bool is_served = outcome == LoggedCall::Outcome::hit || outcome == LoggedCall::Outcome::built;
    log_call(call_.environment, {tool_.plugin, outline_.subject, outcome, detail,
                                 is_served ? host_.time_saved : std::chrono::milliseconds()});
  }

  std::string label() const {
    return tool_.plugin + (outline_.subject.empty() ? "" : " " + outline_.subject);
  }

  int deliver(const FrontEnd::Answer& answer) const {
    try {
      for (const FrontEnd::File& file : answer.files) write_file(file.name, file.contents, answer.file_mode);
    } catch (const Error&) {
      remove_outputs(outline_);
      throw;
    }
    put(stdout, answer.text);
    for (const Event& message : host_.messages) {
      if (message.kind == Event::Kind::output) put(stdout, message.text);
      if (message.kind == Event::Kind::warning) tell("warning: " + message.step + ": " + message.text);
    }
    for (const Error& failure : answer.failures) tell("error: " + label() + ": " + failure.what());
    const bool failed = !answer.failures.empty();
    const auto served = host_.jobs_run == 0 ? LoggedCall::Outcome::hit : LoggedCall::Outcome::built;
    log(failed && !answer.had_nothing_to_do ? LoggedCall::Outcome::failed : served,
        failed ? first_line(answer.failures.front().what()) : "");
    return failed ? 1 : 0;
  }

  /// Throws an Error that gives `reason` if there is none.
  std::string vendor(const std::string& reason) const {
    if (std::optional<std::string> program = find_other_tool(tool_.names, call_.environment)) return *program;
    throw Error(ErrorKind::toolchain, label() + ": " + reason + "\nnote: this call needs the vendor's " +
                                          join(tool_.names, " or ") + ", which is not on PATH");
  }

  int run_vendor(const std::string& program) {
    std::vector<std::string> argv = {program};
    argv.insert(argv.end(), call_.arguments.begin(), call_.arguments.end());
    Environment environment = environment_for_other_tool(program, call_.environment);
    environment.variables[kOuterLauncherVariable] = kHoldsSlot;
    ProcessResult process;
    run_in_slot(limiter_, 0, cancellation_, [&] {
      process = run_in_foreground(program, argv, environment, cancellation_);
      // A tool that was killed may have left a lock behind, on which a second run would fail.
      return Ending{process.peak_memory, process.exit_status == 128 + SIGKILL, false};
    });
    return process.exit_status;
  }

  void log_vendor(int status, const std::string& detail) const {
    if (status == 0) return log(LoggedCall::Outcome::passed_on, detail);
    log(LoggedCall::Outcome::failed,
        "the vendor's tool exited with " + std::to_string(status) + " (" + detail + ")");
  }

  int hand_over(const std::string& reason) {
    const std::string program = vendor(reason);
    if (mode_ != Mode::vendor) tell(label() + " goes to " + program + ": " + reason);
    const int status = run_vendor(program);
    log_vendor(status, reason);
    return status;
  }

  std::vector<FrontEnd::Difference> differences(const FrontEnd::Answer& answer, int status) const {
    std::vector<FrontEnd::Difference> lines;
    if (!answer.failures.empty() && status == 0)
      lines.push_back({"only kiln failed: " + first_line(answer.failures.front().what())});
    if (answer.failures.empty() && status != 0) lines.push_back({"only the vendor's tool failed"});
    for (const std::string& path : outline_.outputs) {
      const std::string name(name_of(path));
      const auto own = std::find_if(answer.files.begin(), answer.files.end(),
                                    [&](const FrontEnd::File& file) { return file.name == path; });
      const std::optional<std::string> others = try_read_file(path);
      if (own != answer.files.end() && others) {
        for (const FrontEnd::Difference& line : front_end_.differences(*own, *others))
          lines.push_back({name + ": " + line.text, line.is_expected});
      } else if (own != answer.files.end() || others) {
        lines.push_back({name + ": only " + (others ? "the vendor's tool" : "kiln") + " makes it"});
      }
    }
    return lines;
  }

  int compare(const FrontEnd::Answer& answer, const std::string& program) {
    const int status = run_vendor(program);
    const std::vector<FrontEnd::Difference> lines = differences(answer, status);
    std::string report;
    std::vector<std::string> unexpected;
    for (const FrontEnd::Difference& line : lines) {
      report += "\n  " + line.text + (line.is_expected ? " (expected)" : "");
      if (!line.is_expected) unexpected.push_back(line.text);
    }
    tell(label() +
         (lines.empty() ? ": no difference from " + program : " differs from " + program + ":" + report));
    // Calls that agree get one text, so that a summary groups them and the others stand out.
    const std::string agreement = lines.empty() ? "no difference" : "only expected differences";
    const std::string detail = "compared: " + (unexpected.empty() ? agreement : join(unexpected, "; "));
    log_vendor(answer.had_nothing_to_do ? 0 : status, detail);
    return status;
  }

  const ReplacedTool& tool_;
  const Cancellation& cancellation_;
  const Mode mode_;
  Engine engine_;
  SharedLimiter limiter_;
  const FrontEnd::Call call_;
  const FrontEnd& front_end_;
  const FrontEnd::Outline& outline_;
  FrontEndHost host_;
};

}  // namespace

void check_mode(const std::string& variable, const Environment& environment) {
  mode_from(environment, variable);
}

int stand_in_for(const ReplacedTool& tool, const std::vector<std::string>& arguments, Environment environment,
                 const Cancellation& cancellation) {
  const Options options = options_for(std::move(environment));
  Plugins plugins(options.environment);
  FrontEnd::Outline outline;
  try {
    outline = plugins.get<FrontEnd>(tool.plugin).outline({arguments, working_folder(), options.environment});
    // Build scripts judge a call by whether its files exist, so these go before even a setting can be wrong.
    if (trim(options.environment[tool.mode_variable]) != "vendor") remove_outputs(outline);
    return StandIn(tool, arguments, outline, options, cancellation).run();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::cancelled) {
      log_call(options.environment,
               {tool.plugin, outline.subject, LoggedCall::Outcome::failed, first_line(error.what()), {}});
    }
    throw;
  }
}

}  // namespace kiln
