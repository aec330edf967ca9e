#include "cann/device_tools.h"

#include <filesystem>

namespace kiln::cann {

void check_sanitizer(const Binary& binary) {
  if (binary.settings.sanitizer && !binary.target.chip.has("sanitizer")) {
    binary.refuse("this toolchain has no sanitizer for " + binary.target.chip.name +
                  "; switch it off, or ask for it under per_soc");
  }
  if (binary.settings.sanitizer)
    binary.target.require("sanitizer", "the sanitizer for " + binary.target.chip.name, binary.unit.where);
}

void refuse_link_options(const Binary& binary, const Commands& commands) {
  for (const GnuOption& option : commands.user_options()) {
    if (option.affects_compile) continue;
    const Arg& first = option.words.front();
    throw Error(
        ErrorKind::configuration, first.origin.file ? first.origin : binary.unit.where,
        "'" + (option.name.empty() ? option.value : first.text) + "' is an option for a linker, but on " +
            binary.target.chip.name +
            " a kernel's options reach only its compiler; move it under per_soc to the SoCs that take "
            "it, or into the flag list 'link' of a profile");
  }
}

void compile_and_dump(Steps& steps, const Binary& binary, const Path& object,
                      const std::function<Job(const Path& output)>& make_job) {
  steps.run(make_job(object));
  const Settings& settings = binary.settings;
  if (settings.debugs("dump_cce") || settings.debugs("dump_bin"))
    steps.publish(object, binary.kept_name(object));
  if (!settings.debugs("dump_cce")) return;
  for (const std::string extension : {".i", ".s"}) {
    if (extension == ".s" && !binary.target.chip.has("dump_assembly")) continue;
    const Path dump = work_file(std::filesystem::path(object.name).replace_extension(extension).string());
    Job job = make_job(dump);
    job.variant += (job.variant.empty() ? "" : ", ") + extension;
    steps.run(std::move(job));
    steps.publish(dump, binary.kept_name(dump));
  }
}

Linker::Linker(const Binary& binary, const Commands& commands)
    : commands_(commands), program_(binary.target.toolkit.program("ld.lld")) {
  check_sanitizer(binary);
  refuse_link_options(binary, commands);
  if (!binary.settings.sanitizer) return;
  const Toolkit& toolkit = binary.target.toolkit;
  for (const Value& listed : binary.target.chip.values["sanitizer_stubs"].items()) {
    const std::string& name = listed.text();
    const auto stub = toolkit.file(name);
    if (!stub && name.rfind('/', 0) == 0)
      listed.fail("there is no file " + name + "; correct the stub's path");
    if (!stub) {
      throw Error(ErrorKind::toolchain, "the sanitizer needs " + name + ", which " + toolkit.summary() +
                                            " lacks; install the toolkit's mssanitizer");
    }
    stubs_.push_back(*stub);
  }
}

Path Linker::merge(Steps& steps, const std::vector<Path>& objects, const std::string& part) const {
  Args args = commands_.flags("merge");
  for (const Path& object : objects) args.push_back(Arg::input(object));
  return run(steps, part, std::move(args), part.empty() ? "merged" : "merged-" + part);
}

Path Linker::add_sanitizer_stubs(Steps& steps, const Path& object) const {
  if (stubs_.empty()) return object;
  Args args = commands_.flags("stubs");
  append(args, {Arg::input(object), "--dependent-libraries"});
  for (const Path& stub : stubs_) args.push_back(Arg::input(stub));
  return run(steps, "sanitizer stubs", std::move(args), "sanitized");
}

Path Linker::link(Steps& steps, const Path& object) const {
  Args args = commands_.flags("link");
  args.push_back(Arg::input(object));
  return run(steps, "", std::move(args), "linked");
}

Path Linker::run(Steps& steps, std::string variant, Args args, const std::string& output) const {
  Path file = work_file("kiln-" + output + ".o");
  append(args, {"-o", Arg::output(file)});
  steps.run(Job{std::move(variant), program_, std::move(args)});
  return file;
}

}  // namespace kiln::cann
