// Stands in for a lib*_compile_database.so. Its one manifest and its two files are what a test put in the
// folder that STANDIN_BUNDLE names.

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>

namespace {

struct Span {
  const void* items;
  std::uint64_t count;
};

struct Bundle {
  std::uint32_t header[4];
  Span manifests;
  Span extensions;
};

std::string read(const std::string& name) {
  std::ifstream file(std::getenv("STANDIN_BUNDLE") + ("/" + name));
  return {std::istreambuf_iterator<char>(file), {}};
}

Span span(const std::string& text) {
  return {text.data(), text.size()};
}

}  // namespace

extern "C" const void* AscendcGetCompileResourceBundle() {
  static const std::string paths[] = {"resources/src/entry.cpp", "resources/include/tiling.h"};
  static const std::string texts[] = {read(paths[0]), read(paths[1]), read("manifest.json")};
  static const Span files[2][3] = {{{}, span(paths[0]), span(texts[0])},
                                   {{}, span(paths[1]), span(texts[1])}};
  static const Span manifest[2] = {span(texts[2]), {files, 2}};
  static const Bundle bundle = {{0x41435253, 1, 48, 0}, {manifest, 1}, {}};
  return &bundle;
}
