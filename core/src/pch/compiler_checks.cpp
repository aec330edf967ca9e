#include "pch/compiler_checks.h"

namespace kiln {

Digest CompilerChecks::name_for(const Step& step) {
  return Digest::of("precompiled headers" + keys_.describe_tool(*step.job(), *step.scope));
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
