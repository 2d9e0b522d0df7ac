// From a Dag to a network with numbers, and what the data can say of its arcs.
#pragma once

#include "compiler/learn/em.h"
#include "compiler/learn/structure/sample.h"

namespace qbn::learn {

/// With tables of zeros. A cycle is an Error.
Network network_of(const Sample& sample, const Dag& dag);

/// Counts, and where there are blanks goes on by EM.
Network estimate_tables(const Sample& sample, const Dag& dag, double prior, const Resources& resources);

double log_likelihood(const Network& network, const Sample& sample, const Resources& resources);

/// By node and parent: whether all graphs that fit any data equally well have the arc this way round.
std::vector<std::vector<bool>> compelled_arcs(const Network& network);

}  // namespace qbn::learn
