#include "compiler/driver/sequences.h"

#include <algorithm>
#include <utility>

#include "compiler/ir/findings.h"
#include "compiler/support/text.h"
#include "runtime/interrupt.h"

namespace qbn {

Sequences::Sequences(const Network& network, const Request& request)
    : network_(network), forecast_(request.steps.value_or(0)) {
  if (!has_data(request)) {
    if (forecast_ == 0) wrong_call("a dynamic network needs --data with a row for each step, or --steps N");
    require_steps(network, forecast_);
    return;
  }
  reader_ = std::make_unique<CaseReader>(request, network);
  if (request.table) starts_ = request.table->starts;
  keys_ = reader_->keys();
}

bool Sequences::has_row() {
  if (position_ < block_.rows) return true;
  position_ = 0;
  constexpr std::size_t rows = 2048;
  return reader_ && reader_->read(block_, rows);
}

bool Sequences::next() {
  most_steps_ = std::max(most_steps_, std::exchange(steps_, 0));
  if (find_next()) return true;
  require_steps(network_, most_steps_);
  return false;
}

bool Sequences::find_next() {
  const bool is_first = !std::exchange(started_, true);
  forecast_left_ = forecast_;
  if (!starts_.empty()) {
    if (!is_first) starts_ = starts_.subspan(1);
    return !starts_.empty();
  }
  if (keys_.empty()) return is_first && (has_row() || forecast_ > 0);
  if (!has_row()) return false;
  const Source place{path(), {}, block_.lines[position_]};
  std::vector<std::string> keys;
  name_.resize(block_.kept_in(position_).size());
  for (const std::size_t key : keys_) {
    name_[key] = keys.emplace_back(block_.kept_in(position_)[key]);
    if (name_[key].empty()) fail(whole(place), "this row does not say which sequence it belongs to");
  }
  if (!names_.insert(keys).second)
    fail(whole(place), "the rows of sequence '{}' are not together; sort the file by {}", listing(keys),
         keys.size() == 1 ? "that column" : "those columns");
  return true;
}

bool Sequences::read(CaseBlock& steps, std::size_t most) {
  runtime::poll();
  const std::size_t before = steps.rows;
  for (bool more = has_row(); more && steps.rows - before < most; more = position_ < block_.rows) {
    if (std::ranges::any_of(keys_, [&](std::size_t key) { return block_.kept_in(position_)[key] != name_[key]; }))
      break;
    if (starts_.size() > 1 && rows_taken_ == starts_[1]) break;
    std::ranges::copy(block_.row(position_), std::back_inserter(steps.cells));
    std::ranges::copy(block_.kept_in(position_), std::back_inserter(steps.kept));
    steps.lines.push_back(block_.lines[position_++]);
    ++rows_taken_;
    ++steps.rows;
  }
  if (block_.sets) steps.sets = block_.sets;
  steps_ += steps.rows - before;
  if (steps.rows > before) return true;
  const std::size_t width = nodes().size();
  name_.resize(kept_names().size());
  for (; forecast_left_ > 0 && steps.rows - before < most; --forecast_left_, ++steps.rows) {
    steps.cells.insert(steps.cells.end(), width, unobserved);
    std::ranges::copy(name_, std::back_inserter(steps.kept));
    steps.lines.push_back(0);
    ++steps_;
  }
  return steps.rows > before;
}

}  // namespace qbn
