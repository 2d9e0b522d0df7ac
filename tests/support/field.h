// Seeded random Markov fields that are dense enough to need search, with zeros, several modes and weights of very
// different sizes. Answers come from listing every assignment. Nothing here uses the compiler or the runtime.
#pragma once

#include "tests/support/oracle.h"

namespace oracle {

struct Field {
  Model model;  ///< Its text is a UAI file, and its nodes have only their names and states.
  Worlds worlds;
};

/// Of about so many assignments.
Field random_field(std::uint64_t seed, double assignments);

}  // namespace oracle
