#include "pch/compiler_checks.h"

#include "pch/preparation.h"
#include "support/text.h"

namespace kiln {
namespace {

CompilerFamily family_in(std::string_view report) {
  if (contains(report, "COLLECT_GCC=")) return CompilerFamily::gcc;
  return contains(report, "clang version") ? CompilerFamily::clang : CompilerFamily::other;
}

CompilerFamily ask_family(const Step& step, StepRunner& runner) {
  const Job& user = *step.job();
  const Path empty = work_file("empty.cpp");
  const Args args = {"-E", "-v", Arg::source(empty), "-o", Arg::text_output(work_file("empty.i"))};
  try {
    const Job job{"probe", user.program, args, Dependencies::declared, {}, user.environment};
    return family_in(Preparation(step, runner).run(job, {{empty, "\n"}}, Preparation::IfNotCached::run)->err);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    return is_accident(error) ? CompilerFamily::unknown : family_in(error.output());
  }
}

}  // namespace

CompilerFamily CompilerChecks::family_of(const Step& step) {
  return families_.get(name_for(step), [&] { return ask_family(step, runner_); });
}

Digest CompilerChecks::name_for(const Step& step) {
  return Digest::of("precompiled headers" + runner_.keys().describe_tool(*step.job(), *step.scope));
}

std::optional<CompilerChecks::Result> CompilerChecks::result_for(const Step& step) {
  if (!step.job()->prefix->compiler_is_untried) return Result();
  const Digest name = name_for(step);
  const std::lock_guard lock(mutex_);
  if (const auto known = results_.find(name); known != results_.end()) return known->second;
  if (context_.store == nullptr || context_.rebuild) return std::nullopt;
  return context_.store->load<Result>(Store::Area::identities, name);
}

void CompilerChecks::record(const Step& step, const Result& result) {
  if (!step.job()->prefix->compiler_is_untried) return;
  const Digest name = name_for(step);
  const std::lock_guard lock(mutex_);
  results_[name] = result;
  if (context_.store != nullptr) context_.store->save(Store::Area::identities, name, result);
}

}  // namespace kiln
