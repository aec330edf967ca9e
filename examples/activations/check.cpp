// Loads the library that kiln built and checks each key's numbers.

#include <dlfcn.h>

#include <array>
#include <cstdio>

int main(int argc, char** argv) {
  using Values = std::array<float, 4>;
  struct Case {
    const char* symbol;
    Values expected;
  };
  constexpr Values kInput = {-8, -1, 0.5, 3};
  constexpr std::array<Case, 3> kCases = {{{"Activation_1", {0, 0, 0.5, 3}},
                                           {"Activation_2", {-1, -0.125, 0.5, 3}},
                                           {"Activation_3", {64, 1, 0.25, 9}}}};

  void* library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : nullptr;
  if (library == nullptr) {
    std::fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "usage: check Activation.so");
    return 2;
  }
  int wrong = 0;
  for (const Case& test : kCases) {
    const auto kernel =
        reinterpret_cast<void (*)(const float*, float*, std::size_t)>(dlsym(library, test.symbol));
    Values y{};
    if (kernel != nullptr) kernel(kInput.data(), y.data(), y.size());
    std::printf("%s: %g %g %g %g: %s\n", test.symbol, y[0], y[1], y[2], y[3],
                y == test.expected ? "right" : "WRONG");
    wrong += y == test.expected ? 0 : 1;
  }
  return wrong == 0 ? 0 : 1;
}
