#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace kiln {

/// Whether a PrefixHeader leaves the compiler in a state that a precompiled header is known to carry over:
/// it has only harmless pragmas, none still open, and changes no macro whose change would be lost.
struct PrefixEffects {
  /// `preprocessed` is what -E -P -dD printed for a header with that many includes.
  PrefixEffects(std::string_view preprocessed, std::size_t includes, bool is_clang);

  bool is_complete = false;  ///< The compiler showed its macros. If not, the rest means nothing.
  std::string fault;         ///< Such as "changes the macro NDEBUG"; empty if the whole header can be shared.
  /// The include that the fault starts with; nothing if it lies before the first.
  std::optional<std::size_t> culprit;
};

/// Whether a header may attach a warning to a macro, which neither shows when it is preprocessed nor survives
/// being precompiled.
bool may_annotate_a_macro(std::string_view header);

}  // namespace kiln
