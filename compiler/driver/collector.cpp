#include "compiler/driver/collector.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>

#include "runtime/interrupt.h"

namespace qbn {
namespace {

/// Calls `action` with each of the vectors of one Answer and the same one of another.
template <class Action>
void for_each_vector(Answer& a, Answer& b, Action action) {
  action(a.states, b.states);
  action(a.values, b.values);
  action(a.errors, b.errors);
  action(a.labels, b.labels);
  action(a.numbers, b.numbers);
  action(a.texts, b.texts);
  action(a.kept, b.kept);
  action(a.lists, b.lists);
  action(a.impossible, b.impossible);
  action(a.notes, b.notes);
}

template <class T>
void extend(std::vector<T>& all, std::span<const T> part, std::size_t size, const T& otherwise) {
  if (part.size() >= size)
    all.insert(all.end(), part.begin(), part.begin() + size);
  else
    all.resize(all.size() + size, otherwise);
}

}  // namespace

class Collector::Piece final : public Page {
 public:
  explicit Piece(Collector& owner) : owner_(owner) {}

  void add(const Line& given) override {
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    const Columns& columns = *owner_.columns_;
    const Line blank;
    const Line& line = given.impossible ? blank : given;
    ++answer_.lines;
    extend(answer_.states, line.states, columns.states, unobserved);
    extend(answer_.values, line.values, columns.values, nan);
    extend(answer_.errors, line.errors, columns.errors, nan);
    extend(answer_.numbers, line.numbers, columns.numbers.size(), nan);
    extend(answer_.texts, line.texts, columns.texts.size(), {});
    extend(answer_.kept, given.kept, columns.kept.size(), {});
    extend<std::uint64_t>(answer_.labels, given.labels, columns.labels.size(), 0);
    if (!columns.list.empty()) answer_.lists.emplace_back(line.list.begin(), line.list.end());
    answer_.impossible.push_back(given.impossible ? 1 : 0);
    answer_.notes.insert(answer_.notes.end(), line.notes.begin(), line.notes.end());
  }

  void commit() override {
    if (answer_.lines > 0) owner_.deliver(answer_);
    answer_.lines = 0;
    for_each_vector(answer_, answer_, [](auto& items, auto&) { items.clear(); });
    runtime::poll();
  }

  [[nodiscard]] bool full() const override {
    constexpr std::size_t most_items = 1U << 15U;  // A piece then stays in the processor's cache.
    return answer_.lines + answer_.states.size() + answer_.values.size() >= most_items;
  }

 private:
  Collector& owner_;
  Answer answer_;
};

void Collector::collect(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.status() != Status::Impossible || !columns_ || !marks_impossible_) throw;
    notes_.insert(notes_.end(), error.diagnostics().begin(), error.diagnostics().end());
  }
  if (columns_) end();
}

void Collector::begin(const Network& network, Heading heading) {
  using Body = Heading::Body;
  Columns columns{
      heading.query, {}, 0, 0, 0, heading.labels, heading.numbers, heading.texts, heading.kept, heading.list,
      heading.remark};
  if (heading.body == Body::None && heading.query != "plan") heading.nodes.clear();
  for (const NodeId id : heading.nodes) {
    columns.nodes.push_back({network.nodes[id].name, network.nodes[id].domain->names()});
    if (heading.body == Body::Assignment)
      ++columns.states;
    else if (heading.body != Body::None)
      columns.values += network.nodes[id].states();
  }
  columns.errors = heading.has_errors ? columns.values : 0;
  columns_ = std::make_shared<const Columns>(std::move(columns));
  marks_impossible_ = marks_impossible_ && heading.many_cases;
  has_delivered_ = false;
}

std::unique_ptr<Page> Collector::page() { return std::make_unique<Piece>(*this); }

void Collector::end() {
  Answer empty;
  if (columns_ && (!has_delivered_ || !notes_.empty())) deliver(empty);
}

void Collector::deliver(Answer& answer) {
  answer.columns = columns_;
  std::ranges::move(std::exchange(notes_, {}), std::back_inserter(answer.notes));
  has_delivered_ = true;
  take_(answer);
}

void append(Answer& piece, std::vector<Answer>& answers) {
  if (answers.empty() || answers.back().columns != piece.columns) return answers.push_back(std::move(piece));
  answers.back().lines += piece.lines;
  for_each_vector(answers.back(), piece, [](auto& all, auto& more) {
    all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
  });
}

}  // namespace qbn
