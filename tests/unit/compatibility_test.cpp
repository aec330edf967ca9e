// What a release has fixed. docs/architecture.md says what a change to any of it takes.

#include <gmock/gmock.h>

#include "cache/build_log.h"
#include "cache/remote/store.h"
#include "cache/statistics.h"
#include "jit/records.h"
#include "jit/request.h"
#include "kiln/binary_registry.h"
#include "kiln/c_runtime.h"
#include "kiln/operator_compiler.h"
#include "kiln/operator_plugin.h"
#include "kiln/package_plugin.h"
#include "kiln/project_importer.h"
#include "kiln/remote_storage.h"
#include "kiln/specializer.h"

namespace kiln {
namespace {

using testing::ElementsAre;

template <typename T>
std::string fingerprint(const T& value) {
  return Digest::of(encode(value)).hex();
}

TEST(Format1, OfTheCachesAndOfBundles) {
  const std::vector<Path> paths = {{Root::none, "/a"},
                                   {Root::project, "b"},
                                   {Root::toolkit, "c"},
                                   {Root::work, "d"},
                                   {Root::checkout, "e"}};
  const Entry entry{{1, 2}, paths, {3, 4}, {5, 6}, {{{7, 8}, true}}, "out", "err", "notice"};
  const Footprint::File file{paths[1], {1, 2}};
  EXPECT_EQ(fingerprint(Manifest{"description", {entry}, 9}), "4ac67cc7fdb26acf955750d2092a776f");
  EXPECT_EQ(fingerprint(SharedEntry{entry, {"hash"}, 9}), "805f82e264284173673b08d27770047d");
  EXPECT_EQ(fingerprint(JitRecord{{3, 4}, {"label", "tools", {file}, "folder", true}, {5, 6}}),
            "edc5206a1cd2d14728a3676612e91da0");
  EXPECT_EQ(fingerprint(BuildLog::Record{{1, 2}, {3, 4}, {5, 6}, 7, 8}), "bbebbc1e3bf8670836227c80c738b2df");
  EXPECT_EQ(fingerprint(Statistics{1, 2, 3, 4, 5}), "d952e58b4d375a2e4fbeedcd8e9edc1a");
}

TEST(Format1, OfTheKeyUnderWhichABundleHoldsARequest) {
  JitRequest request{"source",
                     "text",
                     "soc",
                     "entry",
                     {{"A", "1"}, {"B", ""}},
                     {"folder"},
                     {"-O1"},
                     JitRequest::KernelType::mix_1_2,
                     "preset",
                     "toolchain"};
  EXPECT_EQ(key_of(request).hex(), "7b496e60451ee1cf90f498e843969eff");
  request.source_text.assign(513, 't');
  request.options.assign(9, std::string(512, 'o'));
  EXPECT_EQ(key_of(request).hex(), "287d9544affe917a51e3c9ab8fc7c8b3");
}

template <typename... T>
std::vector<std::size_t> sizes_of() {
  return {sizeof(T)...};
}

class Layouts : public testing::Test {
  void SetUp() override {
    if (sizeof(void*) != 8 || sizeof(std::string) != 32) GTEST_SKIP() << "they are those of 64-bit libstdc++";
  }
};

TEST_F(Layouts, OfVersion1OfThePluginInterfaces) {
  EXPECT_THAT((sizes_of<Value, Location, Error, Environment>()), ElementsAre(144, 24, 104, 48));
  EXPECT_THAT((sizes_of<Arg, Prefix, Job, Task, Unit, Facts, Specialization, Finding>()),
              ElementsAre(104, 144, 168, 168, 432, 96, 120, 72));
  EXPECT_THAT((sizes_of<PrebuiltQuery, CallingConvention, ProjectImporter::Draft, RemoteStorage::Address,
                        RemoteStorage::Object>()),
              ElementsAre(32, 48, 48, 168, 64));
}

TEST_F(Layouts, OfVersion1OfTheOperatorPluginInterfaces) {
  EXPECT_THAT((sizes_of<Tiling, PrebuiltMatch, OperatorConvention, OperatorConvention::Parameter,
                        TilingPlugin::Request>()),
              ElementsAre(232, 72, 232, 40, 128));
}

TEST_F(Layouts, OfSoversion0) {
  EXPECT_THAT((sizes_of<Options, Event, KernelSpec, BuildRequest, SocInfo, Plan, Plan::Step>()),
              ElementsAre(200, 88, 368, 200, 208, 80, 232));
  EXPECT_THAT((sizes_of<Report, Report::Binary, Report::Failure, Report::Job>()),
              ElementsAre(208, 88, 288, 192));
  EXPECT_THAT((sizes_of<JitRequest, JitOptions, SpecializeRequest, BinarySource, Argument>()),
              ElementsAre(296, 72, 184, 104, 32));
  EXPECT_THAT((sizes_of<Tensor, Operator, CompiledOperator>()), ElementsAre(112, 280, 104));
}

TEST_F(Layouts, OfTheCStructsThatCannotGrow) {
  EXPECT_THAT((sizes_of<kiln_pair, kiln_bytes, kiln_tensor, kiln_argument, kiln_specialize_request>()),
              ElementsAre(16, 16, 144, 48, 328));
}

}  // namespace
}  // namespace kiln
