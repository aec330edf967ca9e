// Binary loading on `host`.

#include "host_fixture.h"

namespace kiln::test {
namespace {

using Load = Host;

TEST_F(Load, OnceFromAFileBytesADescriptionOrTheProvider) {
  const std::string file = build("host").binaries.at(0).files.at(0);
  int asked = 0;
  const BinaryRegistry registry(session(), "host", [&](const std::string& name) {
    ++asked;
    return name == "model.so" ? std::optional(read(file)) : std::nullopt;
  });
  for (const BinarySource& source : {BinarySource{"", file},
                                     {"", "", read(file)},
                                     {"model.so"},
                                     {"", write("out/host/Scale.json", "{}"), "", BinaryKind::cpu_custom}}) {
    EXPECT_EQ(run(registry.load(source)), -10);
    EXPECT_EQ(registry.load(source).handle(), registry.load(source).handle());
  }
  EXPECT_EQ(asked, 1);
  EXPECT_THAT(refusal([&] { registry.load({"other.so"}); }), HasSubstr("the provider does not have it"));
  EXPECT_THAT(refusal([&] { registry.load({"model.so"}).function("f"); }), HasSubstr("'f' in model.so"));
  EXPECT_THAT(refusal([&] { registry.load({"", path("absent")}); }), HasSubstr("No such file"));
  EXPECT_THAT(refusal([&] { registry.load({"", path("scale.cpp")}); }), HasSubstr("no ELF file"));
  EXPECT_THAT(refusal([&] { registry.load({"", "", read(file).substr(0, 4096)}); }), HasSubstr("cut short"));
}

TEST_F(Load, ANewBuildTakesOverAndHandlesOutliveAnUnload) {
  const std::string file = build("host").binaries.at(0).files.at(0);
  const BinaryRegistry registry(session(), "host");
  const LoadedBinary old = registry.load({"", file});
  write("offset.h", "#define OFFSET 1\n");
  build("host");
  EXPECT_EQ(run(registry.load({"", file})), -9);
  registry.unload(file);
  EXPECT_THAT(refusal([&] { registry.unload(file); }), HasSubstr("no binary named"));
  EXPECT_EQ(run(old), -10);
}

TEST_F(Load, ConcurrentLoadsLaunchesAndUnloads) {
  const std::string bytes = read(build("host").binaries.at(0).files.at(0));
  const BinaryRegistry registry(session(), "host", [&](const std::string&) { return std::optional(bytes); });
  in_threads(4, [&](int i) {
    for (int round = 0; round < 50; ++round)
      i == 0 ? registry.unload_all() : [&] { EXPECT_EQ(run(registry.load({"k"})), -10); }();
  });
}

}  // namespace
}  // namespace kiln::test
