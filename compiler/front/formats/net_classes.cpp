#include "compiler/front/formats/net_classes.h"

#include <algorithm>
#include <map>

#include "compiler/support/limits.h"
#include "runtime/interrupt.h"

namespace qbn {
namespace {

class Flattener {
 public:
  Flattener(std::vector<NetClass>& classes, Draft& draft) : draft_(draft) {
    for (NetClass& each : classes) {
      if (!classes_.emplace(each.name.text, &each).second)
        fail(each.name.location, "the class {} is declared twice", each.name.text);
    }
  }

  void run() {
    NetClass& top = outermost();
    declare(top, "");
    for (const auto& [input, node] : bindings_) {
      const auto bound = states_.find(resolve(node).text);
      if (bound == states_.end()) fail(node.location, "unknown node '{}'", node.location.text());
      if (!std::ranges::equal(*bound->second, *states_.at(input), {}, &Word::text, &Word::text))
        fail(node.location, "{} does not have the states of the input {}", bound->first, input);
    }
    for (auto& [prefix, owner] : instances_) {
      for (NetClass::Potential& potential : owner->potentials) {
        Word child = inside(prefix, potential.child);
        if (bindings_.contains(child.text)) continue;
        std::vector<Word> parents;
        for (const Word& parent : potential.parents) parents.push_back(resolve(inside(prefix, parent)));
        draft_.define(std::move(child), std::move(parents),
                      owner == &top ? std::move(potential.table) : potential.table);
      }
    }
  }

 private:
  static Word inside(const std::string& prefix, const Word& id) { return {prefix + id.text, id.location}; }

  [[nodiscard]] NetClass& outermost() const {
    auto unused = classes_;
    for (const auto& [name, each] : classes_) {
      for (const NetClass::Instance& instance : each->instances) {
        if (!classes_.contains(instance.of.text))
          fail(instance.of.location, "the class {} is not in this file; join the files of all classes into one",
               instance.of.text);
        if (instance.of.text != name) unused.erase(instance.of.text);
      }
    }
    if (unused.empty()) fail(classes_.begin()->second->name.location, "these classes contain each other");
    if (unused.size() > 1) {
      const Word& second = std::next(unused.begin())->second->name;
      fail(second.location, "no class uses {} or {}, so either could be the network; keep one", unused.begin()->first,
           second.text);
    }
    return *unused.begin()->second;
  }

  /// The nodes of one instance, and of those in it.
  void declare(NetClass& owner, const std::string& prefix) {
    runtime::poll();
    if (std::ranges::count(open_, &owner) > 0)
      fail(owner.name.location, "the class {} contains itself", owner.name.text);
    if (open_.size() > limits::nesting) exceed(owner.name.location, limits::nesting, "levels of nesting");
    if (instances_.size() > limits::nodes) exceed(owner.name.location, limits::nodes, "instances");
    instances_.emplace_back(prefix, &owner);
    for (const NetClass::Node& node : owner.nodes) {
      const Word id = inside(prefix, node.id);
      states_.emplace(id.text, &node.states);
      if (!bindings_.contains(id.text))
        draft_.declare(id, node.states, node.notes, node.name.empty() ? "" : prefix + node.name, node.intervals);
    }
    open_.push_back(&owner);
    for (const NetClass::Instance& instance : owner.instances) {
      NetClass& inner = *classes_.at(instance.of.text);
      const std::string inner_prefix = prefix + instance.name.text + '.';
      for (const auto& [input, node] : instance.inputs) {
        if (std::ranges::count(inner.inputs, input.text, &Word::text) == 0 ||
            std::ranges::count(inner.nodes, input.text, [](const auto& each) { return each.id.text; }) == 0)
          fail(input.location, "{} is not an input of {}", input.text, inner.name.text);
        add_alias(inside(inner_prefix, input), inside(prefix, node));
        bindings_.emplace(inner_prefix + input.text, inside(prefix, node));
      }
      for (const auto& [alias, output] : instance.outputs)
        add_alias(inside(prefix, alias), inside(inner_prefix, output));
      declare(inner, inner_prefix);
    }
    open_.pop_back();
  }

  void add_alias(const Word& alias, Word node) {
    if (states_.contains(alias.text) || !aliases_.emplace(alias.text, std::move(node)).second)
      fail(alias.location, "{} is declared twice", alias.text);
  }

  [[nodiscard]] Word resolve(Word id) const {
    for (std::size_t steps = 0; aliases_.contains(id.text); ++steps) {
      if (steps == aliases_.size()) fail(id.location, "{} is bound to itself", id.text);
      id.text = aliases_.at(id.text).text;
    }
    return id;
  }

  Draft& draft_;
  std::map<std::string, NetClass*> classes_;
  std::vector<const NetClass*> open_;                         ///< Those that enclose the instance being declared.
  std::vector<std::pair<std::string, NetClass*>> instances_;  ///< With the prefix of their names.
  std::map<std::string, const std::vector<Word>*> states_;    ///< Of each node and each bound input.
  std::map<std::string, Word> aliases_;                       ///< What each bound input and named output stands for.
  std::map<std::string, Word> bindings_;                      ///< The inputs among those.
};

}  // namespace

void flatten(std::vector<NetClass> classes, Draft& draft) { Flattener(classes, draft).run(); }

}  // namespace qbn
