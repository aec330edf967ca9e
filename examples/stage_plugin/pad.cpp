// A stage after the link of any toolchain. It fills the binary up to whole pages, and adds a file with the
// size that it had before:
//
//   after_link: [{plugin: pad, with: {page: 4096}}]

#include <kiln/stage_plugin.h>

namespace {

class Pad final : public kiln::StagePlugin {
 public:
  kiln::Path after_link(kiln::Steps& steps, const Request& request) const override {
    request.settings.expect_keys({"page"});
    const std::uint64_t page = request.settings["page"] ? request.settings["page"].number() : 4096;
    if (page == 0) request.settings["page"].fail("a page has at least one byte");

    const kiln::Path size = request.work_file("size");
    steps.run(kiln::Task{"size", {request.binary}, "", size, [](const auto& contents) {
                           return std::to_string(contents[0].size()) + "\n";
                         }});
    steps.publish(size, request.name + ".size");

    kiln::Path padded = request.work_file("padded");
    kiln::Task fill{"fill", {request.binary}, std::to_string(page), padded, [page](const auto& contents) {
                      return contents[0] + std::string((page - contents[0].size() % page) % page, '\0');
                    }};
    fill.output_is_text = false;
    steps.run(std::move(fill));
    return padded;
  }
};

}  // namespace

KILN_PLUGIN(StagePlugin, Pad);
