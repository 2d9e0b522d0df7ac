// A network in which the target is the only parent, with tables chosen to predict it rather than to match the counts.
// Counting would take columns that say the same thing for separate evidence, and so be far too sure. Chosen this way,
// the network is a logistic regression that also takes blanks (Ng and Jordan, 2002; Roos and others, 2005).
#pragma once

#include "compiler/learn/structure/sample.h"

namespace qbn::learn {

/// How many intervals suit that many cases. Numbers lie along a slope, so they can be many.
int bins_for_classifier(double cases);

/// The nodes that have the target among their `forbidden` parents stay apart.
Network train_classifier(const Sample& sample, NodeId target, const Dag& forbidden, std::uint64_t seed);

}  // namespace qbn::learn
