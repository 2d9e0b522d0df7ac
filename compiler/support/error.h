// Making and collecting Errors. One with no diagnostics stands for a fault that has been reported already.
#pragma once

#include <fmt/core.h>
#include <qbn/error.h>

#include <optional>
#include <set>
#include <stdexcept>
#include <vector>

#include "compiler/support/source.h"

namespace qbn {

template <class... Args>
[[noreturn]] void fail(Location location, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(Status::Fault, location, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void wrong_call(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(Status::WrongCall, {}, fmt::format(format, std::forward<Args>(args)...));
}

/// The format names what is counted: "nodes", "cells in the table of {}".
template <class... Args>
[[noreturn]] void exceed(Location location, std::uint64_t limit, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(Status::Limit, location,
              fmt::format("past the limit of {} {}", limit, fmt::format(format, std::forward<Args>(args)...)));
}

/// Calls `action` on every item even if some fail, and then throws all their faults as one.
template <class Items, class Action>
void try_each(const Items& items, Action action) {
  std::optional<std::vector<Diagnostic>> faults;
  std::size_t failures = 0;
  for (const auto& item : items) {
    try {
      action(item);
    } catch (const Error& error) {
      if (error.status() != Status::Fault) throw;
      if (!faults) faults.emplace();
      faults->insert(faults->end(), error.diagnostics().begin(), error.diagnostics().end());
      constexpr std::size_t enough = 10;
      if (++failures == enough) break;
    }
  }
  if (faults) throw Error(Status::Fault, std::move(*faults));
}

/// Collects what is wrong with a file, so that one run shows all of it.
class Report {
 public:
  /// A place in a loop is reported once, however often it runs.
  void add(Diagnostic diagnostic);
  void error(Location location, std::string message) { add({Severity::Error, location, std::move(message)}); }
  void warn(Location location, std::string message);

  /// Runs `action`, and records a fault instead of passing it on.
  template <class Action>
  bool attempt(Action&& action) {
    try {
      std::forward<Action>(action)();
      return true;
    } catch (const Error& error) {
      if (error.status() != Status::Fault) throw;
      record(error);
      return false;
    }
  }

  [[nodiscard]] bool failed() const { return errors_ > 0; }
  /// Throws everything if there was an error, and otherwise returns the warnings, in file order.
  std::vector<Diagnostic> conclude();

 private:
  void record(const Error& error);

  std::vector<Diagnostic> diagnostics_;
  std::set<std::tuple<Severity, std::string, std::size_t, std::size_t>> places_;
  std::size_t errors_ = 0;
  std::size_t repeats_ = 0;
};

}  // namespace qbn
