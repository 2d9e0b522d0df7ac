#include "compiler/infer/decision/policy_file.h"

#include <boost/crc.hpp>
#include <boost/endian/conversion.hpp>

#include <bit>
#include <utility>

#include "runtime/interrupt.h"
#include "runtime/random.h"

namespace qbn::decision {
namespace {

constexpr std::string_view version = "1\n";
constexpr std::size_t word = sizeof(std::uint64_t);

/// Numbers count in single precision, since another machine's `pow` may round differently.
std::uint64_t fingerprint(const Pomdp& pomdp) {
  const auto rounded = [](double value) { return std::bit_cast<std::uint32_t>(static_cast<float>(value + 0.0)); };
  std::uint64_t key = runtime::derive_key(pomdp.actions, rounded(pomdp.agent.discount));
  for (std::int32_t state = 0; state < pomdp.states; ++state) {
    for (State action = 0; action < pomdp.actions; ++action) {
      // A sum, so that the order of the outcomes does not matter.
      std::uint64_t all = 0;
      for (const Outcome& outcome : pomdp.outcomes(state, action)) {
        std::uint64_t own =
            runtime::derive_key(2 * outcome.next + (outcome.ends ? 1 : 0), rounded(outcome.probability));
        for (const State shown : pomdp.observations[outcome.observation]) own = runtime::mix(own + shown);
        all += runtime::mix(own + rounded(outcome.reward));
      }
      key = runtime::mix(key + all);
    }
  }
  return key;
}

std::uint64_t checksum(std::string_view bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

std::uint64_t word_at(std::string_view bytes) {
  return boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(bytes.data()));
}

}  // namespace

std::string write_policy(const Pomdp& pomdp, const ValueFunction& values) {
  std::string bytes = std::string(policy_mark).append(version);
  const auto whole = [&](std::uint64_t value) {
    bytes.resize(bytes.size() + word);
    boost::endian::store_little_u64(reinterpret_cast<unsigned char*>(&bytes[bytes.size() - word]), value);
  };
  const auto real = [&](double value) { whole(std::bit_cast<std::uint64_t>(value)); };
  whole(fingerprint(pomdp));
  for (std::int32_t state = 0; state < pomdp.states; ++state) whole(values.blocks.of(state));
  for (std::int32_t block = 0; block < static_cast<std::int32_t>(values.blocks.count()); ++block) {
    runtime::poll();
    const std::span members = values.blocks.members(block);
    whole(values.own_vectors(block));
    for (std::size_t vector = 0; vector < values.own_vectors(block); ++vector) {
      whole(values.action(vector, members[0]));
      for (const std::int32_t state : members) real(values.at(vector, state));
    }
    whole(values.points(block).size());
    for (const ValueFunction::Point& point : values.points(block)) {
      real(point.upper);
      whole(point.belief.size());
      for (const auto& [state, weight] : point.belief) whole(state), real(weight);
    }
  }
  whole(checksum(bytes));
  return bytes;
}

std::shared_ptr<ValueFunction> read_policy(const Pomdp& pomdp, const std::string& path, std::span<const Belief> start) {
  std::string bytes;
  InputFile file(path);
  for (std::string piece(1U << 20U, '\0'); const std::size_t size = file.read(piece.data(), piece.size());) {
    bytes.append(piece, 0, size);
    if (!bytes.starts_with(policy_mark.substr(0, bytes.size()))) break;
  }
  std::string_view left = bytes;
  if (!left.starts_with(policy_mark)) fail({}, "{} is not a policy; --save-policy writes one", path);
  left.remove_prefix(policy_mark.size());
  const auto require = [&](bool holds) {
    if (!holds) fail({}, "the policy in {} is damaged or cut short", path);
  };
  require(left.size() >= version.size() + word);
  if (!left.starts_with(version)) fail({}, "the policy in {} is from a later release of qbnc, or is damaged", path);
  require(checksum({bytes.data(), bytes.size() - word}) == word_at(left.substr(left.size() - word)));
  left = left.substr(version.size(), left.size() - version.size() - word);
  const auto next = [&] {
    require(left.size() >= word);
    return word_at(std::exchange(left, left.substr(word)));
  };
  const auto below = [&](std::int32_t end) {
    const std::uint64_t value = next();
    require(value < static_cast<std::uint64_t>(end));
    return static_cast<std::int32_t>(value);
  };
  const auto real = [&] { return std::bit_cast<double>(next()); };

  if (next() != fingerprint(pomdp))
    fail({}, "the policy in {} was planned for another model, or for other params or another --until", path);
  std::vector<std::int32_t> numbers(pomdp.states);
  for (std::int32_t& number : numbers) number = below(pomdp.states);
  auto values = std::make_shared<ValueFunction>(pomdp, Blocks(pomdp, std::move(numbers)), start);
  for (std::int32_t block = 0; block < static_cast<std::int32_t>(values->blocks.count()); ++block) {
    runtime::poll();
    std::vector<double> vector(values->blocks.members(block).size());
    require(!vector.empty());
    for (std::uint64_t count = next(), i = 0; i < count; ++i) {
      if (i == 0) values->clear_vectors(block);
      const State action = below(pomdp.actions);
      std::ranges::generate(vector, real);
      values->add_vector(block, action, vector);
    }
    for (std::uint64_t count = next(); count > 0; --count) {
      const double upper = real();
      Belief belief(below(pomdp.states + 1));
      for (auto& [state, weight] : belief) state = below(pomdp.states), weight = real();
      require(!belief.empty() && values->blocks.of(belief) == block);
      const std::size_t point = values->add_point(std::move(belief));
      values->points(block)[point].upper = upper;
    }
  }
  require(left.empty());
  return values;
}

}  // namespace qbn::decision
