#pragma once

#include <dlfcn.h>

#include "fixture.h"

// The stand-in toolkit and the stand-in ACL library. No device is involved.

namespace kiln::test {

inline constexpr const char* kKernel = R"(#include "kernel_operator.h"
struct Tiling { int64_t rank, size; };
#ifndef EXTRA
#define EXTRA 0
#endif
extern "C" __global__ __aicore__ void times(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(Tiling);
  GET_TILING_DATA(data, tiling);
  if (TILING_KEY_IS(1)) *(__gm__ DTYPE_Y*)y = *(__gm__ DTYPE_X*)x * data.size + EXTRA;
})";

class Ascend : public Workspace {
 protected:
  explicit Ascend(const std::string& release = "9.1") {
    const std::string lay_out =
        "python3 -B -c 'import sys; sys.path.insert(0, sys.argv[1]); import standin; "
        "standin.Toolkit(*sys.argv[2:])' '" KILN_SOURCE_DIR "/tests' '" +
        path("cann") + "' " + release;
    EXPECT_EQ(std::system(lay_out.c_str()), 0);
    options.environment.variables["ASCEND_HOME_PATH"] = path("cann");
    write("times.cpp", kKernel);
    declare("AIV_ONLY");
  }

  void declare(const std::string& kernel_type) const {
    write("kiln.yaml", "kernels: [{name: Times, source: times.cpp, kernel_type: " + kernel_type +
                           ", inputs: [{name: x, dtype: int32}], outputs: [{name: y, dtype: int32}]}]");
  }

  std::string calls() const { return read("cann/standin/calls.jsonl"); }

  /// Calls a function of k.so, which the stand-in toolkit built for the host.
  void call(const std::string& symbol, const std::vector<Argument>& arguments) const {
    BinaryRegistry(session(), "host").load({"", path("k.so")}).function(symbol).launch(arguments);
  }
};

class WithAcl : public Ascend {
 protected:
  /// `is_new` says whether the library has the calls that came after CANN 8.1.
  explicit WithAcl(bool is_new = true, const std::string& release = "9.1") : Ascend(release) {
    const std::string file = write(
        is_new ? "cann/lib64/libacl_rt.so" : "cann/lib64/libascendcl.so",
        read(is_new ? KILN_STANDIN_DIR "/libstandin_acl_new.so" : KILN_STANDIN_DIR "/libstandin_acl_old.so"));
    library_ = ::dlopen(file.c_str(), RTLD_NOW);
    enter(&first);
  }

  template <typename Result = int, typename... Parameters>
  Result acl(const char* name, Parameters... arguments) const {
    return reinterpret_cast<Result (*)(Parameters...)>(::dlsym(library_, name))(arguments...);
  }
  void enter(void* context) const { acl("aclrtSetCurrentContext", context); }
  void synchronize() const { acl("aclrtSynchronizeStream", static_cast<void*>(nullptr)); }
  std::string build_log() const { return acl<const char*>("standin_journal"); }

  /// Any library of the host serves as a binary. This one defines `standin_journal`.
  const std::string image = read(KILN_STANDIN_DIR "/libstandin_acl_old.so");
  int first = 0;
  int second = 0;

 private:
  void* library_;
};

class Acl : public testing::WithParamInterface<bool>, public WithAcl {
 protected:
  Acl() : WithAcl(GetParam()) {}
};

}  // namespace kiln::test
