#include "compiler/infer/bounds/particles.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "runtime/interrupt.h"
#include "runtime/random.h"

namespace qbn::bounds {
namespace {

constexpr std::uint32_t none = ~std::uint32_t{0};

double uniform(std::uint64_t& key) { return static_cast<double>(runtime::mix(++key) >> 11U) * 0x1p-53; }

}  // namespace

/// The particles of one layer, and the room to make the next.
class Particles::Beam {
 public:
  Beam(const Particles& owner, std::size_t width, std::uint64_t key, Graph& graph)
      : owner_(owner), words_(owner.words_), width_(width), key_(key), graph_(graph), contexts_(words_) {}

  /// Returns the logarithm by which the weights were scaled down, which is impossible if no particle is left.
  double advance(const Layer& layer, State guiding) {
    weigh(layer.variable);
    branch(layer, guiding);
    double total = 0;
    for (const Particle& particle : next_) total += particle.weight;
    if (total == 0) return impossible;
    thin_out(total);
    return std::log(total);
  }

  struct Particle {
    double weight;
    double found;       ///< The true weight of the worlds that it stands for.
    std::uint32_t arc;  ///< The first into it.
  };
  std::vector<Particle> particles{{1, 1, 0}};

 private:
  struct Branch {
    Graph::Arc arc;
    std::uint32_t earlier;  ///< Into the same particle.
  };

  void weigh(Variable v) {
    const std::size_t states = owner_.net_.sizes[v];
    const std::size_t count = particles.size();
    factors_.assign(count * states, 1);
    for (const Term& term : owner_.terms_[v]) {
      cells_.assign(count, 0);
      for (const Variable known : term.context) {
        const auto [word, shift, mask] = owner_.fields_[known];
        const auto size = static_cast<std::uint32_t>(owner_.net_.sizes[known]);
        for (std::size_t i = 0; i < count; ++i)
          cells_[i] = cells_[i] * size + static_cast<std::uint32_t>(contexts_[i * words_ + word] >> shift & mask);
      }
      for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t s = 0; s < states; ++s) factors_[i * states + s] *= term.weights[cells_[i] * states + s];
      }
    }
  }

  void branch(const Layer& layer, State guiding) {
    next_guided_ = none;
    const State states = owner_.net_.sizes[layer.variable];
    const Field own = owner_.fields_[layer.variable];
    boost::container::small_vector<std::uint64_t, 4> kept(words_, ~std::uint64_t{0});
    for (const Variable v : layer.forgotten)
      kept[owner_.fields_[v].word] &= ~(owner_.fields_[v].mask << owner_.fields_[v].shift);
    const bool may_merge = !layer.forgotten.empty();
    slots_.assign(may_merge ? std::bit_ceil(2 * factors_.size()) : 0, none);
    next_.clear();
    branches_.clear();
    families_.clear();
    next_contexts_.resize((factors_.size() + 1) * words_);
    for (std::size_t i = 0; i < particles.size(); ++i) {
      for (State state = 0; state < states; ++state) {
        const double factor = factors_[i * states + state];
        const double weight = particles[i].weight * factor;
        if (weight == 0) continue;
        std::uint64_t* context = &next_contexts_[next_.size() * words_];
        std::uint64_t hash = 0;
        for (std::size_t w = 0; w < words_; ++w) {
          context[w] =
              (contexts_[i * words_ + w] | (w == own.word ? static_cast<std::uint64_t>(state) << own.shift : 0)) &
              kept[w];
          hash = (hash ^ context[w]) * 0x9e3779b97f4a7c15U;
          hash ^= hash >> 32U;
        }
        const std::size_t to = may_merge ? find(context, hash) : next_.size();
        if (to == next_.size()) next_.push_back({0, 0, none});
        if (i == guided_ && state == guiding) next_guided_ = to;
        Particle& next = next_[to];
        next.weight += weight;
        next.found += particles[i].found * factor;
        branches_.push_back({{particles[i].arc, state, static_cast<float>(weight / next.weight)}, next.arc});
        next.arc = static_cast<std::uint32_t>(branches_.size() - 1);
      }
      families_.push_back(next_.size());
    }
  }

  std::size_t find(const std::uint64_t* context, std::uint64_t hash) {
    for (hash = hash * 0x9e3779b97f4a7c15U >> 32U;; ++hash) {
      std::uint32_t& slot = slots_[hash & (slots_.size() - 1)];
      if (slot == none) return slot = static_cast<std::uint32_t>(next_.size());
      std::size_t same = 0;
      while (same < words_ && next_contexts_[slot * words_ + same] == context[same]) ++same;
      if (same == words_) return slot;
    }
  }

  /// A particle lighter than `least` survives with a chance in proportion, and then weighs that much.
  void thin_out(double total) {
    double least = next_.size() > width_ ? total / static_cast<double>(width_) : 0;
    for (int round = 0; round < 4 && least > 0; ++round) {
      double light = 0;
      std::size_t heavy = 0;
      for (const Particle& particle : next_) {
        heavy += particle.weight >= least ? 1 : 0;
        light += particle.weight >= least ? 0 : particle.weight;
      }
      if (heavy < width_) least = light / static_cast<double>(width_ - heavy);
    }
    particles.clear();
    contexts_.clear();
    // Evenly spaced points say how many children each parent keeps, so that few lines die out. Which ones is a draw of
    // its own, or else all parents would keep the same state.
    double due = least * uniform(key_);
    const auto is_light = [&](std::size_t i) { return next_[i].weight < least && i != next_guided_; };
    guided_ = none;
    for (std::size_t first = 0; const std::size_t end : families_) {
      double light = 0;
      for (std::size_t i = first; i < end; ++i) light += is_light(i) ? next_[i].weight : 0;
      double survivors = 0;
      for (due -= light; due < 0; due += least) ++survivors;
      const double spacing = survivors > 0 ? light / survivors : -impossible;
      double point = survivors > 0 ? spacing * uniform(key_) : spacing;
      for (; first < end; ++first) {
        double weight = next_[first].weight;
        if (is_light(first)) {
          for (point -= std::exchange(weight, 0); point < 0; point += spacing) weight += least;
        }
        if (weight > 0) keep(first, weight, total);
      }
    }
  }

  void keep(std::size_t i, double weight, double total) {
    if (i == next_guided_) guided_ = particles.size();
    particles.push_back({weight / total, next_[i].found / total, static_cast<std::uint32_t>(graph_.arcs.size())});
    for (std::size_t w = 0; w < words_; ++w) contexts_.push_back(next_contexts_[i * words_ + w]);
    for (std::uint32_t b = next_[i].arc; b != none; b = branches_[b].earlier) graph_.arcs.push_back(branches_[b].arc);
  }

  const Particles& owner_;
  std::size_t words_;
  std::size_t width_;
  std::uint64_t key_;
  Graph& graph_;
  std::size_t guided_ = 0;               ///< Among the particles,
  std::size_t next_guided_ = none;       ///< and among the next ones.
  std::vector<std::uint64_t> contexts_;  ///< By particle and then word.
  std::vector<std::uint32_t> cells_;
  std::vector<double> factors_;  ///< By particle and then state.
  std::vector<Particle> next_;
  std::vector<std::uint64_t> next_contexts_;
  std::vector<Branch> branches_;
  std::vector<std::size_t> families_;  ///< By parent: the end of the particles that it was the first to reach.
  std::vector<std::uint32_t> slots_;
};

Particles::Particles(const LogNetwork& network, MiniBuckets& buckets, double log_total)
    : net_(network),
      log_total_(log_total),
      terms_(network.sizes.size()),
      fields_(network.sizes.size()),
      first_state_{0} {
  std::vector<std::uint8_t> is_uncertain(network.sizes.size());
  for (Variable v = 0; v < network.size(); ++v) {
    const std::size_t states = network.sizes[v];
    first_state_.push_back(first_state_.back() + states);
    is_uncertain[v] |= buckets.bucket(v).size() > 1 ? 1 : 0;
    for (MiniBuckets::Cluster& cluster : buckets.bucket(v)) {
      const LogTable table = std::move(cluster.table);
      const LogTable up = std::move(cluster.up);
      cluster.down = {};
      Term& term = terms_[v].emplace_back(Term{up.scope, std::vector<double>(table.logs.size())});
      for (std::size_t cell = 0; cell < up.logs.size(); ++cell) {
        for (std::size_t s = 0; s < states; ++s) {
          term.weights[cell * states + s] = std::exp(without(table.logs[s * up.logs.size() + cell], up.logs[cell]));
        }
      }
      if (!up.scope.empty()) is_uncertain[up.scope[0]] |= is_uncertain[v];
      seconds_ += 1e-9 * static_cast<double>(up.scope.size() + (is_uncertain[v] != 0 ? 14 : 4) * states);
    }
  }
  for (Variable v = network.size(); v-- > 0;) {
    if (is_uncertain[v] == 0) exact_.push_back(v);
  }
  order_layers(is_uncertain);
  place_fields();
}

// Depth first, since particles merge when a branch of the network is finished.
void Particles::order_layers(const std::vector<std::uint8_t>& is_uncertain) {
  std::vector<std::vector<Variable>> readers(terms_.size());
  std::vector<std::size_t> waiting(terms_.size());
  std::vector<Variable> ready;
  for (Variable v = net_.size(); v-- > 0;) {
    if (is_uncertain[v] == 0) continue;
    for (const Term& term : terms_[v]) {
      for (const Variable known : term.context) readers[known].push_back(v);
      waiting[v] += term.context.size();
    }
    if (waiting[v] == 0) ready.push_back(v);
  }
  std::vector<std::size_t> last_use(terms_.size());
  while (!ready.empty()) {
    const Variable v = ready.back();
    ready.pop_back();
    last_use[v] = layers_.size();
    for (const Term& term : terms_[v]) {
      for (const Variable known : term.context) last_use[known] = layers_.size();
    }
    layers_.push_back({v});
    for (const Variable reader : readers[v]) {
      if (--waiting[reader] == 0) ready.push_back(reader);
    }
  }
  for (const Layer& layer : layers_) layers_[last_use[layer.variable]].forgotten.push_back(layer.variable);
}

void Particles::place_fields() {
  std::vector<std::uint64_t> used(1);
  for (const Layer& layer : layers_) {
    const std::uint32_t bits = std::bit_width(static_cast<std::uint32_t>(net_.sizes[layer.variable] - 1));
    Field& field = fields_[layer.variable] = {0, 0, (std::uint64_t{1} << bits) - 1};
    while ((used[field.word] >> field.shift & field.mask) != 0) {
      if (++field.shift + bits <= 64 && used[field.word] != ~std::uint64_t{0}) continue;
      field.shift = 0;
      if (++field.word == used.size()) used.push_back(0);
    }
    used[field.word] |= field.mask << field.shift;
    for (const Variable v : layer.forgotten) used[fields_[v].word] &= ~(fields_[v].mask << fields_[v].shift);
  }
  words_ = used.size();
  seconds_ += 3e-9 * static_cast<double>(words_ * layers_.size());
}

double Particles::bytes() const {
  State most_states = 1;
  for (const Layer& layer : layers_) most_states = std::max(most_states, net_.sizes[layer.variable]);
  // Merging leaves about one and a half arcs into each particle.
  return 1.5 * sizeof(Graph::Arc) * static_cast<double>(layers_.size()) +
         most_states * (80 + 8 * static_cast<double>(words_));
}

void Particles::run(std::size_t width, std::span<const State> guide, std::uint64_t key, Graph& graph) const {
  graph.arcs.clear();
  graph.arcs.reserve(static_cast<std::size_t>(1.5 * static_cast<double>(width * layers_.size())));
  graph.log_estimate = graph.log_found = impossible;
  Beam beam(*this, width, key, graph);
  double log_scale = log_total_;
  for (const Layer& layer : layers_) {
    runtime::poll();
    log_scale += beam.advance(layer, guide.empty() ? unobserved : guide[layer.variable]);
    if (log_scale == impossible) return;
  }
  // In the end nothing matters any more, so all have merged.
  const Beam::Particle& all = beam.particles[0];
  std::tie(graph.last, graph.log_estimate, graph.log_found) =
      std::tuple(all.arc, log_scale, log_scale + std::log(all.found));
}

void Particles::draw(const Graph& graph, std::uint64_t key, std::span<State> states, std::span<double> tally) const {
  std::array<std::uint32_t, block> at{};
  at.fill(graph.last);
  for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) {
    for (std::size_t i = 0; i < block; ++i) {
      const Graph::Arc* arc = &graph.arcs[at.at(i)];
      while (arc->chance < 1 && uniform(key) >= arc->chance) ++arc;
      at.at(i) = arc->from;
      ++tally[first_state_[layer->variable] + (states[layer->variable * block + i] = arc->state)];
    }
  }
  for (const Variable v : exact_) {
    const Term& term = terms_[v][0];
    at.fill(0);
    for (const Variable known : term.context) {
      for (std::size_t i = 0; i < block; ++i) at[i] = at[i] * net_.sizes[known] + states[known * block + i];
    }
    const std::size_t size = net_.sizes[v];
    double* own = &tally[first_state_[v]];
    for (std::size_t i = 0; i < block; ++i) {
      const double* row = &term.weights[at[i] * size];
      double left = uniform(key);
      State picked = 0;
      for (std::size_t s = 0; s < size; left -= row[s++]) {
        own[s] += row[s];
        picked = left >= 0 && row[s] > 0 ? static_cast<State>(s) : picked;
      }
      states[v * block + i] = picked;
    }
  }
}

}  // namespace qbn::bounds
