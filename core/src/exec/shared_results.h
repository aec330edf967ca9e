#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "cache/remote/store.h"
#include "exec/step_key.h"

namespace kiln {

/// Gets the results that the local cache lacks from the shared one, in few round trips, and shares new ones.
/// With no shared cache it does nothing. Thread-safe.
class SharedResults {
 public:
  SharedResults(RunContext& context, KeyWriter& keys);

  /// Notes that `step` is ready. When some step misses, the server is asked about this one too.
  void expect(const Step& step);
  /// Notes that `step` is being looked up locally, so that it is asked about only if that fails.
  void withdraw(const Step& step);

  /// Offers the server's results under the key of `description` to `accept`, newest first, until it takes
  /// one, which is then kept locally. Its outputs may still have to be fetched.
  bool offer(const Step& step, const std::string& description,
             const std::function<bool(const Entry&)>& accept);

  /// Brings an output into the local cache if it can; false if it did not try. Its maker is locked.
  bool fetch(const Artifact& output);
  /// The same for all the inputs of `step` that are still to be restored. Their makers are not locked.
  void fetch_inputs(const Step& step);

  /// Shares a result that was just stored locally.
  void share(const Step& step, const std::string& description, const Entry& entry);

 private:
  struct Question {
    const Step* step;
    std::string description;
  };

  bool reads() { return remote_ && !context_.rebuild && remote_->usable(); }
  std::vector<Question> take_expected();
  void ask(const std::vector<Question>& questions);
  const SharedManifest* answer(const std::string& description);
  bool is_local(const Digest& blob) const;
  void download_missing(std::vector<Digest> blobs);

  RunContext& context_;
  KeyWriter& keys_;
  std::optional<RemoteStore> remote_;
  std::mutex expected_mutex_;
  std::unordered_set<const Step*> expected_;
  std::mutex answers_mutex_;  ///< Held through a request, for those who have the same question.
  std::unordered_map<std::string, SharedManifest> answers_;
};

}  // namespace kiln
