#include "exec/entry_validator.h"

#include <algorithm>

#include "gnu/compiler_line.h"
#include "gnu/depfile.h"
#include "support/text.h"

namespace kiln {
namespace {

bool is_input(const Step& step, const Path& path) {
  return std::any_of(step.inputs.begin(), step.inputs.end(),
                     [&](const auto& input) { return *input.first == path; });
}

Path parse_read_file(const Step& step, const std::string& spelled) {
  Path path = step.scope->roots.parse(without_working_folder(spelled));
  if (path.root == Root::work && !is_input(step, path)) {
    throw Uncacheable{"it read " + path.name + ", which the toolchain did not declare"};
  }
  return path;
}

/// Scans what the command line has the preprocessor do before it starts on the source.
SourceScan scan_command_line(const Args& args, const Roots& roots) {
  std::string text = "#include <stdc-predef.h>\n";
  for (const Arg& arg : args) {
    if (arg.kind == Arg::Kind::input && arg.path.root == Root::project)
      text += "#include \"" + roots.spell(arg.path) + "\"\n";
    if (arg.kind == Arg::Kind::literal && contains(arg.text, "="))
      text += "#define X " + arg.text.substr(arg.text.find('=') + 1) + "\n";
  }
  return scan_source(text);
}

void add_libraries(const Step& step, const JobRun& run, FootprintBuilder& builder) {
  if (!run.files_read) throw Uncacheable{"the linker does not say which files it read"};
  for (const std::string& file : *run.files_read) {
    const Path path = parse_read_file(step, file);
    const bool is_made_by_lto =
        matches("*.ltrans*.o", file) || ends_with(file, ".lto.o") || ends_with(file, ".debug.temp.o");
    if (path.root == Root::work || is_made_by_lto) continue;
    if (magic_of(step.scope->roots.absolute(path)) == "!<th") throw Uncacheable{file + " is a thin archive"};
    if (!builder.add_file(path)) throw Uncacheable{file + " was read by the linker but cannot be read now"};
    const std::string name(name_of(path.name));
    const std::string stem = name.substr(0, name.rfind('.'));
    for (const std::string& rival : {name, stem + ".so", stem + ".a"}) builder.add_searched_name(rival);
  }
}

}  // namespace

Digest EntryValidator::preprocessed_digest(const Step& step) const {
  const std::optional<std::string> text = runner_.preprocess(step, step.job()->args);
  return text ? Digest::of(step.scope->roots.abstract(*text)) : Digest();
}

void EntryValidator::add_sources(const Step& step, const JobRun& run, FootprintBuilder& builder,
                                 Entry& entry) const {
  const Roots& roots = step.scope->roots;
  std::vector<std::string> files = run.files_read.value_or(std::vector<std::string>());
  if (files.empty()) {
    const std::optional<std::string> text = runner_.preprocess(step, run.args);
    if (!text || !contains(*text, "# "))
      throw Uncacheable{"the compiler gives neither a depfile nor line markers"};
    files = files_entered(*text);
    for (const Arg& arg : run.args) {
      if (arg.kind == Arg::Kind::source) files.push_back(roots.spell(arg.path));
    }
  }
  for (const std::string& file : files) builder.add_source(parse_read_file(step, file));
  builder.add_text(scan_command_line(run.args, roots), {Root::project, ""});

  const SourceScan& mentions = builder.mentions();
  if (mentions.assembler_reads_files) throw Uncacheable{"its source has the assembler read a file"};
  if (mentions.mentions_clock) {
    // Only the preprocessor can tell a use from a mere mention.
    const std::string mark = "kiln_clock_macro";
    const auto text = runner_.preprocess(
        step, run.args, {"-w", "-D__DATE__=" + mark, "-D__TIME__=" + mark, "-D__TIMESTAMP__=" + mark});
    if (!text || contains(*text, mark))
      throw Uncacheable{"its source uses __DATE__, __TIME__ or __TIMESTAMP__"};
  }
  if (mentions.computes_has_include) {
    // No scan can say which names were tried, so each hit must ask the preprocessor again.
    entry.preprocessed = preprocessed_digest(step);
    if (!entry.preprocessed) throw Uncacheable{"its source cannot be preprocessed on its own"};
  }
}

void EntryValidator::record(const Step& step, const JobRun& run, const std::vector<std::string>& outputs,
                            Entry& entry) {
  const Job& job = *step.job();
  const Roots& roots = step.scope->roots;
  if (job.dependencies == Dependencies::unknown)
    throw Uncacheable{"the toolchain cannot say which files it reads"};
  if (job.dependencies != Dependencies::declared) {
    if (const auto flag = find_untracked_flag(run.args))
      throw Uncacheable{"kiln cannot track what " + *flag + " does"};
  }

  const Disk disk = context_.disk(*step.scope);
  FootprintBuilder builder(disk, scans_, run.started);
  const ToolFacts& tool = probe_.facts_for(step);
  for (const Path& file : tool.files) builder.add_file(file);
  for (const Path& folder : tool.search_folders) builder.add_search_folder(folder);
  for (const Arg& arg : run.args) {
    if (arg.kind == Arg::Kind::search_folder) builder.add_search_folder(arg.path);
  }
  if (job.dependencies == Dependencies::linker) {
    add_libraries(step, run, builder);
  } else if (job.dependencies != Dependencies::declared) {
    add_sources(step, run, builder, entry);
  }
  const std::string footprint = encode(builder.finish());
  entry.footprint = Digest::of(footprint);
  if (!context_.store->write_blob(entry.footprint, footprint))
    throw Uncacheable{"the cache cannot be written"};

  const bool all_text =
      std::all_of(step.outputs.begin(), step.outputs.end(), [](const Artifact& a) { return a.is_text; });
  const bool hides_paths = step.scope->is_preparation() || (!all_text && may_hide_paths(run.args));
  for (const Root root : Roots::kMovable) {
    if (roots[root].empty() || (root == Root::work && step.scope->work_is_temporary)) continue;
    const auto embeds = [&](const std::string& output) { return contains(output, roots[root]); };
    if (hides_paths || builder.exposed_roots().count(root) != 0 ||
        std::any_of(outputs.begin(), outputs.end(), embeds)) {
      entry.pinned.push_back({root, roots[root]});
    }
  }
  entry.retry_policy = run.retry_policy;
}

std::optional<std::string> EntryValidator::first_unmet(const Step& step, const Entry& entry,
                                                       const std::function<void()>& need_inputs) {
  const Roots& roots = step.scope->roots;
  for (const Path& pin : entry.pinned) {
    if (roots[pin.root] != pin.name) return "the stored result embeds the path " + pin.name;
  }
  if (entry.retry_policy && entry.retry_policy != step.scope->retry_policy().digest(roots)) {
    return "the stored result needed a retry, and the retry rules changed";
  }
  if (!entry.footprint) return std::nullopt;
  const auto check = [&](FileTable::Age listings) -> std::optional<std::string> {
    const auto footprint = decode<Footprint>(context_.store->read_blob(entry.footprint).value_or(""));
    if (!footprint) return "the stored result is damaged";
    return first_change(*footprint, context_.disk(*step.scope), listings);
  };
  // What is compiled with a prefix is stored under the disk as it is now, so an earlier look will not do.
  std::optional<std::string> change = step.scope->is_preparation()
                                          ? check(FileTable::Age::now)
                                          : verdicts_.get(encode(entry.footprint) + roots[Root::toolkit],
                                                          [&] { return check(FileTable::Age::this_run); });
  if (change || !entry.preprocessed) return change;
  need_inputs();
  if (preprocessed_digest(step) != entry.preprocessed) return "the answer to a __has_include changed";
  return std::nullopt;
}

}  // namespace kiln
