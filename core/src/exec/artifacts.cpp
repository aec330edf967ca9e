#include "exec/artifacts.h"

#include <unistd.h>

#include <algorithm>

namespace kiln {
namespace {

Digest digest_of(const Artifact& artifact, const std::string& bytes) {
  return artifact.is_text ? Digest::of(artifact.maker->scope->roots.abstract(bytes)) : Digest::of(bytes);
}

/// A precompiled header is tens of megabytes, and no one else writes to it, so it need not be copied.
bool is_linked(const Artifact& artifact) {
  return artifact.maker->scope->is_preparation() && !artifact.is_text;
}

void restore(Artifact& artifact, const std::string& bytes) {
  const std::string file = artifact.absolute_path();
  // A foreign build goes by time stamps, so its files are always written.
  if (artifact.path.root != Root::work || try_read_file(file) != bytes)
    write_file(file, bytes, artifact.executable ? 0777 : 0666);
  artifact.on_disk = true;
}

[[noreturn]] void throw_overwritten(const Artifact& artifact) {
  throw Error(ErrorKind::io,
              artifact.absolute_path() +
                  " was changed by another program; is a different build using this output folder, or does a "
                  "step edit its input in place?");
}

}  // namespace

std::optional<std::string> Artifacts::stored_contents(const Artifact& artifact) {
  if (const auto* text = std::get_if<Step::Text>(&artifact.maker->work)) return text->contents;
  if (context_.store == nullptr) return std::nullopt;
  std::optional<std::string> bytes = context_.store->read_blob(artifact.digest());
  if (!bytes && shared_.fetch(artifact)) bytes = context_.store->read_blob(artifact.digest());
  if (bytes && artifact.is_text) return artifact.maker->scope->roots.concrete(*bytes);
  return bytes;
}

std::string Artifacts::contents_locked(Artifact& artifact) {
  if (!artifact.on_disk) {
    if (std::optional<std::string> bytes = stored_contents(artifact)) return std::move(*bytes);
    make_again_(*artifact.maker);
  }
  std::optional<std::string> bytes = try_read_file(artifact.absolute_path());
  if (!bytes || digest_of(artifact, *bytes) != artifact.digest()) bytes = stored_contents(artifact);
  if (!bytes) throw_overwritten(artifact);
  return std::move(*bytes);
}

std::string Artifacts::contents(Artifact& artifact) {
  const std::lock_guard lock(artifact.maker->mutex);
  return contents_locked(artifact);
}

bool Artifacts::restore_stored(Artifact& artifact) {
  if (is_linked(artifact))
    return artifact.on_disk = context_.store->link_from_blob(artifact.digest(), artifact.absolute_path());
  const std::optional<std::string> bytes = stored_contents(artifact);
  if (bytes) restore(artifact, *bytes);
  return bytes.has_value();
}

void Artifacts::restore_inputs(const Step& step) {
  shared_.fetch_inputs(step);
  for (const auto& [path, artifact] : step.inputs) {
    if (artifact == nullptr) continue;
    const std::lock_guard lock(artifact->maker->mutex);
    if (!artifact->on_disk) restore(*artifact, contents_locked(*artifact));
  }
}

std::optional<AtomicFile> Artifacts::stage_copy(Artifact& artifact, const std::string& destination) {
  const std::lock_guard lock(artifact.maker->mutex);
  const FileState old = context_.files.look(destination, FileTable::Age::now);
  const bool has_its_mode =
      artifact.maker->job() == nullptr || (old.kind == FileKind::program) == artifact.executable;
  if (old.digest == artifact.digest() && has_its_mode) return std::nullopt;
  const std::string bytes = contents_locked(artifact);
  if (artifact.is_text && try_read_file(destination) == bytes) return std::nullopt;
  AtomicFile copy(destination);
  copy.write(bytes, artifact.executable ? 0777 : 0666);
  return copy;
}

bool Artifacts::was_read_by(const Step& step, const std::string& file) const {
  const auto is_it = [&](const Path& path) { return is_same_file(file, step.scope->roots.absolute(path)); };
  for (const auto& [path, artifact] : step.inputs) {
    if (artifact == nullptr && is_it(*path)) return true;
  }
  if (!step.result || !step.result->footprint) return false;
  const Footprint footprint = read_footprint(*context_.store, step.result->footprint).value_or(Footprint());
  return std::any_of(footprint.files.begin(), footprint.files.end(), [&](const Footprint::File& read) {
    return name_of(read.path.name) == name_of(file) && is_it(read.path);
  });
}

void Artifacts::check_not_overwritten(const Artifact& artifact, const Digest& digest) {
  if (digest_of(artifact, try_read_file(artifact.absolute_path()).value_or("")) != digest)
    throw_overwritten(artifact);
}

std::vector<std::string> Artifacts::take_outputs(Step& step, JobRun& run) {
  std::vector<std::string> blobs(step.outputs.size());
  for (std::size_t i = 0; i < blobs.size(); ++i) {
    Artifact& output = step.outputs[i];
    const std::string& file = run.outputs[i].temporary();
    if (!is_linked(output)) blobs[i] = read_file(file);
    if (output.is_text) blobs[i] = step.scope->roots.abstract(blobs[i]);
    output.set_digest(is_linked(output) ? Digest::of_file(file) : Digest::of(blobs[i]));
    output.executable = ::access(file.c_str(), X_OK) == 0;
    run.outputs[i].commit();
    output.on_disk = true;
  }
  return blobs;
}

bool Artifacts::store(const Artifact& artifact, const std::string& blob) const {
  return is_linked(artifact) ? context_.store->link_as_blob(artifact.digest(), artifact.absolute_path())
                             : context_.store->write_blob(artifact.digest(), blob);
}

}  // namespace kiln
