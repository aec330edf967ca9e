#pragma once

namespace kiln {

/// Where a group of compiles stands with its prefix.
enum class PrefixState {
  unproven,  ///< None is made yet. They compile plainly.
  on_trial,  ///< One is made. What is compiled with it is not used until the trial ends.
  trusted,
  refused,  ///< They compile plainly for the rest of the run.
};

enum class PrefixEvent { made, passed, failed };

constexpr PrefixState next_state(PrefixState state, PrefixEvent event) {
  if (event == PrefixEvent::failed) return PrefixState::refused;
  if (state == PrefixState::unproven && event == PrefixEvent::made) return PrefixState::on_trial;
  if (state == PrefixState::on_trial && event == PrefixEvent::passed) return PrefixState::trusted;
  return state;
}

}  // namespace kiln
