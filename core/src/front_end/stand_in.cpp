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

class StandIn {
 public:
  StandIn(const ReplacedTool& tool, const std::vector<std::string>& arguments, const Options& options,
          const Cancellation& cancellation)
      : tool_(tool),
        cancellation_(cancellation),
        mode_(mode_from(options.environment, tool.mode_variable)),
        engine_(options),
        limiter_(engine_.environment(), jobs_of(options), memory_budget_of(options)),
        call_{arguments, working_folder(), engine_.environment()},
        front_end_(engine_.targets().plugins().get<FrontEnd>(tool.plugin)),
        outline_(front_end_.outline(call_)),
        host_(engine_, limiter_, engine_.targets().plugins().file_of(tool.plugin), label(), cancellation) {}

  int run() {
    const std::string setting = tool_.mode_variable + " is " + call_.environment[tool_.mode_variable];
    // The call has come back through a script, and the kiln outside has done all the rest.
    if (!call_.environment[kHandedToVariable].empty())
      return run_vendor(vendor("it was handed to a script that runs kiln again"));
    if (mode_ == Mode::vendor) return hand_over(setting);

    // Build scripts judge a call by whether its files exist.
    for (const std::string& file : outline_.outputs) ::unlink(file.c_str());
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

  void log(LoggedCall::Outcome outcome, const std::string& detail) const {
    const bool is_served = outcome == LoggedCall::Outcome::hit || outcome == LoggedCall::Outcome::built;
    log_call(call_.environment, {tool_.plugin, outline_.subject, outcome, detail,
                                 is_served ? host_.time_saved : std::chrono::milliseconds()});
  }

 private:
  std::string label() const {
    return tool_.plugin + (outline_.subject.empty() ? "" : " " + outline_.subject);
  }

  int deliver(const FrontEnd::Answer& answer) const {
    try {
      for (const FrontEnd::File& file : answer.files) write_file(file.name, file.contents, answer.file_mode);
    } catch (const Error&) {
      for (const std::string& file : outline_.outputs) ::unlink(file.c_str());
      throw;
    }
    put(stdout, answer.text);
    for (const Event& message : host_.messages) {
      if (message.kind == Event::Kind::output) put(stdout, message.text);
      if (message.kind == Event::Kind::warning) tell("warning: " + message.step + ": " + message.text);
    }
    for (const Error& failure : answer.failures) tell("error: " + label() + ": " + failure.what());
    if (!answer.failures.empty()) {
      log(LoggedCall::Outcome::failed, first_line(answer.failures.front().what()));
      return 1;
    }
    log(host_.jobs_run == 0 ? LoggedCall::Outcome::hit : LoggedCall::Outcome::built, "");
    return 0;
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
    Environment environment = call_.environment;
    environment.variables[kHandedToVariable] += program + ":";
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

  std::vector<std::string> differences(const FrontEnd::Answer& answer, int status) const {
    std::vector<std::string> lines;
    if (!answer.failures.empty() && status == 0)
      lines.push_back("only kiln failed: " + first_line(answer.failures.front().what()));
    if (answer.failures.empty() && status != 0) lines.emplace_back("only the vendor's tool failed");
    for (const std::string& path : outline_.outputs) {
      const std::string name(name_of(path));
      const auto own = std::find_if(answer.files.begin(), answer.files.end(),
                                    [&](const FrontEnd::File& file) { return file.name == path; });
      const std::optional<std::string> others = try_read_file(path);
      if (own != answer.files.end() && others) {
        for (const std::string& line : front_end_.differences(*own, *others))
          lines.push_back(name + ": " + line);
      } else if (own != answer.files.end() || others) {
        lines.push_back(name + ": only " + (others ? "the vendor's tool" : "kiln") + " makes it");
      }
    }
    return lines;
  }

  int compare(const FrontEnd::Answer& answer, const std::string& program) {
    const int status = run_vendor(program);
    const std::vector<std::string> lines = differences(answer, status);
    std::string report;
    for (const std::string& line : lines) report += "\n  " + line;
    tell(label() +
         (lines.empty() ? ": no difference from " + program : " differs from " + program + ":" + report));
    log_vendor(status, lines.empty() ? "compared: no difference" : "compared: " + join(lines, "; "));
    return status;
  }

  const ReplacedTool& tool_;
  const Cancellation& cancellation_;
  const Mode mode_;
  Engine engine_;
  SharedLimiter limiter_;
  const FrontEnd::Call call_;
  const FrontEnd& front_end_;
  const FrontEnd::Outline outline_;
  FrontEndHost host_;
};

}  // namespace

int stand_in_for(const ReplacedTool& tool, const std::vector<std::string>& arguments, Environment environment,
                 const Cancellation& cancellation) {
  StandIn stand_in(tool, arguments, options_for(std::move(environment)), cancellation);
  try {
    return stand_in.run();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::cancelled)
      stand_in.log(LoggedCall::Outcome::failed, first_line(error.what()));
    throw;
  }
}

}  // namespace kiln
