#pragma once

#include <string>

#include "engine/engine.h"
#include "jit/module.h"

namespace kiln {

/// A request with all worked out that needs no compiler.
struct JitOrder {
  /// Throws a configuration Error for a mistake in the request.
  JitOrder(const JitRequest& request, const Linkage& linkage, Targets& targets,
           const Environment& environment, const Cancellation& cancellation);

  const JitRequest& request;
  const Linkage& linkage;
  Value keys;
  const Soc& soc;
  Value toolchain;
  std::string source;  ///< Empty for source text.
  Digest identity;     ///< Keys its records. It is the same wherever the same thing is asked.
};

/// Takes the toolchain's recipe through the executor and its cache, in a temporary folder. Throws Error.
JitBinary build_module(const JitOrder& order, Targets& targets, const Target& target,
                       const JitOptions& options, RunContext& context, const EventSink& sink);

}  // namespace kiln
