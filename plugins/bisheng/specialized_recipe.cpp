#include "bisheng/specialized_recipe.h"

#include <algorithm>

#include "bisheng/device_wrapper.h"
#include "cann/generate/launch.h"
#include "cann/generate/text.h"

namespace kiln::cann {
namespace {

constexpr std::string_view kBinding = R"(extern "C" __global__ __aicore__ void ${kernel}();
extern "C" ${attributes} void ${part}();
extern "C" ${attributes} void ${part}_split1();
extern "C" ${attributes} void ${part}_split2();
extern "C" ${attributes} void ${part}_split3();
SK_BIND(${kernel}, ${capabilities}, ${part}, ${part}_split1, ${part}_split2, ${part}_split3);
)";

bool is_constant(const std::string& argument) {
  return !argument.empty();
}

}  // namespace

SpecializedRecipe::SpecializedRecipe(Binary binary) : KernelRecipe(std::move(binary)) {
  if (std::count_if(request_.arguments.begin(), request_.arguments.end(), is_constant) != 1) {
    throw Error(ErrorKind::configuration,
                "give " + request_.entry + " the bytes of its tiling data, and of no other argument");
  }
  if (request_.super_kernel && chip_.has("super_kernel"))
    binary_.target.require("super_kernel_binding", "specializing for a super kernel", binary_.unit.where);
}

void SpecializedRecipe::check_position() const {
  const std::vector<LaunchParameter> parameters = launch_parameters(wrapper_);
  const auto tiling =
      std::find_if(parameters.begin(), parameters.end(),
                   [](const LaunchParameter& parameter) { return parameter.name == "kiln_tiling"; });
  if (tiling == parameters.end())
    throw Error(ErrorKind::configuration, request_.entry + " takes no tiling data");
  const auto position = static_cast<std::size_t>(tiling - parameters.begin());
  if (position >= request_.arguments.size() || !is_constant(request_.arguments[position])) {
    throw Error(ErrorKind::configuration, "the tiling data of " + request_.entry + " are argument " +
                                              std::to_string(position) +
                                              ", but the bytes are given for another");
  }
}

void SpecializedRecipe::generate(Steps& steps) {
  KernelRecipe::generate(steps);
  check_position();
}

void SpecializedRecipe::compile(Steps& steps) {
  const Variant& variant = variants_.all.front();
  for (const Core core : variant.type->cores) append(line_for(variant, core), request_.options);
  KernelRecipe::compile(steps);
  if (!request_.super_kernel) return;
  if (chip_.has("super_kernel")) return compile_super_kernel(steps);
  steps.warn(chip_.name + " has no super kernels, so only the basic kernel is built");
}

void SpecializedRecipe::compile_super_kernel(Steps& steps) {
  const Variant& variant = variants_.all.front();
  Binary twin = binary_;
  twin.relocatable = true;
  WrapperSpec spec = source_.wrapper(WrapperKind::relocatable);
  commands_.qualify("relocatable");
  const auto line_of_part = [&](Core core) {
    Args line = source_.line({"compile", core, variant.type->name, variant.relays_dump});
    append(line, request_.super_kernel_options);
    return line;
  };
  fit_to_device(spec, twin, variants_, dump_, line_of_part(variant.type->cores.front()));
  spec.ffts_address = wrapper_.ffts_address;
  const Path wrapper = work_file("kiln_part.cpp");
  source_.write(steps, wrapper, generate_wrapper(spec));

  std::string bindings = "#include \"kernel_operator.h\"\n";
  for (const Core core : variant.type->cores) {
    const std::string kernel = symbol_name(binary_, variant, core);
    const std::string part = kernel + "_static_sk";
    Args line = line_of_part(core);
    line.push_back(source_.name_wrapper(part));
    // The user's entry gets a name of its own too, or the linker would keep one of the two builds of it.
    source_.rename_entry(line, variant.key.value, "_sk");
    const Path object = work_file(part + ".o");
    steps.run(source_.job("super kernel, " + to_string(core), line, wrapper, variant.key.value, object));
    objects_.push_back({object, core});
    add_copies(steps, object, part, core);
    bindings += fill(kBinding, {{"kernel", kernel},
                                {"part", part},
                                {"attributes", symbol_attributes(spec)},
                                {"capabilities", binary_.target.release["binding_capabilities"].text()}});
  }

  const Path source = work_file("kiln_bind.cpp");
  const Path object = work_file("kiln_bind.o");
  source_.write(steps, source, bindings);
  steps.run(source_.job("binding", source_.line({"compile", Core::cube}), source, 0, object));
  objects_.push_back({object, variant.type->cores.back()});
}

/// A super kernel spreads its cores over four copies of each part.
void SpecializedRecipe::add_copies(Steps& steps, const Path& object, const std::string& symbol, Core core) {
  for (const std::string suffix : {"_split1", "_split2", "_split3"}) {
    const Path copy = work_file(symbol + suffix + ".o");
    steps.run(
        Job{suffix.substr(1) + ", " + to_string(core),
            binary_.target.toolkit.program("llvm-objcopy"),
            {"--redefine-sym=" + symbol + "=" + symbol + suffix, Arg::input(object), Arg::output(copy)}});
    objects_.push_back({copy, core});
  }
}

void SpecializedRecipe::describe(Steps& steps) {
  steps.publish(result_, binary_.name + ".o");
}

}  // namespace kiln::cann
