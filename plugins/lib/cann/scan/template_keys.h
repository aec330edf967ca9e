#pragma once

#include <vector>

#include "cann/scan/discovery.h"
#include "cann/scan/template_syntax.h"

namespace kiln::cann {

/// The keys that the selections yield for the build's operands and deterministic mode; at least one.
std::vector<TilingKey> template_keys(TemplateDeclaration declaration, const ScanOptions& options);

}  // namespace kiln::cann
