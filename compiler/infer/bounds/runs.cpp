#include "compiler/infer/bounds/runs.h"

#include "runtime/random.h"

namespace qbn::bounds {

double Finding::add(const Finding& more, std::uint64_t key) {
  if (more.log_evidence == impossible) return 0;
  log_evidence = log_sum(log_evidence, more.log_evidence);
  const double share = std::exp(more.log_evidence - log_evidence);
  values.resize(more.values.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += share * (more.values[i] - values[i]);
  samples.resize(more.samples.size());
  for (std::size_t first = 0; first < samples.size(); first += more.width) {
    if (runtime::uniform_at(key, first) < share) std::copy_n(&more.samples[first], more.width, &samples[first]);
  }
  return share;
}

void Runs::add(const Finding& run, std::uint64_t key) {
  ++count_;
  const double share = pooled_.add(run, key);
  const double kept = (1 - share) * (1 - share);
  squares_ = kept * squares_ + share * share;
  moments_.resize(run.values.size());
  for (std::size_t i = 0; i < moments_.size(); ++i) {
    const double weighed = share * share * run.values[i];
    moments_[i] = {kept * moments_[i].first + weighed, kept * moments_[i].second + weighed * run.values[i]};
  }
}

double Runs::log_evidence_error() const { return std::sqrt(std::max(count_ * squares_ - 1, 0.0) / (count_ - 1)); }

double Runs::error(std::size_t value) const {
  const double p = pooled_.values[value];
  const double spread = std::max(moments_[value].second - 2 * p * moments_[value].first + p * p * squares_, 0.0);
  // Where one run has nearly all the evidence, their agreeing says nothing.
  return std::min(std::sqrt((spread + 1e-9) / std::max(1 - squares_, 1e-12)), 0.5);
}

}  // namespace qbn::bounds
