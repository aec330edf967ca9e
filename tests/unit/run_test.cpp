// Slots, retries and keys, with no process started.

#include <csignal>

#include "fake_runner.h"
#include "run/slot_policy.h"

namespace kiln {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

constexpr std::time_t kNow = 1000;
constexpr std::uint64_t kPlenty = std::uint64_t{1} << 50;

SlotPolicy running(std::size_t count, std::uint64_t memory = 1) {
  SlotPolicy policy;
  for (std::size_t slot = 0; slot < count; ++slot) policy.take(slot, memory);
  return policy;
}

TEST(SlotPolicy, OneProcessMayAlwaysRunAndMoreMustFit) {
  EXPECT_TRUE(running(0).has_room(100, 1, 10, kNow));
  EXPECT_TRUE(running(2, 30).has_room(40, 3, 100, kNow));
  EXPECT_FALSE(running(2, 30).has_room(41, 3, 100, kNow));
  EXPECT_FALSE(running(2, 30).has_room(1, 2, 100, kNow));
}

TEST(SlotPolicy, AnUnknownNeedIsTheRecentPeakWhichFadesAndLapses) {
  SlotPolicy policy = running(1, 0);
  EXPECT_FALSE(policy.has_room(0, 8, 320, kNow));
  policy.measured(160, kNow);
  EXPECT_TRUE(policy.has_room(0, 8, 320, kNow));
  EXPECT_FALSE(policy.has_room(0, 8, 300, kNow));
  policy.measured(1, kNow);
  EXPECT_TRUE(policy.has_room(0, 8, 300, kNow));
  EXPECT_FALSE(policy.has_room(0, 8, 320, kNow + 600));
}

TEST(SlotPolicy, AKillInCompanyHalvesTheJobsForTenMinutes) {
  SlotPolicy policy = running(4);
  EXPECT_TRUE(policy.killed(0, kNow));
  policy.slots.resize(2);
  EXPECT_FALSE(policy.has_room(1, 8, kPlenty, kNow + 599));
  EXPECT_TRUE(policy.has_room(1, 8, kPlenty, kNow + 600));
  policy.slots.resize(1);
  EXPECT_TRUE(policy.has_room(1, 8, kPlenty, kNow));
}

TEST(SlotPolicy, ALoneKillSlowsNoOne) {
  SlotPolicy policy = running(1);
  EXPECT_FALSE(policy.killed(0, kNow));
  EXPECT_TRUE(policy.has_room(1, 8, kPlenty, kNow));
}

TEST(RunInSlot, AKillBesideAnotherProcessDoesNotCountAgainstItsVictim) {
  Slots slots(2, kPlenty, "");
  auto other = slots.acquire(1, {});
  int runs = 0;
  run_in_slot(slots, 1, {}, [&] {
    other.reset();
    ++runs;
    return Ending{1, true};
  });
  EXPECT_EQ(runs, 3);
}

class Retries : public WithFakeTool {
 protected:
  Failure failure_of_build() {
    try {
      build({compile_of({"-O3"})});
    } catch (const Failure& failure) {
      return failure;
    }
    throw std::logic_error("the build succeeded");
  }

  void add_rule(const std::string& pattern, const std::vector<Args>& cures) {
    RetryRule& rule = policy.rules.emplace_back(RetryRule{"rule", {pattern}});
    for (const Args& cure : cures) rule.edits.push_back({{}, {}, {}, {}, cure});
  }
};

TEST_F(Retries, ACureIsTriedOnlyUntilOneWorks) {
  add_rule("too far", {{"-first"}, {"-second"}, {"-third"}});
  fake.respond = [](const Words& argv) {
    return ended_with(has_word(argv, "-second") ? 0 : 1, "error: too far");
  };
  EXPECT_THAT(build({compile_of({})}).notice,
              HasSubstr("added -first -second. The first attempt said: error: too far"));
  EXPECT_THAT(fake.take("-c"), SizeIs(3));
}

TEST_F(Retries, WhenNoCureWorksTheFirstFailureIsReported) {
  add_rule("too far", {{"-first"}});
  fake.respond = [](const Words& argv) {
    return ended_with(1, has_word(argv, "-first") ? "error: other" : "error: too far");
  };
  const Failure failure = failure_of_build();
  EXPECT_EQ(failure.summary(), "error: too far");
  EXPECT_THAT(failure.advice(), ElementsAre("it also failed after retries that added -first"));
}

TEST_F(Retries, AKillIsRepeatedOnceWithTheSameFlagsUnlessRetriesAreOff) {
  add_rule("signal", {{"-cure"}});
  fake.respond = [](const Words&) { return ended_with(128 + SIGKILL); };
  EXPECT_EQ(failure_of_build().kind(), ErrorKind::killed);
  const std::vector<Words> commands = fake.take("-c");
  EXPECT_THAT(commands, ElementsAre(SizeIs(6), SizeIs(6)));
  policy.mode = RetryPolicy::Mode::never;
  failure_of_build();
  EXPECT_THAT(fake.take("-c"), SizeIs(1));
}

TEST_F(Retries, AToolThatCannotStartIsToldFromOneThatSaysSo) {
  fake.respond = [](const Words&) { return ended_with(127, "libx.so is missing"); };
  EXPECT_EQ(failure_of_build().cause(), Failure::Cause::cannot_start_tool);
  fake.respond = [](const Words&) { return ended_with(1, "cannot run this"); };
  EXPECT_EQ(failure_of_build().cause(), Failure::Cause::other);
}

class Keys : public WithFakeTool {
 protected:
  Keys() { services.store = &store; }

  bool hits(Args flags = {}) { return build({compile_of(std::move(flags))}).cached; }
};

TEST_F(Keys, CoverTheFlagsAndTheirOrder) {
  EXPECT_THAT((std::vector{hits({"-a", "-b"}), hits({"-a", "-b"}), hits({"-b", "-a"}), hits({"-a -b"})}),
              ElementsAre(false, true, false, false));
  EXPECT_THAT(fake.take("-c"), SizeIs(3));
}

TEST_F(Keys, CoverTheInputsTheToolAndTheVariablesThatItReads) {
  hits();
  write("k.cpp", "edited");
  EXPECT_FALSE(hits());
  write_file(tool.name, "upgraded");
  EXPECT_FALSE(hits());
  environment.variables["CPATH"] = "x";
  EXPECT_FALSE(hits());
  environment.variables["UNRELATED"] = "x";
  EXPECT_TRUE(hits());
}

TEST_F(Keys, SurviveAMove) {
  hits();
  scope.roots.bind(Root::project, folder.path() + "/elsewhere");
  scope.roots.bind(Root::work, folder.path() + "/other work");
  write("k.cpp", "source");
  EXPECT_TRUE(hits());
}

}  // namespace
}  // namespace kiln
