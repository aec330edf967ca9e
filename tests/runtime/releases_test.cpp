// Specializing under each release of the stand-in toolkit, and from a package.

#include "fixture.h"

namespace kiln::test {
namespace {

class Releases : public Workspace {
 protected:
  /// Specializes a kernel with the statement `mark`, and gives the vendor's code.
  int specialize(const std::string& release, const std::vector<std::string>& super_kernel_options,
                 const std::string& layout = "", const std::string& mark = "") {
    const std::string toolkit = options.environment.variables["ASCEND_HOME_PATH"] = path(release);
    const std::string lay_out =
        "python3 -B -c 'import sys; sys.path.insert(0, sys.argv[1]); import standin; "
        "standin.Toolkit(*sys.argv[2:])' '" KILN_SOURCE_DIR "/tests' '" +
        toolkit + "' " + release;
    EXPECT_TRUE(fs::exists(toolkit) || std::system(lay_out.c_str()) == 0);
    write("op.cpp", R"(#include "kernel_operator.h"
      struct Tiling { int64_t size; };
      extern "C" __global__ __aicore__ void op(GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling) {
        REGISTER_TILING_DEFAULT(Tiling);)" +
                        mark + "}");
    write("kiln.yaml",
          "kernels: [{name: Op, source: op.cpp, kernel_type: AIV_ONLY, inputs: [{name: x, dtype: int32}]}]");
    const Specializer specializer(session(), "910B");
    const std::string id = specializer.add_project(project(), {{}, {}, "", path("out"), layout}).at(0);
    return code_of(specializer, {id, id + "_0", {"", "", std::string(8, '\1')}, {}, super_kernel_options});
  }
};

TEST_F(Releases, SuperKernelsNeedCann90) {
  EXPECT_NE(specialize("8.5", {"--enable-super-kernel"}), 0);
  EXPECT_THAT(message, HasSubstr("needs CANN 9.1 or 9.0"));
  EXPECT_EQ(specialize("8.5", {}), 0) << message;
  ASSERT_EQ(specialize("9.0", {"--enable-super-kernel"}), 0) << message;
  EXPECT_THAT(read("k.so"), HasSubstr(".standin.sk_bind"));
}

TEST_F(Releases, ASpecializationHasTheModeOfThePackagedBinary) {
  for (const auto& [mark, mode] : {std::pair{"", "1"}, {"ENABLE_DETERMINISTIC();", "0"}}) {
    const std::string check =
        "\n#ifdef CONST_TILING\nstatic_assert(DETERMINISTIC_MODE == " + std::string(mode) + ");\n#endif\n";
    EXPECT_EQ(specialize("9.1", {}, "opp", mark + check), 0) << message;
  }
}

}  // namespace
}  // namespace kiln::test
