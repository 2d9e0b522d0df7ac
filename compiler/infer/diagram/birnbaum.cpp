#include "compiler/infer/diagram/birnbaum.h"

#include <array>

namespace qbn::diagram {

std::vector<double> birnbaum(std::span<const Module> modules, std::span<const double> probabilities) {
  // By module and edge. A negation has its own, since 1 minus a number near 1 has no digits left.
  std::vector<std::vector<double>> chances;
  const auto sides_of = [&](Module::Input input) {
    if (input.event >= 0) return std::array{1 - probabilities[input.event], probabilities[input.event]};
    const Edge root = modules[input.module].root;
    return std::array{chances[input.module][negation(root)], chances[input.module][root]};
  };
  for (const Module& module : modules) {
    std::vector<double>& own = chances.emplace_back(std::vector{1.0, 0.0});
    for (const auto [level, low, high] : std::span(module.vertices).subspan(1)) {
      const auto [off, on] = sides_of(module.inputs[level]);
      for (const Edge sign : {0, 1}) own.push_back(off * own[low ^ sign] + on * own[high ^ sign]);
    }
  }

  std::vector<double> found(probabilities.size());
  std::vector<double> by_module(modules.size());
  by_module.back() = 1;
  for (std::size_t m = modules.size(); m-- > 0;) {
    const std::vector<double>& own = chances[m];
    std::vector<double> slopes(modules[m].vertices.size());
    const auto pass = [&](Edge edge, double slope) { slopes[edge / 2] += edge % 2 == 0 ? slope : -slope; };
    pass(modules[m].root, by_module[m]);
    for (std::size_t i = slopes.size(); i-- > 1;) {
      const auto [level, low, high] = modules[m].vertices[i];
      const Module::Input input = modules[m].inputs[level];
      const auto [off, on] = sides_of(input);
      pass(low, off * slopes[i]);
      pass(high, on * slopes[i]);
      const double gain = own[high] + own[low] < 1 ? own[high] - own[low] : own[negation(low)] - own[negation(high)];
      (input.event >= 0 ? found[input.event] : by_module[input.module]) += slopes[i] * gain;
    }
  }
  return found;
}

}  // namespace qbn::diagram
