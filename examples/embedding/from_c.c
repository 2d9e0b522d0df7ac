/* Asks about both kinds of sky in one call: from_c sprinkler.qbn */
#include <qbn/c.h>
#include <stdio.h>

int main(int argc, char** argv) {
  const char* const inputs[] = {"sky", "sprinkler", NULL};
  const char* const outputs[] = {"rain", NULL};
  const int32_t skies[] = {0, 1};
  const int32_t sprinklers[] = {-1, -1};
  const int32_t* const columns[] = {skies, sprinklers};
  double rain[2][2];
  double log_evidence[2];
  size_t sky = 0;
  qbn_model* model = NULL;
  qbn_query* query = NULL;

  qbn_status status = qbn_model_load(argc > 1 ? argv[1] : "sprinkler.qbn", NULL, &model);
  if (status == QBN_OK) status = qbn_find_node(model, "sky", &sky);
  if (status == QBN_OK) status = qbn_query_compile(model, "marginals", inputs, outputs, &query);
  if (status == QBN_OK) status = qbn_query_probabilities(query, columns, 2, rain[0], log_evidence);
  if (status != QBN_OK) fputs(qbn_error(), stderr);
  for (size_t row = 0; row < 2 && status == QBN_OK; ++row)
    printf("%s %.6f\n", qbn_state_name(model, sky, row), rain[row][1]);
  qbn_query_free(query);
  qbn_model_free(model);
  return (int)status;
}
