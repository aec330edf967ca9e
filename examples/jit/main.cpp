// Compiles variants of scale.cpp while the program runs. Run it in this folder.

#include <kiln/jit.h>

#include <iostream>

namespace {

kiln::JitRequest scale_by(int factor) {
  kiln::JitRequest request;
  request.source = "scale.cpp";
  request.soc = "host";
  request.defines["FACTOR"] = std::to_string(factor);
  return request;
}

}  // namespace

int main() try {
  const kiln::Jit jit;
  jit.warm_up({scale_by(2), scale_by(3)});

  const kiln::Kernel triple = jit.get(scale_by(3));
  std::cout << "3 * 3 = " << triple.as<int(int)>()(3) << "\n";

  const kiln::PreparedRequest twice(scale_by(2));
  int power = 1;
  for (int i = 0; i < 10; ++i) power = jit.get(twice).as<int(int)>()(power);
  std::cout << "2 ^ 10 = " << power << "\n";
  return 0;
} catch (const kiln::Error& error) {
  std::cerr << error.output() << error.what() << "\n";
  return 1;
}
