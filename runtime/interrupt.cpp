#include "runtime/interrupt.h"

#include <utility>

namespace qbn::runtime {
namespace {

thread_local Interrupt* in_force = nullptr;

}  // namespace

Interrupt::Scope::Scope(Interrupt* interrupt) : outer_(std::exchange(in_force, interrupt)) {}
Interrupt::Scope::~Scope() { in_force = outer_; }

Interrupt* Interrupt::current() { return in_force; }

bool should_stop() {
  Interrupt* const own = in_force;
  if (own == nullptr) return false;
  if (!own->stopped_ && own->owner_ == std::this_thread::get_id() && std::chrono::steady_clock::now() >= own->next_) {
    try {
      const Interrupt::Scope none(nullptr);
      own->stopped_ = !own->go_on_();
    } catch (...) {
      own->thrown_ = std::current_exception();
      own->stopped_ = true;
    }
    own->next_ = std::chrono::steady_clock::now() + Interrupt::interval;
  }
  return own->stopped_;
}

void poll() {
  if (!should_stop()) return;
  if (in_force->thrown_) std::rethrow_exception(in_force->thrown_);
  throw Interrupted{};
}

bool Deadline::allows(const std::function<void()>& work) const {
  if (!is_set()) return work(), true;
  Interrupt* const outer = in_force;
  Interrupt own([&] {
    const Interrupt::Scope scope(outer);
    return !should_stop() && !has_passed();
  });
  try {
    const Interrupt::Scope scope(&own);
    work();
    return true;
  } catch (const Interrupted&) {
    poll();
    return false;
  }
}

}  // namespace qbn::runtime
