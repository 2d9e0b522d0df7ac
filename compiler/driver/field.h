// Makes the Field for a member of Options, whatever its type, so that a row of the table need only name the member.
#pragma once

#include "compiler/driver/table.h"

namespace qbn {

inline void store(std::vector<std::string>& list, const OptionValue& value) { list.push_back(value.text); }
inline void store(double& number, const OptionValue& value) { number = value.real; }
inline void store(std::string& text, const OptionValue& value) {
  text = value.appends ? text + "," + value.text : value.text;
}
template <class T>
void store(T& number, const OptionValue& value) {
  number = static_cast<T>(value.whole);
}
template <class T>
void store(std::optional<T>& held, const OptionValue& value) {
  store(held.emplace(), value);
}

template <class T>
double number_in(const T& held) {
  if constexpr (std::is_arithmetic_v<T>) return static_cast<double>(held);
  return 0;
}
template <class T>
double number_in(const std::optional<T>& held) {
  return number_in(held.value_or(T{}));
}

/// `path` leads from Options to the member.
template <Option::Part part, auto... path>
constexpr Field field{part, [](Options& options, const OptionValue& value) { store((options.*....*path), value); },
                      [](const Options& a, const Options& b) {
                        const auto& own = (a.*....*path);
                        return own == (b.*....*path) ? std::nullopt : std::optional(number_in(own));
                      }};

}  // namespace qbn
