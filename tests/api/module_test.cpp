#include <future>

#include "kiln/jit.h"
#include "sandbox.h"

namespace kiln {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kCounter = R"(extern "C" {
int total = 0;
int step(int x) { return total += x; }
int run(int x) { return step(x * N); }
})";

JitRequest counter(int n, const std::string& marker = "") {
  JitRequest request;
  request.source_text = kCounter;
  request.soc = "host";
  request.defines["N"] = std::to_string(n);
  if (!marker.empty()) request.defines[marker] = "1";
  return request;
}

PreparedRequest held(int n) {
  return PreparedRequest(counter(n, "HOLD"));
}

int call(const Module& module, const std::string& name = "run") {
  return module.symbol(name).as<int(int)>()(3);
}

std::string contents_of(const std::string& file) {
  std::ifstream stream(file);
  return {std::istreambuf_iterator<char>(stream), {}};
}

class ModuleTest : public Sandbox {
 protected:
  Jit make_jit() const { return Jit(Session(options), {folder}); }
};

using ModuleConcurrency = ModuleTest;

TEST_F(ModuleTest, ItsSymbolsShareOneLibraryAndBindToEachOther) {
  const Module module = make_jit().load({counter(2), {{"run", "step", "total"}}});
  EXPECT_EQ(call(module), 6);
  EXPECT_EQ(call(module, "step"), 9);
  EXPECT_EQ(*static_cast<int*>(module.symbol("total").address()), 9);
  EXPECT_THAT(error_of([&] { module.symbol("rnu"); }).what(), HasSubstr("did you mean 'run'"));
}

TEST_F(ModuleTest, OnlyWhatIsExportedIsFound) {
  const Jit jit = make_jit();
  EXPECT_EQ(error_of([&] { jit.load(PreparedRequest(counter(1))).symbol("step"); }).kind(), ErrorKind::link);
  EXPECT_EQ(call(jit.load({counter(1), {{"*"}}}), "step"), 3);
  EXPECT_THAT(error_of([&] {
                jit.compile({counter(1), {{"run", "malloc"}}});
              }).what(),
              HasSubstr("no symbol 'malloc'"));
  EXPECT_THAT(error_of([&] { jit.get({counter(1), {{"step"}}}); }).what(), HasSubstr("no symbol 'run'"));
  EXPECT_EQ(error_of([&] { jit.load({counter(1), {{"a; }"}}}); }).kind(), ErrorKind::configuration);
  EXPECT_EQ(compiles(), 1U);
}

TEST_F(ModuleTest, ItTellsItsBytesPathCommandsAndOrigin) {
  const PreparedRequest request(counter(2));
  const Jit jit = make_jit();
  std::optional<Module> module = Jit(Session(options), {folder}).compile(request);
  EXPECT_FALSE(module->cached());
  EXPECT_EQ(module->commands().size(), 2U);
  EXPECT_THAT(module->commands().at(0), testing::Contains("-DN=2"));
  EXPECT_THAT(error_of([&] { call(*module); }).what(), HasSubstr("not loaded"));

  std::filesystem::remove(module->path());
  const std::string file = module->path();
  EXPECT_EQ(contents_of(file), module->bytes());
  const Module loaded = jit.load(request);
  EXPECT_TRUE(loaded.cached());
  EXPECT_EQ(loaded.bytes(), module->bytes());
  module.reset();
  EXPECT_FALSE(std::filesystem::exists(file));
}

TEST_F(ModuleTest, ABundleHoldsTheChosenKernelsAlone) {
  const Jit jit = make_jit();
  jit.get(counter(1));
  const PreparedRequest chosen(counter(2), {{"run", "step"}, {"m"}});
  jit.export_bundle("chosen.kiln", {chosen, chosen});
  JitRequest uncached = counter(3);
  uncached.options = {"-march=native"};
  EXPECT_THAT(error_of([&] { jit.export_bundle("chosen.kiln", {PreparedRequest(uncached)}); }).what(),
              HasSubstr("-march=native"));

  options.environment.variables["CXX"] = path("absent");
  options.cache_dir = path("other-cache");
  const Jit deployed(Session(options), {folder, 16, {"chosen.kiln"}});
  EXPECT_EQ(call(deployed.load(chosen)), 6);
  EXPECT_THROW(deployed.get(counter(1)), Error);
}

TEST_F(ModuleTest, AKernelThatCannotBeCachedIsReportedOnce) {
  std::vector<std::string> warnings;
  options.on_event = [&](const Event& event) {
    if (event.kind == Event::Kind::warning) warnings.push_back(event.text);
  };
  JitRequest request = counter(1);
  request.options = {"-march=native"};
  const Jit jit = make_jit();
  jit.get(request);
  jit.refresh();
  jit.get(request);
  jit.get(counter(1));
  EXPECT_THAT(warnings, ElementsAre(testing::AllOf(HasSubstr("not cached"), HasSubstr("-march=native"))));
}

TEST_F(ModuleConcurrency, EachRequestOfABatchHasItsOwnResult) {
  const Jit jit = make_jit();
  const PendingModule good = jit.submit(PreparedRequest(counter(2)));
  const PendingModule dead = jit.submit(PreparedRequest(counter(3, "DIE")));
  const PendingModule cancelled = jit.submit(held(4));
  ASSERT_TRUE(wait_until_held());
  EXPECT_FALSE(cancelled.wait_for(std::chrono::milliseconds(1)));
  cancelled.cancel();
  EXPECT_EQ(error_of([&] { cancelled.get(); }).kind(), ErrorKind::cancelled);
  EXPECT_EQ(error_of([&] { dead.get(); }).kind(), ErrorKind::killed);
  EXPECT_EQ(call(good.get()), 6);
}

TEST_F(ModuleConcurrency, CancellingAWaitLeavesTheWorkToOthers) {
  const Jit jit = make_jit();
  const PendingModule pending = jit.submit(held(2));
  ASSERT_TRUE(wait_until_held());
  const Cancellation stop;
  std::future<Error> interrupted =
      std::async(std::launch::async, [&] { return error_of([&] { jit.load(held(2), stop); }); });
  stop.request();
  EXPECT_EQ(interrupted.get().kind(), ErrorKind::cancelled);
  release();
  EXPECT_EQ(call(pending.get()), 6);
  EXPECT_EQ(compiles(), 1U);
}

TEST_F(ModuleConcurrency, AWaiterTakesOverFromOneThatIsCancelled) {
  const Jit jit = make_jit();
  const PendingModule first = jit.submit(held(2));
  ASSERT_TRUE(wait_until_held());
  const PendingModule second = jit.submit(held(2));
  first.cancel();
  ASSERT_TRUE(wait_until_held(2));
  release();
  EXPECT_EQ(call(second.get()), 6);
}

TEST_F(ModuleConcurrency, ARequestThatWaitsForASlotIsNotSaidToHaveStarted) {
  std::atomic<int> started{0};
  options.on_event = [&](const Event& event) { started += event.kind == Event::Kind::started ? 1 : 0; };
  options.jobs = 1;
  const Jit jit = make_jit();
  jit.submit(held(1));
  ASSERT_TRUE(wait_until_held());
  EXPECT_FALSE(jit.submit(held(2)).wait_for(std::chrono::milliseconds(300)));
  EXPECT_EQ(started, 1);
}

TEST_F(ModuleConcurrency, AnAwaitedRequestIsStartedEvenBehindAllTheThreads) {
  make_jit().get(counter(1));
  options.jobs = 1;
  const Jit jit = make_jit();
  const unsigned count = 80 + 2 * std::thread::hardware_concurrency();
  for (unsigned n = 0; n < count; ++n) jit.submit(held(100 + static_cast<int>(n)));
  EXPECT_EQ(call(jit.submit(PreparedRequest(counter(1))).get()), 3);
}

}  // namespace
}  // namespace kiln
