// Threads, by Boost.Asio. A job on one thread never starts any.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace qbn::runtime {

/// The cores that this process may use.
int available_threads();

/// Calls `task(i)` for each i below `count`, on up to `threads` threads.
void parallel_for(int threads, std::size_t count, const std::function<void(std::size_t)>& task);

/// Threads that wait between many short rounds of work. The caller takes part, and the tasks must not throw.
class Team {
 public:
  explicit Team(int threads);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  /// Calls `task(i)` for each i below `count`.
  void share(std::size_t count, const std::function<void(std::size_t)>& task);

 private:
  struct Helpers;
  int threads_;
  std::unique_ptr<Helpers> helpers_;
};

/// A stream of jobs in reusable slots that the caller keeps. Job n has slot n modulo their number,
/// and starts only when the job before it in that slot has finished. If one throws, all before it
/// still finish.
struct Pipeline {
  std::function<bool(std::size_t slot)> prepare;  ///< One at a time, in order; false ends the stream.
  std::function<void(std::size_t slot)> work;     ///< In parallel.
  std::function<void(std::size_t slot)> finish;   ///< One at a time, in order.

  /// The first job runs before any thread starts, in case it is the only one.
  bool starts_alone = true;

  /// Enough to keep the threads busy.
  static std::size_t slots_for(int threads) { return threads == 1 ? 1 : 3 * static_cast<std::size_t>(threads); }
  void run(int threads, std::size_t slots) const;
};

/// Costly things that a job needs for itself. There are only as many as jobs that run at once.
template <class T>
class Pool {
 public:
  explicit Pool(std::function<std::unique_ptr<T>()> make) : make_(std::move(make)) {}

  /// It comes back when the result is destroyed.
  auto borrow() {
    const auto give_back = [this](T* item) {
      const std::scoped_lock lock(mutex_);
      idle_.emplace_back(item);
    };
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) idle_.push_back(make_());
    std::unique_ptr<T, decltype(give_back)> item(idle_.back().release(), give_back);
    idle_.pop_back();
    return item;
  }

  [[nodiscard]] const std::vector<std::unique_ptr<T>>& idle() const { return idle_; }

 private:
  std::function<std::unique_ptr<T>()> make_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> idle_;
};

}  // namespace qbn::runtime
