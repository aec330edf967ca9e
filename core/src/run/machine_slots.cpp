#include "run/machine_slots.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <future>
#include <thread>

#include "run/resources.h"
#include "run/slot_policy.h"
#include "support/file.h"
#include "support/record.h"
#include "support/waiting.h"

namespace kiln {
namespace {

// The bytes that are locked.
constexpr std::uint64_t kTableByte = 0;
constexpr std::uint64_t kQueueByte = 1;  // Held by the one waiter that watches for room; the others sleep.
constexpr std::uint64_t kFirstSlotByte = 2;

/// The file's contents.
struct Table {
  static constexpr std::uint32_t kFormat = 1;

  std::uint32_t format = kFormat;
  std::uint64_t idle_memory = 0;  ///< What was free when no slot was last taken.
  SlotPolicy policy;

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.format, self.idle_memory, self.policy);
  }
};

/// Returns the type of the lock that is in the way, for F_OFD_GETLK.
int control_byte(const Fd& file, int command, short type, std::uint64_t offset) {
  struct flock range {};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = static_cast<off_t>(offset);
  range.l_len = 1;
  return TEMP_FAILURE_RETRY(::fcntl(file.get(), command, &range)) == 0 ? range.l_type : F_UNLCK;
}

/// Calls `change` on the table under its lock. A damaged table reads as a new one.
template <typename Change>
void update_table(const Fd& file, Change change) {
  control_byte(file, F_OFD_SETLKW, F_WRLCK, kTableByte);
  ::lseek(file.get(), 0, SEEK_SET);
  const std::string old = file.read_all().value_or("");
  Table table = decode<Table>(old).value_or(Table());
  if (table.format != Table::kFormat) table = Table();
  change(table);
  const std::string bytes = encode(table);
  if (bytes != old && ::pwrite(file.get(), bytes.data(), bytes.size(), 0) > 0) {
    [[maybe_unused]] const int ignored = ::ftruncate(file.get(), static_cast<off_t>(bytes.size()));
  }
  control_byte(file, F_OFD_SETLK, F_UNLCK, kTableByte);
}

/// The default file lies in a public folder, so only this user's own will do.
Fd open_own(const std::string& path) {
  Fd file = Fd::open(path, O_RDWR | O_CREAT | O_NOFOLLOW);
  struct stat status {};
  if (::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != ::geteuid())
    return Fd();
  return file;
}

void wait_for_queue_lock(const Fd& file, const Cancellation& cancellation) {
  if (try_lock_byte(file, kQueueByte)) return;
  // Hundreds may wait, so they sleep in the kernel. That cannot be cancelled, hence the thread.
  std::packaged_task<void()> lock([same = Fd(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0))] {
    control_byte(same, F_OFD_SETLKW, F_WRLCK, kQueueByte);
  });
  const std::future<void> locked = lock.get_future();
  std::thread(std::move(lock)).detach();
  while (locked.wait_for(10 * kPollInterval) != std::future_status::ready) throw_if_cancelled(cancellation);
}

void free_slots_of_the_dead(const Fd& file, SlotPolicy& policy) {
  for (std::size_t i = 0; i < policy.slots.size(); ++i) {
    if (policy.slots[i].is_taken() && control_byte(file, F_OFD_GETLK, F_WRLCK, kFirstSlotByte + i) == F_UNLCK)
      policy.slots[i] = {};
  }
}

class LockedSlot final : public JobLimiter::Slot {
 public:
  LockedSlot(Fd file, std::size_t index) : file_(std::move(file)), index_(index) {}
  ~LockedSlot() override { control_byte(file_, F_OFD_SETLK, F_UNLCK, kFirstSlotByte + index_); }

  void measured(std::uint64_t peak_memory) override {
    update_table(file_, [&](Table& table) { table.policy.measured(peak_memory, std::time(nullptr)); });
  }

  bool killed() override {
    bool had_company = false;
    update_table(file_, [&](Table& table) { had_company = table.policy.killed(index_, std::time(nullptr)); });
    return had_company;
  }

 private:
  Fd file_;
  std::size_t index_;
};

}  // namespace

std::string MachineSlots::file_for(const Environment& environment) {
  // Not in the cache, which other machines may share, nor under TMPDIR, which builds set for each job.
  const std::string& named = environment["KILN_SLOTS_FILE"];
  return named.empty() ? "/tmp/kiln-slots-" + std::to_string(::geteuid()) : named;
}

unsigned MachineSlots::width() {
  return jobs_ != 0 ? jobs_ : available_resources().cpus;
}

std::unique_ptr<JobLimiter::Slot> MachineSlots::acquire(std::uint64_t memory,
                                                        const Cancellation& cancellation) {
  const std::size_t jobs = width();
  Fd file = open_own(file_);
  wait_for_queue_lock(file, cancellation);
  std::optional<std::size_t> slot;
  const auto take_if_there_is_room = [&](Table& table) {
    free_slots_of_the_dead(file, table.policy);
    // Measured beside running compilers, their memory would count twice.
    if (table.policy.taken() == 0) table.idle_memory = available_resources().memory;
    const std::uint64_t budget = budget_ != 0 ? budget_ : table.idle_memory / 10 * 9;
    if (!table.policy.has_room(memory, jobs, budget, std::time(nullptr))) return;
    slot = 0;
    while (!try_lock_byte(file, kFirstSlotByte + *slot)) ++*slot;
    table.policy.take(*slot, memory);
  };
  for (;;) {
    throw_if_cancelled(cancellation);
    update_table(file, take_if_there_is_room);
    if (slot) break;
    std::this_thread::sleep_for(kPollInterval / 4);
  }
  control_byte(file, F_OFD_SETLK, F_UNLCK, kQueueByte);
  return std::make_unique<LockedSlot>(std::move(file), *slot);
}

}  // namespace kiln
