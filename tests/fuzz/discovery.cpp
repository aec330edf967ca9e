// Discovery on preprocessed text: it gives a result that survives storing, or an error with a place.

#include "cann/scan/discovery.h"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kiln::cann;
  ScanOptions options;
  options.entry = "op";
  options.skipped_paths = {"toolkit"};
  options.inputs = {{"DT_FLOAT", "FORMAT_ND"}};
  options.dtype_numbers = {{"DT_FLOAT", 0}, {"DT_BF16", 27}};
  options.format_numbers = {{"FORMAT_ND", 2}};
  options.kernel_type_names = {{6, "MIX_AIC_1_1"}, {7, "MIX_AIC_1_2"}};
  options.deterministic = size % 2 == 0;
  if (size % 5 == 0) options.declared_keys = {2, 1};

  Discovery found;
  try {
    found = discover({std::string(data, data + size)}, options);
  } catch (const kiln::Error& error) {
    if (!error.where().file) std::abort();
    return 0;
  }
  const std::string text = to_text(found);
  if (found.keys.empty() || to_text(discovery_from_text(text)) != text) std::abort();
  return 0;
}
