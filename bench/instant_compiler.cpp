// Takes a compiler's arguments and writes a made-up object with a true depfile, in a millisecond.
// It lets the benchmark fill a cache with 32,000 results.

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

int main(int argc, char** argv) {
  constexpr std::string_view kLinkerDepfile = "--dependency-file=";
  std::string output;
  std::string depfile;
  std::string source;
  std::string object;
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    if (word == "-o" && i + 1 < argc) output = argv[++i];
    if (word == "-MF" && i + 1 < argc) depfile = argv[++i];
    if (word == "-c" && i + 1 < argc) source = argv[i + 1];
    if (word.substr(0, kLinkerDepfile.size()) == kLinkerDepfile) depfile = word.substr(kLinkerDepfile.size());
    if (word.substr(0, 2) == "-D") object += word;
  }
  if (!output.empty()) std::ofstream(output) << object << std::string(8192, '\0');
  if (depfile.empty()) return 0;
  std::ofstream rule(depfile);
  rule << output << ": " << source;
  if (!source.empty()) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator("include")) {
      if (entry.is_regular_file()) rule << " " << entry.path().string();
    }
  }
  rule << "\n";
}
