#include "compiler/api/sequences.h"

#include <algorithm>
#include <utility>

#include "compiler/support/text.h"
#include "runtime/interrupt.h"

namespace qbn {

Sequences::Sequences(const Network& network, const Request& request) : forecast_(request.steps.value_or(0)) {
  if (!has_data(request)) {
    if (forecast_ == 0) wrong_call("a dynamic network needs --data with a row for each step, or --steps N");
    return;
  }
  reader_ = open_data(request, network);
  if (request.table) starts_ = request.table->starts;
  const std::vector<std::string>& names = reader_->kept_names();
  if (!request.by.empty()) by_ = NameIndex({names.begin(), names.end()}).find_loosely(request.by);
}

bool Sequences::has_row() {
  if (position_ < block_.rows) return true;
  position_ = 0;
  constexpr std::size_t rows = 2048;
  return reader_ && reader_->read(block_, rows);
}

bool Sequences::next() {
  const bool is_first = !std::exchange(started_, true);
  forecast_left_ = forecast_;
  if (!starts_.empty()) {
    if (!is_first) starts_ = starts_.subspan(1);
    return !starts_.empty();
  }
  if (!by_) return is_first && (has_row() || forecast_ > 0);
  if (!has_row()) return false;
  name_ = block_.kept_in(position_)[*by_];
  const Source place{path(), {}, block_.lines[position_]};
  if (name_.empty()) fail(whole(place), "this row does not say which sequence it belongs to");
  if (!names_.insert(name_).second)
    fail(whole(place), "the rows of sequence '{}' are not together; sort the file by that column", name_);
  return true;
}

bool Sequences::read(CaseBlock& steps, std::size_t most) {
  runtime::poll();
  const std::size_t before = steps.rows;
  for (bool more = has_row(); more && steps.rows - before < most; more = position_ < block_.rows) {
    if (by_ && block_.kept_in(position_)[*by_] != name_) break;
    if (starts_.size() > 1 && rows_taken_ == starts_[1]) break;
    std::ranges::copy(block_.row(position_), std::back_inserter(steps.cells));
    std::ranges::copy(block_.kept_in(position_), std::back_inserter(steps.kept));
    steps.lines.push_back(block_.lines[position_++]);
    ++rows_taken_;
    ++steps.rows;
  }
  if (steps.rows > before) return true;
  const std::size_t width = nodes().size();
  const std::size_t kept = kept_names().size();
  for (; forecast_left_ > 0 && steps.rows - before < most; --forecast_left_, ++steps.rows) {
    steps.cells.insert(steps.cells.end(), width, unobserved);
    for (std::size_t i = 0; i < kept; ++i) steps.kept.push_back(i == by_ ? name_ : "");
    steps.lines.push_back(0);
  }
  return steps.rows > before;
}

}  // namespace qbn
