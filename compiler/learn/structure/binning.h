// Cuts numbers into intervals of about equal weight, at edges that a person would choose.
#pragma once

#include <vector>

namespace qbn::learn {

struct Mass {
  double number;
  double weight;
};

/// The edges of up to `bins` intervals, from -inf to inf. None of them is empty.
std::vector<double> round_quantiles(std::vector<Mass> masses, int bins);

}  // namespace qbn::learn
