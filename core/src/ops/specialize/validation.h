#pragma once

#include <cstddef>
#include <string>

#include "kiln/specializer.h"
#include "kiln/toolchain.h"

namespace kiln {

inline constexpr std::size_t kLongestText = std::size_t{1} << 20;
inline constexpr std::size_t kMostText = 4 * kLongestText;
inline constexpr std::size_t kMostOptions = 4096;
inline constexpr std::size_t kMostArguments = 4096;

[[noreturn]] void refuse(SpecializeError::Code code, const std::string& message);

/// Throws SpecializeError unless there are few enough of each.
void check_counts(std::size_t arguments, std::size_t options, std::size_t super_kernel_options);

/// Checks a request in the vendor's order, and throws SpecializeError. The options come back as literals.
Specialization validate(const SpecializeRequest& request, const std::string& output,
                        const std::string& super_kernel_switch, const EventSink& sink);

}  // namespace kiln
