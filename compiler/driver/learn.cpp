// `learn`, for programs and as a command.
#include "compiler/driver/collector.h"
#include "compiler/driver/destination.h"
#include "compiler/driver/model_learner.h"
#include "compiler/driver/writers/writer.h"
#include "compiler/front/formats/formats.h"
#include "compiler/support/text.h"

namespace qbn {

Learnt learn_model(const Request& request, const FitOptions& options, const StructureOptions& structure,
                   std::vector<RawColumn> columns) {
  check_options({request, options, structure}, Command::Learn);
  if (request.table || request.data.empty() == columns.empty())
    wrong_call("learn needs either a file of data or raw columns");
  Learnt learnt;
  Collector collector([&](Answer& piece) { append(piece, learnt.report); });
  const auto work = [&] {
    const RawTable table =
        columns.empty() ? read_raw_table(request.data, request.encoding) : raw_table_of(std::move(columns));
    ModelLearner learner(table, request, options, structure, collector);
    learnt.text = learner.learn();
    learner.report();
  };
  watched(request.progress, work, collector.share);
  return learnt;
}

void perform_learn(const Options& options, const Output& output) {
  check_options(options, Command::Learn);
  const Destination destination(options, output);
  destination.check(Product::Model, {});
  const std::string name = destination.name_for({});
  format_of(name);  // An unknown extension is refused before the work.
  Writer writer(output);
  const auto work = [&] {
    const RawTable table = read_raw_table(options.request.data, options.request.encoding);
    ModelLearner learner(table, options.request, options.learning, options.structure, writer);
    learner.lists_arcs = options.statistics || output.style != Style::Text;
    WrittenModel model{learner.learn()};
    if (!fold_case(name).ends_with(".qbn")) model = write_model(take_network(Model::parse(model.text)), name);
    if (!options.output.empty()) destination.deliver(model);
    learner.report();
  };
  watched(options.request.progress, work, writer.share);
}

}  // namespace qbn
