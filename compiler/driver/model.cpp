#include <qbn/options.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <optional>
#include <set>

#include "compiler/driver/destination.h"
#include "compiler/driver/evidence.h"
#include "compiler/driver/model_data.h"
#include "compiler/front/data/case_table.h"
#include "compiler/front/formats/formats.h"
#include "compiler/front/formats/writing.h"
#include "compiler/ir/dynamics.h"
#include "compiler/ir/findings.h"
#include "compiler/ir/probabilities.h"
#include "compiler/support/limits.h"
#include "compiler/support/output.h"
#include "compiler/support/text.h"

namespace qbn {
namespace {

Loading loading_for(const LoadOptions& options) {
  return {options.definitions,
          [files = options.files, from_disk = options.imports_from_disk](const std::string& path, Location named_at) {
            if (const auto given = files.find(path); given != files.end()) return make_source(path, given->second);
            if (!from_disk) fail(named_at, "imports from disk are turned off");
            return read_source(path, named_at);
          },
          !options.for_refit};
}

const Node& node_in(const Network& network, NodeId node, Model::Slice slice = Model::Slice::First) {
  if (node >= network.nodes.size())
    wrong_call("there is no node number {}: the model has {}", std::uint32_t{node}, network.nodes.size());
  return slice_of(network, slice == Model::Slice::Later ? 1 : 0).nodes[node];
}

void require_state(const Node& node, State state) {
  check_state(node, state);
  if (state == unobserved) wrong_call("expected a state of {}", node.name);
}

void require_name(std::string_view name) {
  if (name.empty() || find_invalid_utf8(name) ||
      name.find_first_of(std::string_view("\r\n\0", 3)) != std::string_view::npos)
    fail({}, "a name must be one line of UTF-8, and '{}' is not", name);
}

Table checked_table(const Network& slice, const Node& node, std::vector<double> cells) {
  const double wanted = combinations(slice, node.parents) * node.states();
  if (wanted > limits::table_cells) exceed({}, limits::table_cells, "cells in the table of {}", node.name);
  if (static_cast<double>(cells.size()) != wanted)
    fail({}, "the table of {} needs {} numbers, a row of {} for each combination of parents, not {}", node.name, wanted,
         node.states(), cells.size());
  const std::size_t rows = cells.size() / node.states();
  for (std::size_t row = 0; row < rows; ++row) {
    try {
      normalise_row(std::span(cells).subspan(row * node.states(), node.states()), {});
    } catch (const Error& error) {
      fail({}, "in row {} of the table of {}, {}", row + 1, node.name, error.diagnostics()[0].message);
    }
  }
  return {std::move(cells), std::vector<Location>(rows)};
}

}  // namespace

Model ModelData::wrap(LoadedModel loaded) {
  Model model;
  model.data_->loaded = std::move(loaded);
  return model;
}

Network& ModelData::edit(Model& model) {
  if (model.data_.use_count() > 1) model.data_ = std::make_shared<ModelData>(model.data_->loaded, model.data_->kernels);
  model.data_->loaded.source.reset();
  return model.data_->loaded.network;
}

LoadedModel ModelData::take(Model model) {
  const std::shared_ptr<ModelData> data = std::move(model.data_);
  if (data.use_count() > 1) return data->loaded;
  return std::move(data->loaded);
}

std::unordered_map<std::string, NodeId>& ModelData::ids() {
  std::call_once(is_indexed_, [&] {
    for (const NodeId id : loaded.network.all_nodes()) ids_.emplace(loaded.network.nodes[id].name, id);
  });
  return ids_;
}

Model::Model() : data_(std::make_shared<ModelData>()) {}

Model Model::load(const std::string& path, const LoadOptions& options) {
  LoadedModel loaded = watched(options.progress, [&] { return parse_model(read_source(path), loading_for(options)); });
  loaded.path = path;
  return ModelData::wrap(std::move(loaded));
}

Model Model::parse(std::string text, std::string name, const LoadOptions& options) {
  const SourcePtr source = make_source(std::move(name), std::move(text));
  return watched(options.progress, [&] { return ModelData::wrap(parse_model(source, loading_for(options))); });
}

const std::vector<Diagnostic>& Model::warnings() const { return data_->loaded.warnings; }
bool Model::is_dynamic() const { return network_of(*this).is_dynamic(); }
std::size_t Model::size() const { return network_of(*this).nodes.size(); }

std::vector<std::pair<std::string, std::string>> Model::files() const {
  std::vector<std::pair<std::string, std::string>> all;
  for (const SourcePtr& source : network_of(*this).sources) {
    if (!source->is_library && source->name != "-D" && !source->name.starts_with("--"))
      all.emplace_back(source->name, source->text);
  }
  return all;
}

NodeId Model::node(std::string_view name) const {
  if (const auto exact = data_->ids().find(std::string(name)); exact != data_->ids().end()) return exact->second;
  const NameIndex names = index_nodes(network_of(*this));
  if (const auto loose = names.find_loosely(trim(name))) return NodeId(*loose);
  fail({}, "there is no node '{}'{}", name, suggestion(name, names.names()));
}

std::optional<State> Model::find_state(NodeId node, std::string_view name) const {
  return state_in_cell(*node_in(network_of(*this), node).domain, name);
}

State Model::state(NodeId node, std::string_view name) const {
  const State found = find_state(node, name).value_or(unobserved);
  if (found == unobserved)
    fail({}, "{}", node_in(network_of(*this), node).domain->no_such_state(name, this->name(node)));
  return found;
}

bool Model::has_intervals(NodeId node) const { return !node_in(network_of(*this), node).domain->intervals().empty(); }

std::optional<State> Model::interval_of(NodeId node, double number) const {
  return std::isnan(number) ? unobserved : node_in(network_of(*this), node).domain->interval_of(number);
}

bool Model::passes_over(std::string_view column) const {
  return NameIndex(idle_columns(network_of(*this))).find_loosely(trim(column)).has_value();
}

const std::string& Model::name(NodeId node) const { return node_in(network_of(*this), node).name; }
const std::vector<std::string>& Model::states(NodeId node) const {
  return node_in(network_of(*this), node).domain->names();
}
const std::vector<NodeId>& Model::parents(NodeId node, Slice slice) const {
  return node_in(network_of(*this), node, slice).parents;
}

std::vector<double> Model::table(NodeId node, Slice slice) const {
  const Network& first = network_of(*this);
  const Node& own = node_in(first, node, slice);
  if (own.quasi) fail(own.location, "{} has no table: it is quasi, or has numbers to learn", own.name);
  return full_table(slice_of(first, slice == Model::Slice::Later ? 1 : 0), own);
}

void Model::set_table(NodeId node, std::vector<double> table, Slice slice) {
  const Network& first = network_of(*this);
  const bool later = slice == Slice::Later && is_dynamic();
  const Node& old = node_in(first, node, slice);
  Node changed{old.name, old.location, old.domain, old.parents,
               checked_table(slice_of(first, later ? 1 : 0), old, std::move(table))};
  // A node with no `initially` has one table for all steps.
  const bool at_first = !later || (!first.nodes[node].is_initial && first.nodes[node].parents == old.parents);
  Network& network = ModelData::edit(*this);
  if (later) network.dynamics.front().later.nodes[node] = changed;
  changed.is_initial = is_dynamic() && !later;
  if (at_first) network.nodes[node] = std::move(changed);
}

NodeId Model::add_node(std::string name, std::vector<std::string> states, std::vector<NodeId> parents,
                       std::vector<double> table) {
  if (is_dynamic()) wrong_call("nodes cannot be added to a dynamic model");
  if (size() == limits::nodes) exceed({}, limits::nodes, "nodes");
  if (states.size() > limits::states) exceed({}, limits::states, "states of {}", name);
  require_name(name);
  std::ranges::for_each(states, require_name);
  if (data_->ids().contains(name)) fail({}, "there are two nodes named {}", name);
  if (states.empty() || std::set(states.begin(), states.end()).size() != states.size())
    fail({}, "{} needs some states, all different", name);
  for (const NodeId parent : parents) node_in(network_of(*this), parent);
  if (std::set<std::uint32_t>(parents.begin(), parents.end()).size() != parents.size())
    fail({}, "a parent of {} is listed twice", name);
  Node node{std::move(name), {}, std::make_shared<const Domain>(std::move(states)), std::move(parents)};
  node.quasi = table.empty();
  if (node.quasi) {
    Table any{std::vector<double>(node.states(), 1), {{}}};
    for (const NodeId parent : node.parents) any.layers.emplace_back(network_of(*this).nodes[parent].states(), 0);
    node.distribution = std::move(any);
  } else {
    node.distribution = checked_table(network_of(*this), node, std::move(table));
  }
  Network& network = ModelData::edit(*this);
  const NodeId id(network.nodes.size());
  data_->ids().emplace(node.name, id);
  network.nodes.push_back(std::move(node));
  network.order.push_back(id);
  if (!network.notes.empty()) network.notes.emplace_back();
  return id;
}

void Model::observe(NodeId node, State state) {
  require_state(node_in(network_of(*this), node), state);
  Network& network = ModelData::edit(*this);
  add_finding(network, {make_observation(network, node, {&state, 1}, {})});
}

void Model::intervene(NodeId node, State state) {
  require_state(node_in(network_of(*this), node), state);
  add_finding(ModelData::edit(*this), {Intervention{node, state}});
}

void Model::add_likelihood(NodeId node, std::vector<double> weights) {
  const Finding finding = make_likelihood(node_in(network_of(*this), node), node, std::move(weights));
  add_finding(ModelData::edit(*this), finding);
}

void Model::observe(const std::string& condition) { qbn::observe(ModelData::edit(*this), condition); }
void Model::intervene(const std::string& finding) { qbn::intervene(ModelData::edit(*this), {&finding, 1}); }
void Model::add_likelihood(const std::string& finding) { qbn::add_likelihood(ModelData::edit(*this), finding); }

Model with_evidence(Model model, const Options& options) {
  if (!options.interventions.empty()) intervene(ModelData::edit(model), options.interventions);
  for (const std::string& finding : options.observations) model.observe(finding);
  for (const std::string& finding : options.likelihoods) model.add_likelihood(finding);
  return model;
}

Model Model::unrolled(std::size_t steps) const {
  if (!is_dynamic() || steps == 0) wrong_call("only a dynamic model can be unrolled, for at least one step");
  return ModelData::wrap({unroll(network_of(*this), steps)});
}

std::string Model::text(const std::string& name, const Progress& progress) const {
  const LoadedModel& loaded = data_->loaded;
  const auto folder = [](const std::string& path) { return std::filesystem::absolute(path).parent_path(); };
  const bool is_same = loaded.source && loaded.loading.definitions.empty() && !fold_case(name).ends_with(".gz") &&
                       &format_of(name) == &format_of(loaded.source->name) &&
                       (loaded.network.source_map.imports.empty() || folder(name) == folder(loaded.source->name));
  return is_same ? loaded.source->text : watched(progress, [&] { return write_model(loaded.network, name).text; });
}

void Model::save(const std::string& path, const Progress& progress) const {
  const std::span sources(network_of(*this).sources);
  check_destination(path, Product::Model, sources.subspan(sources.empty() ? 0 : 1));
  write_file(path, text(path, progress));
}

}  // namespace qbn
