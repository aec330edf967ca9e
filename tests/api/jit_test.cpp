#include "kiln/jit.h"

#include <dlfcn.h>

#include "sandbox.h"

namespace kiln {
namespace {

using testing::HasSubstr;

int call(const Kernel& kernel, int argument = 3) {
  return kernel.as<int(int)>()(argument);
}

bool is_loaded(void* address) {
  Dl_info info{};
  return ::dladdr(address, &info) != 0 && info.dli_saddr == address;
}

JitRequest scale(const std::string& factor, const std::string& marker = "") {
  JitRequest request;
  request.source = "scale.cpp";
  request.soc = "host";
  request.defines["FACTOR"] = factor;
  if (!marker.empty()) request.defines[marker] = "1";
  return request;
}

JitRequest text(const std::string& source) {
  JitRequest request;
  request.source_text = source;
  request.soc = "host";
  return request;
}

class JitTest : public Sandbox {
 protected:
  JitTest() { write("scale.cpp", "extern \"C\" int run(int x) { return x * (FACTOR); }\n"); }

  Jit make_jit(std::size_t capacity = 16) const { return Jit(Session(options), {folder, capacity}); }
  Error failure_of(const JitRequest& request) const {
    return error_of([&] { make_jit().get(request); });
  }
};

using JitConcurrency = JitTest;

TEST_F(JitTest, GoesThroughMemoryThenDiskThenCompiler) {
  const Jit jit = make_jit();
  const Kernel kernel = jit.get(scale("3"));
  EXPECT_EQ(call(kernel), 9);
  EXPECT_EQ(call(make_jit().get(scale("3"))), 9);
  std::filesystem::remove_all(path("cache"));
  std::filesystem::remove(path("scale.cpp"));
  EXPECT_EQ(jit.get(scale("3")).address(), kernel.address());
  EXPECT_EQ(jit.get(PreparedRequest(scale("3"))).address(), kernel.address());
  EXPECT_EQ(compiles(), 1U);
}

TEST_F(JitTest, EveryFieldIsPartOfTheKey) {
  const Jit jit = make_jit();
  JitRequest base = scale("3");
  for (int i = 0; i < 100; ++i) base.defines["A" + std::to_string(i)] = std::string(i * 7, 'x');
  void* const address = jit.get(base).address();
  std::filesystem::remove(path("scale.cpp"));

  std::vector<JitRequest> others(11, base);
  others[0].source = "other.cpp";
  others[1].soc = "other";
  others[2].entry = "other";
  others[3].include_dirs = {"-g"};
  others[4].options = {"-g"};
  others[5].kernel_type = JitRequest::KernelType::vector;
  others[6].preset = "other";
  others[7].toolchain = "other";
  others[8].defines["A1"].back() = 'y';
  others[9].defines["A99"].back() = 'y';
  others[10].defines.erase("FACTOR");
  others[10].defines["FACTOR3"] = "";
  for (const JitRequest& other : others) EXPECT_THROW(jit.get(other), Error);
  EXPECT_EQ(jit.get(base).address(), address);
}

TEST_F(JitTest, MacroValuesStayText) {
  const Jit jit = make_jit();
  JitRequest request = text("extern \"C\" const char* run() { return A KILN_KERNEL_TYPE; }");
  request.defines["A"] = R"("a b&B=2 ${x} $(y) 'z' \\ ")";
  request.kernel_type = JitRequest::KernelType::mix_1_2;
  EXPECT_STREQ(jit.get(request).as<const char*()>()(), R"(a b&B=2 ${x} $(y) 'z' \ mix_1_2)");
}

TEST_F(JitTest, SourceTextWithDebugInformationHitsOnDisk) {
  write("include/answer.h", "#define ANSWER 42\n");
  JitRequest request =
      text("\xEF\xBB\xBF#include \"answer.h\"\r\nextern \"C\" int f(int) { return ANSWER; }");
  request.entry = "f";
  request.include_dirs = {"include"};
  request.options = {"-g"};
  EXPECT_EQ(call(make_jit().get(request)), 42);
  EXPECT_EQ(call(make_jit().get(request)), 42);
  EXPECT_EQ(compiles(), 1U);
}

TEST_F(JitTest, VariantsShareNoStatics) {
  write("scale.cpp",
        "inline int factor = FACTOR;\ntemplate <int> int& calls() { static int count = 0; return count; }\n"
        "extern \"C\" int run(int) { return factor * ++calls<0>(); }");
  const Jit jit = make_jit();
  EXPECT_EQ(call(jit.get(scale("2"))), 2);
  EXPECT_EQ(call(jit.get(scale("5"))), 5);
  jit.refresh();
  EXPECT_EQ(call(jit.get(scale("2"))), 4);
}

TEST_F(JitTest, RefreshSeesAHeaderHoweverItIsReached) {
  const std::vector<std::string> headers = {"user/a.h", "system/b.h", "forced.h", "computed.h", "vector.h"};
  const auto define = [&](std::size_t i, int value) {
    write(headers[i], "const int v" + std::to_string(i) + " = " + std::to_string(value) + ";\n");
  };
  for (std::size_t i = 0; i < headers.size(); ++i) define(i, 0);
  write("scale.cpp",
        "#include <a.h>\n#include <b.h>\n#include FACTOR\n#ifdef VECTOR\n#include \"vector.h\"\n#endif\n"
        "extern \"C\" int run(int) { return v0 + v1 + v2 + v3 + v4; }");
  JitRequest request = scale("\"computed.h\"", "VECTOR");
  request.include_dirs = {"user"};
  request.options = {"-isystem", "system", "-include", "forced.h"};
  const Jit jit = make_jit();
  const Kernel first = jit.get(request);
  for (std::size_t i = 0; i < headers.size(); ++i) {
    define(i, 1);
    EXPECT_EQ(call(jit.get(request)), static_cast<int>(i));
    jit.refresh();
    EXPECT_EQ(call(jit.get(request)), static_cast<int>(i) + 1) << headers[i];
  }
  EXPECT_EQ(call(first), 0);
}

TEST_F(JitTest, HandlesKeepTheirLibraryLoaded) {
  Kernel kernel = make_jit().get(scale("3"));
  void* const address = kernel.address();
  EXPECT_EQ(call(kernel), 9);
  EXPECT_TRUE(is_loaded(address));
  kernel = {};
  EXPECT_FALSE(is_loaded(address));
}

TEST_F(JitTest, AFullTableUnloadsWhatIsNotUsed) {
  const Jit jit = make_jit(2);
  void* const used = jit.get(scale("1")).address();
  void* const unused = jit.get(scale("2")).address();
  jit.get(scale("1"));
  jit.get(scale("3"));
  EXPECT_TRUE(is_loaded(used));
  EXPECT_FALSE(is_loaded(unused));
  EXPECT_EQ(call(jit.get(scale("2"))), 6);
  EXPECT_EQ(compiles(), 3U);
}

TEST_F(JitTest, FailuresHaveDistinctKindsAndTheToolsOwnText) {
  const Error header = failure_of(text("#include <absent.h>\n"));
  EXPECT_EQ(header.kind(), ErrorKind::missing_header);
  EXPECT_THAT(header.output(), HasSubstr("absent.h: No such file"));
  EXPECT_EQ(header.command().at(0), path("bin/cxx"));

  const Error killed = failure_of(scale("3", "DIE"));
  EXPECT_EQ(killed.kind(), ErrorKind::killed);
  EXPECT_THAT(killed.output(), HasSubstr("last words"));
  EXPECT_THAT(killed.what(), HasSubstr("scale.cpp [DIE=1 FACTOR=3] (host)"));

  const Error symbol = failure_of(text("int absent(); extern \"C\" int run(int) { return absent(); }"));
  EXPECT_EQ(symbol.kind(), ErrorKind::link);
  EXPECT_THAT(symbol.output(), HasSubstr("undefined reference to `absent()'"));

  EXPECT_EQ(failure_of(scale("+")).kind(), ErrorKind::source);
  EXPECT_THAT(failure_of(text("int run(int x) { return x; }")).what(), HasSubstr("no symbol 'run'"));
}

TEST_F(JitTest, AHungCompilerIsEndedAtTheTimeLimit) {
  const Jit jit(Session(options), {folder, 1, {}, std::chrono::seconds(1)});
  EXPECT_EQ(error_of([&] { jit.get(scale("3", "HOLD")); }).kind(), ErrorKind::timeout);
}

TEST_F(JitTest, RefusesBadRequestsBeforeAnyCompile) {
  std::vector<JitRequest> bad(9, scale("3"));
  bad[0].soc = "";
  bad[1].source = "absent.cpp";
  bad[2].source_text = "int x;";
  bad[3].entry = "run; *";
  bad[4].defines["A=1"] = "2";
  bad[5].defines["A"] = "1\n2";
  bad[6].defines["A"] = std::string("1\0002", 3);
  bad[7].options = {"-o", "elsewhere"};
  bad[8].preset = "catlass";
  const std::vector<std::string> causes = {"names no SoC",
                                           "no file " + path("absent.cpp"),
                                           "exactly one",
                                           "names files and symbols",
                                           "not a macro name",
                                           "line break",
                                           "NUL",
                                           "remove '-o",
                                           "no preset 'catlass'"};
  for (std::size_t i = 0; i < bad.size(); ++i) {
    const Error error = failure_of(bad[i]);
    EXPECT_EQ(error.kind(), ErrorKind::configuration);
    EXPECT_THAT(error.what(), HasSubstr(causes[i]));
  }
  EXPECT_EQ(compiles(), 0U);
}

TEST_F(JitConcurrency, WarmUpFinishesTheOthersAndRemembersNoFailure) {
  const Jit jit = make_jit();
  JitRequest late = scale("7");
  late.source = "late.cpp";
  EXPECT_THROW(jit.warm_up({late, scale("1"), scale("2"), scale("1")}), Error);
  EXPECT_EQ(compiles(), 2U);
  std::filesystem::copy(path("scale.cpp"), path("late.cpp"));
  EXPECT_EQ(call(jit.get(late)), 21);
  const std::vector<Kernel> kernels = make_jit().warm_up({scale("2"), scale("1")});
  EXPECT_EQ(call(kernels.at(0)), 6);
  EXPECT_EQ(call(kernels.at(1)), 3);
  EXPECT_EQ(compiles(), 3U);
}

TEST_F(JitConcurrency, KernelsCompileSideBySideAndHitsDoNotWait) {
  make_jit().get(scale("1"));
  options.jobs = 2;
  const Jit jit = make_jit();
  std::future<Kernel> first = jit.get_async(scale("2", "HOLD"));
  std::future<Kernel> same = jit.get_async(scale("2", "HOLD"));
  std::future<Kernel> second = jit.get_async(scale("3", "HOLD"));
  ASSERT_TRUE(wait_until_held(2));
  EXPECT_EQ(call(jit.get_async(scale("1")).get()), 3);
  EXPECT_EQ(call(jit.get(scale("1"))), 3);
  release();
  EXPECT_EQ(first.get().address(), same.get().address());
  EXPECT_EQ(call(second.get()), 9);
  EXPECT_EQ(compiles(), 3U);
}

TEST_F(JitConcurrency, ABatchParsesItsCommonHeaderTogether) {
  write("step.h", "#pragma once\nconstexpr int step = 100;\n");
  write("scale.cpp", "#include \"step.h\"\nextern \"C\" int run(int) { return step + FACTOR; }");
  options.jobs = 2;
  std::vector<JitRequest> batch(8);
  for (int i = 0; i < 8; ++i) batch[i] = scale(std::to_string(i));
  const std::vector<Kernel> kernels = make_jit().warm_up(batch);
  for (int i = 0; i < 8; ++i) EXPECT_EQ(call(kernels.at(i)), 100 + i);
  EXPECT_THAT(lines_of("logs/compiles"), testing::Contains(HasSubstr(" -include ")));
}

TEST_F(JitConcurrency, WhatBeganBeforeARefreshIsNotKept) {
  const Jit jit = make_jit();
  std::future<Kernel> early = jit.get_async(scale("2", "HOLD"));
  ASSERT_TRUE(wait_until_held());
  jit.refresh();
  release();
  EXPECT_EQ(call(early.get()), 6);
  write("scale.cpp", "extern \"C\" int run(int) { return -1; }");
  EXPECT_EQ(call(jit.get(scale("2", "HOLD"))), -1);
}

TEST_F(JitConcurrency, DestructionCancelsWhatIsPending) {
  std::future<Kernel> pending;
  {
    const Jit jit = make_jit();
    pending = jit.get_async(scale("2", "HOLD"));
    ASSERT_TRUE(wait_until_held());
  }
  EXPECT_EQ(error_of([&] { pending.get(); }).kind(), ErrorKind::cancelled);
}

TEST_F(JitConcurrency, HitsEvictionsAndRefreshesMix) {
  const Jit jit = make_jit(2);
  std::vector<std::thread> threads(6);
  for (int t = 0; t < 6; ++t) {
    threads[t] = std::thread([&, t] {
      for (int i = 0; i < 400; ++i) {
        const int factor = (t + i / 40) % 3;
        ASSERT_EQ(call(jit.get(scale(std::to_string(factor)))), 3 * factor);
        if (t == 0 && i % 50 == 49) jit.refresh();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(compiles(), 3U);
}

TEST_F(JitConcurrency, OneRequestsOptionsNeverReachAnother) {
  JitRequest tuned = scale("1");
  tuned.options = {"-O3", "-fno-unroll-loops"};
  const JitRequest plain = scale("2");
  options.cache_mode = CacheMode::disable;
  const Jit jit = make_jit(0);
  for (const JitRequest* request : {&plain, &std::as_const(tuned), &plain}) jit.get(*request);
  jit.warm_up({tuned, plain});
  std::vector<std::string> flags;
  for (const std::string& line : lines_of("logs/compiles")) {
    if (line.find("FACTOR=2") != std::string::npos) flags.push_back(line.substr(0, line.find(" -o ")));
  }
  EXPECT_EQ(flags, std::vector(3, flags.at(0)));
  EXPECT_THAT(flags[0], testing::Not(HasSubstr("-O3")));
}

}  // namespace
}  // namespace kiln
