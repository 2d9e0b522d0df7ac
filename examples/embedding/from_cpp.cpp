// Compiles a question once, and asks it for each kind of sky: from_cpp sprinkler.qbn
#include <qbn/qbn.h>

#include <array>
#include <cstdio>

int main(int argc, char** argv) try {
  const qbn::Model model = qbn::Model::load(argc > 1 ? argv[1] : "sprinkler.qbn");
  const qbn::CompiledQuery query(model, "marginals", {"sky", "sprinkler"}, {"rain"});
  const qbn::NodeId sky = model.node("sky");
  for (const std::string& name : model.states(sky)) {
    std::array<double, 2> rain{};
    query.run(std::array{model.state(sky, name), qbn::unobserved}, rain);
    std::printf("%s %.6f\n", name.c_str(), rain[1]);
  }
} catch (const qbn::Error& error) {
  std::fputs(error.what(), stderr);
  return static_cast<int>(error.status());
}
