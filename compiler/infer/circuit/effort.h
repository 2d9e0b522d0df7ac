// How the ways to a circuit account for their work, and are stopped.
#pragma once

#include <functional>

#include "runtime/interrupt.h"

namespace qbn::circuit {

/// Roughly, on one core.
constexpr double work_per_second = 1e8;
/// Nested decisions, which take room on the stack.
constexpr std::size_t deepest_search = 10'000;

struct Effort {
  double work = 0;
  double bytes = 0;
  /// The share of the search tree that is behind it. It is too low while the cache is still filling.
  double share_done = 0;
};

struct Stopped {};

class Meter {
 public:
  explicit Meter(std::function<bool(Effort)> may_go_on) : may_go_on_(std::move(may_go_on)) {}

  /// Now and then it asks whether the work may go on, and throws Stopped if not.
  void add(double more, double bytes = 0, double share_done = 0) {
    constexpr double between_checks = 1e5;
    work += more;
    if (work <= next_check_) return;
    next_check_ = work + between_checks;
    runtime::poll();
    if (!may_go_on_({work, bytes, share_done})) throw Stopped{};
  }

  /// Runs a part of the work, which may take that much. False if it was stopped for that alone.
  bool allows(double most, const std::function<void(Meter&)>& part, double bytes_elsewhere = 0) {
    bool is_over = false;
    const double start = work;
    Meter own([&](Effort done) {
      add(start + done.work - work, bytes_elsewhere + done.bytes, done.share_done);
      is_over = done.work > most;
      return !is_over;
    });
    try {
      part(own);
    } catch (const Stopped&) {
      if (!is_over) throw;
    }
    work = start + own.work;
    return !is_over;
  }

  double work = 0;

 private:
  std::function<bool(Effort)> may_go_on_;
  double next_check_ = 0;
};

/// A stretch of a whole search, which goes from 0 to 1.
struct Share {
  double start = 0;
  double length = 1;

  [[nodiscard]] Share part(double before, double own, double all) const {
    return {start + length * before / all, length * own / all};
  }
};

}  // namespace qbn::circuit
