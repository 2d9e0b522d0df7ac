// Lets a caller stop long work. It is per thread, so that inner loops need no parameter for it, and a
// Pipeline passes it on to its workers.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <limits>
#include <thread>

namespace qbn::runtime {

struct Interrupted {};

class Interrupt {
 public:
  /// `go_on` is asked at short intervals, and only on this thread.
  explicit Interrupt(std::function<bool()> go_on) : go_on_(std::move(go_on)) {}

  /// Puts an Interrupt, or none, in force on this thread while it lives.
  class Scope {
   public:
    explicit Scope(Interrupt* interrupt);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Interrupt* outer_;
  };

  static Interrupt* current();
  static constexpr std::chrono::milliseconds interval{20};

 private:
  friend bool should_stop();
  friend void poll();

  std::function<bool()> go_on_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point next_ = std::chrono::steady_clock::now() + interval;
  std::exception_ptr thrown_;
  std::atomic<bool> stopped_ = false;
};

/// For code that must not throw. It should call `poll` soon after.
bool should_stop();
/// Throws Interrupted, or whatever `go_on` threw.
void poll();

/// The moment by which an answer is due. Only `--time` sets one.
class Deadline {
 public:
  Deadline() = default;
  explicit Deadline(double seconds) : due_(now() + seconds) {}

  [[nodiscard]] bool is_set() const { return due_ < std::numeric_limits<double>::infinity(); }
  /// In seconds.
  [[nodiscard]] double left() const { return is_set() ? std::max(due_ - now(), 0.0) : due_; }
  [[nodiscard]] bool has_passed() const { return left() == 0; }
  /// After that share of the time that is left.
  [[nodiscard]] Deadline after(double share) const { return Deadline(share * left()); }

  /// Runs `work`, and returns false if it had to be cut short by way of `poll`.
  bool allows(const std::function<void()>& work) const;  // NOLINT(*-nodiscard)

 private:
  static double now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  double due_ = std::numeric_limits<double>::infinity();
};

}  // namespace qbn::runtime
