// The states of a shared prefix, driven by a pretended Clang.

#include "fake_runner.h"
#include "pch/prefix_sharing.h"
#include "pch/prefix_state.h"

namespace kiln {
namespace {

using testing::HasSubstr;

TEST(PrefixState, TrustComesOnlyThroughATrialAndARefusalIsFinal) {
  using S = PrefixState;
  const auto after_each_event = [](S state) {
    return std::vector{next_state(state, PrefixEvent::made), next_state(state, PrefixEvent::passed),
                       next_state(state, PrefixEvent::failed)};
  };
  EXPECT_EQ(after_each_event(S::unproven), (std::vector{S::on_trial, S::unproven, S::refused}));
  EXPECT_EQ(after_each_event(S::on_trial), (std::vector{S::on_trial, S::trusted, S::refused}));
  EXPECT_EQ(after_each_event(S::trusted), (std::vector{S::trusted, S::trusted, S::refused}));
  EXPECT_EQ(after_each_event(S::refused), (std::vector{S::refused, S::refused, S::refused}));
}

class Sharing : public WithFakeTool {
 protected:
  Sharing() {
    write("k.cpp", "#include <h.h>\n");
    services.make_strategy = [this](StepRunner& runner) { return make_prefix_sharing(runner, demand_); };
    fake.respond = [this](const Words& argv) { return act_as_clang(argv); };
  }

  /// How each compile of `count` variants ran: with the prefix (S), or plainly (P).
  std::string compiles_of(std::size_t count) {
    request.variants = count;
    std::vector<Job> jobs(count, compile_of({}));
    const auto prefix = std::make_shared<const Prefix>(request);
    for (Job& job : jobs) job.prefix = prefix;
    for (Job& job : jobs) job.dependencies = Dependencies::compiler;
    last = build(jobs);
    std::string ways;
    for (const Words& argv : fake.take("k.cpp")) ways += has_word(argv, "-include-pch") ? 'S' : 'P';
    return ways;
  }

  Prefix request{{Root::project, "k.cpp"}};
  std::string definitions;  ///< What the precompiled header defines, as IR.
  std::string header;       ///< Preprocessed.
  std::string warning;
  std::string warning_with_prefix;
  std::string object_with_prefix = "object";
  bool can_precompile = true;
  StepResult last;

 private:
  ProcessResult act_as_clang(const Words& argv) const {
    ProcessResult result;
    if (has_word(argv, "-v")) result.err = "clang version 14\n";
    if (has_word(argv, "-emit-llvm")) result.out = definitions;
    if (has_word(argv, "-H")) {
      if (!can_precompile) return ended_with(1, "error: no precompiled headers");
      result.err = ". ./kiln-mark.h\n. h.h\n. ./kiln-mark.h\n. ./kiln-mark.h\n";
    }
    if (has_word(argv, "-dD")) {
      const std::string mark = "#undef kiln_prefix_mark\n";
      write_file(word_after(argv, "-o"),
                 "#define __cplusplus 201703L\n#undef kiln_prefix_start\n" + mark + header + mark + mark);
    }
    if (has_word(argv, "k.cpp")) result.err = has_word(argv, "-include-pch") ? warning_with_prefix : warning;
    if (has_word(argv, "-c") && has_word(argv, "-include-pch")) {
      if (object_with_prefix.empty()) return ended_with(1, "error: bad prefix");
      write_file(word_after(argv, "-o"), object_with_prefix);
    }
    return result;
  }

  PrefixDemand demand_;
};

TEST_F(Sharing, TooFewUsersLeaveItUnproven) {
  EXPECT_EQ(compiles_of(2), "PP");
}

TEST_F(Sharing, AHeaderThatDefinesNothingIsTrustedAtOnce) {
  EXPECT_EQ(compiles_of(4), "SSSS");
}

TEST_F(Sharing, OneThatDefinesVariablesIsTrustedAfterAComparison) {
  definitions = "\n@variable";
  EXPECT_EQ(compiles_of(4), "SPSSS");
}

TEST_F(Sharing, AFailedComparisonRefusesItAndKeepsThePlainObject) {
  definitions = "\n@variable";
  object_with_prefix = "other code";
  EXPECT_EQ(compiles_of(4), "SPPPP");
  EXPECT_EQ(read_file(scope.roots.absolute(work_file("k.o"))), "object");
}

TEST_F(Sharing, ACompileThatFailsOnlyWithItEndsTheTrust) {
  object_with_prefix.clear();
  EXPECT_EQ(compiles_of(4), "SPPPP");
}

TEST_F(Sharing, VerifyingFailsWhereATrustedOneChangesTheCode) {
  object_with_prefix = "other code";
  services.verify = true;
  EXPECT_THROW(compiles_of(4), Error);
}

TEST_F(Sharing, AWarningIsComparedWithThePlainOneOnce) {
  warning = warning_with_prefix = "warning: unused\n";
  EXPECT_EQ(compiles_of(4), "SPSSS");
}

TEST_F(Sharing, AWarningThatOnlyItGivesEndsTheTrust) {
  warning_with_prefix = "warning: unused\n";
  EXPECT_EQ(compiles_of(4), "SPPPP");
  EXPECT_EQ(last.err, "");
}

TEST_F(Sharing, VerifyingFailsWhereItHidesAWarning) {
  warning = "warning: unused\n";
  services.verify = true;
  EXPECT_THROW(compiles_of(4), Error);
}

TEST_F(Sharing, APragmaThatIsNotKnownRefusesIt) {
  header = "#pragma brand new\n";
  EXPECT_EQ(compiles_of(4), "PPPP");
}

TEST_F(Sharing, AnUntriedCompilerIsAskedForAndTriedOnce) {
  request.compiler_is_untried = true;
  EXPECT_EQ(compiles_of(4), "PPPP");
  request.header = "h.h";
  EXPECT_EQ(compiles_of(3), "SPSS");
}

TEST_F(Sharing, ARefusalOfWhatWasAskedForIsAWarning) {
  request.header = "h.h";
  can_precompile = false;
  EXPECT_EQ(compiles_of(1), "P");
  EXPECT_THAT(last.warning, HasSubstr("no precompiled headers"));
}

}  // namespace
}  // namespace kiln
