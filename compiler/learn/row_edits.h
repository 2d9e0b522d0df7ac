// What each learnt row asks of the model's text.
#pragma once

#include "compiler/learn/parameters.h"
#include "compiler/learn/places.h"

namespace qbn::learn {

/// For each of the rows of one node. A pattern whose combinations differ becomes a row for each.
std::vector<Edits> edits_by_row(const Parameters& parameters, std::span<const Parameters::Row> rows,
                                std::string_view newline);

/// Whether the row is as its declaration says, so that its text may stay, be that `1/3` or `uniform`.
bool keeps_text(const Parameters& parameters, const Parameters::Row& row);

/// `{a}` has nothing to learn, but would keep its node quasi.
Edits certain_rows(const Network& network);

}  // namespace qbn::learn
