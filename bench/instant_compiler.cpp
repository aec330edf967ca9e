// Takes a compiler's arguments, opens the source and its headers, and writes a made-up object, in a
// millisecond. It lets the benchmark fill a cache with 32,000 results.

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

int main(int argc, char** argv) {
  std::string output;
  std::string depfile;
  std::string source;
  std::string object;
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    if (word == "-o" && i + 1 < argc) output = argv[++i];
    if (word == "-MF" && i + 1 < argc) depfile = argv[++i];
    if (word == "-c" && i + 1 < argc) source = argv[i + 1];
    if (word.substr(0, 2) == "-D") object += word;
  }
  std::string rule = output + ": " + source;
  if (std::ifstream(source)) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator("include")) {
      if (entry.is_regular_file() && std::ifstream(entry.path())) rule += " " + entry.path().string();
    }
  }
  if (!output.empty()) std::ofstream(output) << object << std::string(8192, '\0');
  if (!depfile.empty()) std::ofstream(depfile) << rule << "\n";
}
