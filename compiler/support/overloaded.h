#pragma once

#include <variant>

namespace qbn {

/// Lambdas as one visitor for std::visit.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

/// Calls the handler that takes what the variant holds. It needs one for each alternative.
template <class Variant, class... Handlers>
decltype(auto) match(Variant& variant, Handlers... handlers) {
  return std::visit(Overloaded{std::move(handlers)...}, variant);
}

}  // namespace qbn
