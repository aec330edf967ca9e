#pragma once

#include <optional>
#include <string>

#include "engine/engine.h"
#include "jit/records.h"
#include "kiln/jit.h"

namespace kiln {

/// A request with all worked out that needs no compiler.
struct JitOrder {
  /// Throws a configuration Error for a mistake in the request.
  JitOrder(const JitRequest& request, Targets& targets, const Environment& environment,
           const Cancellation& cancellation);

  const JitRequest& request;
  Value keys;
  const Soc& soc;
  Value toolchain;
  std::string source;  ///< Empty for source text.
  Digest identity;     ///< Keys its records. It is the same wherever the same thing is asked.
};

struct BuiltModule {
  std::string library;
  std::optional<Provenance> provenance;  ///< Nothing if the result cannot be cached.
};

/// Takes the toolchain's recipe through the executor and its cache, in a temporary folder. Throws Error.
BuiltModule build_module(const JitOrder& order, Targets& targets, const Target& target,
                         const JitOptions& options, RunContext& context, const EventSink& sink);

}  // namespace kiln
