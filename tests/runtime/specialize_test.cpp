// Specialization on `host`.

#include "host_fixture.h"

namespace kiln::test {
namespace {

using Specialize = Host;

TEST_F(Specialize, BakesEachArgumentAndKeepsOneKey) {
  SpecializeRequest request = times(7);
  ASSERT_EQ(code_of(specializer(), request), 0) << message;
  EXPECT_EQ(run(), 70);
  EXPECT_THAT(read("k.so"), Not(HasSubstr(std::string("Scale_1\0", 8))));
  request.arguments[1] = bytes_of(500L);
  request.options = {"-DOFFSET=3"};
  ASSERT_EQ(code_of(specializer(), request), 0) << message;
  EXPECT_EQ(run(), 573);
}

TEST_F(Specialize, TakesTheStepsAfterTheLink) {
  write("profiles/host.yaml", R"(name: host
after_link:
  - run: [sh, -c, '{ cat "$0"; printf signed; } > "$1"', "${input}", "${output}"]
  - {run: ["false", "${output}"], output: unwanted}
)");
  options.environment.variables["KILN_PROFILE_PATH"] = path("profiles");
  ASSERT_EQ(code_of(specializer(), times(7)), 0) << message;
  EXPECT_EQ(run(), 70);
  EXPECT_THAT(read("k.so"), testing::EndsWith("signed"));
}

TEST_F(Specialize, WarmStartsNoProcessButSeesEdits) {
  options.environment.variables["CXX"] =
      write("cxx", "#!/bin/sh\necho >> " + path("calls") + "\nexec c++ \"$@\"\n");
  fs::permissions(path("cxx"), fs::perms::owner_all);
  SpecializeRequest debug = times(2);
  debug.options = {"-g"};
  const Specializer first = specializer();
  ASSERT_EQ(code_of(first, debug) + code_of(first, times(7)), 0) << message;
  const std::string cold = read("calls");
  ASSERT_EQ(code_of(first, debug) + code_of(specializer(), times(7), "again.so"), 0);
  EXPECT_NE(cold, "");
  EXPECT_EQ(read("calls"), cold);
  EXPECT_EQ(run("again.so"), 70);
  write("offset.h", "#define OFFSET 1\n");
  ASSERT_EQ(code_of(first, times(7)), 0);
  EXPECT_EQ(run(), 71);
}

TEST_F(Specialize, AFailureHasItsCodeAndLeavesTheOldFile) {
  write("k.so", "old");
  const Specializer one = specializer();
  EXPECT_EQ(code_of(one, {"Scale", "Scale_10", {"", "", "odd"}}), 176003);
  EXPECT_THAT(message, HasSubstr("size of its type"));
  EXPECT_EQ(code_of(one, {"Scale", "Scale_10", times(1).arguments, {"-lkiln-has-no-such"}}), 176004);
  EXPECT_EQ(code_of(one, {"Scale", "Scale_10"}), 176001);
  for (const char* entry : {"Scale_2", "Scale_010", "scale"})
    EXPECT_EQ(code_of(one, {"Scale", entry, times(1).arguments}), 576000) << entry;
  EXPECT_EQ(code_of(one, {"Other", "Scale_10", times(1).arguments}), 576000);
  SpecializeRequest cancelled = times(1);
  cancelled.cancellation.request();
  EXPECT_EQ(code_of(one, cancelled), 576000);
  EXPECT_EQ(read("k.so"), "old");
}

TEST_F(Specialize, ValidatesAsTheVendorDoes) {
  using Words = std::vector<std::string>;
  const Specializer one = specializer();
  // A request that passes validation fails on its id.
  const auto code = [&](Words basic, Words super = {}) {
    return code_of(one, {"none", "e", {}, std::move(basic), std::move(super)});
  };
  const std::string mebibyte = "-D" + std::string((1 << 20) - 2, 'x');
  for (const Words& bad : std::vector<Words>{{""},
                                             {"-DA\n"},
                                             {"-D\x7f"},
                                             {"@file"},
                                             {"-o", "x"},
                                             {"-ox"},
                                             {"--output"},
                                             {"--output=x"},
                                             {"--outp=x"},
                                             {"-Wl,-o,x"},
                                             {"-Wl,@file"},
                                             {"-Xlinker", "--output=x"},
                                             {"-Xclang", "-o"},
                                             {"-Xclang=-ox"},
                                             {"-mllvm", "-o=x"},
                                             {"-MFx"},
                                             {"-mllvm"},
                                             {"-I", "-mllvm", "-ox"},
                                             {mebibyte + "x"},
                                             Words(4, mebibyte)}) {
    EXPECT_EQ(code(bad), 176002) << bad.back().substr(0, 20);
    EXPECT_EQ(code({}, bad), 176002) << bad.back().substr(0, 20);
  }
  for (const Words& good :
       {Words{"-mllvm", "-opt-bisect-limit=3", "-O2", "-Wall", "-W"}, Words(3, mebibyte), Words(4096, "-g")})
    EXPECT_EQ(code(good), 576000) << message;
  EXPECT_EQ(code(Words(4096, "-g"), {"-g"}), 176001);
  EXPECT_EQ(code({"--enable-super-kernel"}), 176002);
  EXPECT_EQ(code({}, Words(2, "--enable-super-kernel")), 176002);
  EXPECT_EQ(code_of(one, {"", "e", {}, {"@x"}}), 176001);
  EXPECT_EQ(code_of(one, {"Scale", mebibyte + "x"}), 176001);
  EXPECT_EQ(code_of(one, times(1), "absent/k.so"), 176001);
  EXPECT_EQ(commands, "");
}

TEST_F(Specialize, SuperKernelOptionsNeverReachTheBasicCompile) {
  SpecializeRequest request = times(7);
  request.super_kernel_options = {"-DOFFSET=1"};
  ASSERT_EQ(code_of(specializer(), request), 0);
  EXPECT_THAT(warnings, HasSubstr("are dropped"));
  request.super_kernel_options.emplace_back("--enable-super-kernel");
  ASSERT_EQ(code_of(specializer(), request), 0);
  EXPECT_THAT(warnings, HasSubstr("host has no super kernels"));
  EXPECT_EQ(run(), 70);
}

TEST_F(Specialize, StaticShapeUsesTheSameMacro) {
  write("tiling.bin", bytes_of(4L));
  write("kiln.yaml",
        "kernels: [{name: Scale, source: scale.cpp, tiling_keys: [1, 10],"
        " static_shape: {tiling_key: 10, tiling_data: tiling.bin}}]");
  build("host");
  EXPECT_EQ(count(commands, " -c "), 1);
  EXPECT_EQ(run("out/host/Scale.so"), 40);
}

TEST_F(Specialize, ConcurrentRequestsCompileEachKernelOnce) {
  const Specializer one = specializer();
  in_threads(6, [&](int i) {
    one.specialize(times(i % 2), path("shared.so"));
    EXPECT_THAT(run("shared.so"), testing::AnyOf(0, 10));
  });
  EXPECT_EQ(count(commands, " -c "), 2);
}

}  // namespace
}  // namespace kiln::test
