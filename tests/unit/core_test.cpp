// The parts of the engine that a build on this machine cannot show.

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <random>

#include "cache/key_lock.h"
#include "engine/call_log.h"
#include "gnu/compiler_line.h"
#include "gnu/depfile.h"
#include "kiln/gnu_options.h"
#include "pch/leading_includes.h"
#include "run/resources.h"
#include "support/file.h"
#include "support/roots.h"
#include "support/text.h"

namespace kiln {
namespace {

using testing::ElementsAre;
using Files = std::initializer_list<std::pair<const char*, const char*>>;

Resources resources_with(Files files) {
  const TemporaryFolder root(testing::TempDir());
  write_file(root.path() + "/proc/meminfo", "MemTotal:  9000 kB\nMemFree: 1 kB\nMemAvailable:  8000 kB\n");
  for (const auto& [name, text] : files) write_file(join_path(root.path(), name), text);
  return available_resources(root.path());
}

TEST(CallLog, KeepsAnyTextOnOneLineAndSkipsDamagedLines) {
  const TemporaryFolder folder(testing::TempDir());
  const std::string file = folder.path() + "/calls";
  write_file(file, "{\"kind\": \"cut\n[]\n");
  const Environment environment{{{kCallLogVariable, file}}};
  log_call(environment, {"compile", "a\"b.c", LoggedCall::Outcome::failed, "two\nlines"});
  log_call(environment, {"link", "\xff", LoggedCall::Outcome::hit, "", std::chrono::milliseconds(7)});
  log_call({}, {"unasked"});

  const std::vector<LoggedCall> calls = read_call_log(file);
  ASSERT_EQ(calls.size(), 2U);
  EXPECT_EQ(calls[0].subject, "a\"b.c");
  EXPECT_EQ(calls[0].outcome, LoggedCall::Outcome::failed);
  EXPECT_EQ(calls[0].detail, "two\nlines");
  EXPECT_EQ(calls[1].time_saved.count(), 7);
}

TEST(Resources, FollowTheTightestEnclosingCgroupOfVersion2) {
  const Resources resources = resources_with({{"proc/self/cgroup", "0::/pod/job\n"},
                                              {"sys/fs/cgroup/pod/job/cpu.max", "max 100000\n"},
                                              {"sys/fs/cgroup/pod/job/memory.max", "max\n"},
                                              {"sys/fs/cgroup/pod/cpu.max", "50000 100000\n"},
                                              {"sys/fs/cgroup/pod/memory.max", "5000\n"},
                                              {"sys/fs/cgroup/pod/memory.stat", "anon 1000\nfile 3000\n"}});
  EXPECT_EQ(resources.cpus, 1U);
  EXPECT_EQ(resources.memory, 4000U);
  EXPECT_EQ(resources.total_memory, 5000U);
}

TEST(Resources, FollowAContainersCgroupOfVersion1) {
  const Resources resources =
      resources_with({{"proc/self/cgroup", "4:memory:/docker/1\n1:cpu,cpuacct:/docker/1\n"},
                      {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n"},
                      {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                      {"sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n"}});
  EXPECT_EQ(resources.cpus, 1U);
  EXPECT_EQ(resources.memory, 7000U);
}

TEST(Resources, AreTheMachinesWithNoCgroup) {
  EXPECT_EQ(resources_with({}).memory, 8000U * 1024);
}

TEST(Roots, AnyTextSurvivesTheRoundTripThroughPlaceholders) {
  Roots roots;
  roots.bind(Root::project, "/p");
  roots.bind(Root::work, "/p/w");
  roots.bind(Root::toolkit, "/pp");
  const std::vector<std::string> pieces = {"/p", "/w", "p", "/", "\1", "1", " ", "-I", "."};
  std::mt19937 random(7);
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    for (auto count = random() % 12; count > 0; --count) text += pieces[random() % pieces.size()];
    ASSERT_EQ(roots.concrete(roots.abstract(text)), text);
  }
}

TEST(Roots, OnlyWholeFoldersMove) {
  Roots before;
  Roots after;
  before.bind(Root::toolkit, "/opt/t");
  after.bind(Root::toolkit, "/new");
  EXPECT_EQ(after.concrete(before.abstract("-I/opt/t/a /opt/tt/a /usr/opt/t '/opt/t'")),
            "-I/new/a /opt/tt/a /usr/opt/t '/new'");
}

TEST(Depfiles, AreReadWithTheirEscapes) {
  EXPECT_THAT(parse_depfile("a\\ b.o: c\\ d.h \\\n $$e\\#.h\nf.h:\n"), ElementsAre("c d.h", "$e#.h"));
}

TEST(LeadingIncludes, EndWhereTheyAreInDoubt) {
  const auto count = [](const char* text) { return leading_includes(text).includes.size(); };
  EXPECT_EQ(
      count(
          "\xEF\xBB\xBF/* a\n*/ // b\r\n# include <a> // c\r\n#include\"b\" /* d */\nint x;\n#include <c>\n"),
      2U);
  EXPECT_EQ(count("// goes on \\\n#include <a>\n"), 0U);
  EXPECT_EQ(count("#include <a> /* goes on\n#include <b> */\n"), 0U);
  EXPECT_EQ(count("#define A\n#include <a>\n"), 0U);
  EXPECT_EQ(count("#ifndef A\n#define A 1\n#include <a>\n"), 0U);
  EXPECT_EQ(count("#include NAME\n#include <a>\n"), 0U);
}

TEST(KeyLock, IsFreedThoughAForkedChildLivesOn) {
  const TemporaryFolder folder(testing::TempDir());
  const Store store({folder.path()});
  const Digest key = Digest::of("key");
  std::optional<KeyLock> lock = KeyLock::try_acquire(store, key);
  const pid_t child = ::fork();
  ASSERT_NE(child, -1);
  if (child == 0) ::_exit(::pause());
  EXPECT_FALSE(KeyLock::try_acquire(store, key));
  lock.reset();
  EXPECT_TRUE(KeyLock::try_acquire(store, key));
  ::kill(child, SIGKILL);
  ::waitpid(child, nullptr, 0);
}

/// A bundle's key holds a source's normal path, which the first release took from the standard library.
TEST(NormalPaths, OfFilesAreThoseOfTheStandardLibrary) {
  const std::vector<std::string> pieces = {"/", "./", "../", "a/", ".b/", "c./"};
  std::mt19937 random(7);
  for (int round = 0; round < 5000; ++round) {
    std::string path;
    for (auto count = random() % 6; count > 0; --count) path += pieces[random() % pieces.size()];
    path += "k.cpp";
    ASSERT_EQ(normal_path(path), std::filesystem::path(path).lexically_normal()) << path;
  }
  EXPECT_EQ(normal_path(""), "");
}

TEST(GnuOptions, HoldEveryWordOnceAndInOrder) {
  const std::vector<std::string> words = {"-D",      "-DX", "-o",  "-Xlinker", "-Wl,", "-Wl,-z", "-mllvm",
                                          "--novel", "x",   "x.a", "",         "-",    "@f",     "-L"};
  std::mt19937 random(7);
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::string> line;
    for (auto count = random() % 6; count > 0; --count) line.push_back(words[random() % words.size()]);
    std::vector<std::string> again;
    for (const GnuOption& option : parse_gnu_options({line.begin(), line.end()})) {
      ASSERT_TRUE(option.affects_compile || option.affects_link);
      for (const Arg& word : option.words) again.push_back(word.text);
    }
    ASSERT_EQ(again, line);
  }
}

TEST(GnuOptions, ForTheLinkerOrTheAssemblerAreCachedOnlyIfKnown) {
  EXPECT_EQ(
      find_untracked_flag({"-Wl,-z,defs,-rpath", "-Wl,/lib", "-Xlinker", "--as-needed", "-Wa,--defsym,x=1"}),
      std::nullopt);
  EXPECT_EQ(find_untracked_flag({"-Wl,-z,defs,--novel"}), "-Wl,-z,defs,--novel");
  EXPECT_EQ(find_untracked_flag({"-Xassembler", "--novel"}), "-Xassembler --novel");
}

TEST(Sizes, AreReadAsPeopleTypeThem) {
  EXPECT_EQ(parse_size("1.5 GiB"), 3U << 29);
  EXPECT_EQ(parse_size("1mb"), 1U << 20);
  for (const char* bad : {"", "G", "-1", "1X", "1 G B", "1e30"})
    EXPECT_EQ(parse_size(bad), std::nullopt) << bad;
}

}  // namespace
}  // namespace kiln
