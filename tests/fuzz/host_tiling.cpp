// Any bytes must give a tiling header or a kiln::Error. A form feed starts a second file.
#include <cstdint>
#include <cstdlib>
#include <string>

#include "cann/generate/host_tiling.h"
#include "cann/generate/tiling_header.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kiln::cann;
  const std::string text(reinterpret_cast<const char*>(data), size);
  const std::size_t split = text.find('\f');
  std::vector<HostTilingFile> files{{"first.h", text.substr(0, split)}};
  if (split != std::string::npos) files.push_back({"second.h", text.substr(split + 1)});
  try {
    const HostTiling tiling = read_host_tiling(files, "Add", {0, 1});
    TilingHeaderSpec spec;
    spec.default_struct = tiling.struct_for(1);
    spec.host_structs = tiling.structs;
    const std::string header = generate_tiling_header(spec);
    if (header.find(" " + spec.default_struct + " {\n") == std::string::npos) std::abort();
  } catch (const kiln::Error&) {
  }
  return 0;
}
