/* The C interface. It follows the C++ one, whose headers say more. Strings are UTF-8, and a list of
 * them ends with NULL, or is NULL if it is empty. */
#ifndef QBN_C_H
#define QBN_C_H

/* NOLINTBEGIN(modernize-*,performance-enum-size,readability-identifier-naming) */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum { QBN_OK, QBN_FAULT, QBN_WRONG_CALL, QBN_IMPOSSIBLE, QBN_LIMIT, QBN_CANCELLED } qbn_status;

typedef struct qbn_model qbn_model;
typedef struct qbn_query qbn_query;
typedef struct qbn_filter qbn_filter;
typedef struct qbn_controller qbn_controller;

/* The message of this thread's last failure, which lasts until its next. */
const char* qbn_error(void);

qbn_status qbn_model_load(const char* path, const char* const* definitions, qbn_model** model);
/* The extension of `name` gives the format. */
qbn_status qbn_model_parse(const char* text, const char* name, const char* const* definitions, int imports_from_disk,
                           qbn_model** model);
qbn_status qbn_model_save(const qbn_model* model, const char* path);
void qbn_model_free(qbn_model* model);

size_t qbn_node_count(const qbn_model* model);
/* Out of range, these give NULL or 0. The names last as long as the model. */
const char* qbn_node_name(const qbn_model* model, size_t node);
size_t qbn_state_count(const qbn_model* model, size_t node);
const char* qbn_state_name(const qbn_model* model, size_t node, size_t state);
qbn_status qbn_find_node(const qbn_model* model, const char* name, size_t* node);
qbn_status qbn_find_state(const qbn_model* model, size_t node, const char* name, int32_t* state);

/* Either callback may be NULL, and returns 0 to cancel. `take` gets whole lines of JSON. */
typedef struct {
  int (*take)(void* user, const char* lines, size_t length);
  int (*progress)(void* user, double share);
  void* user;
} qbn_receiver;

/* `options` are those of the command line, as in {"--query=mpe", "--observe=wet=true", NULL}.
 * There is one thread unless they ask for more. */
qbn_status qbn_ask(const qbn_model* model, const char* const* options, const qbn_receiver* receiver);
qbn_status qbn_fit(const qbn_model* model, const char* const* options, const qbn_receiver* receiver,
                   qbn_model** fitted);

/* Any number of threads may run a query at once. It does not need its model any more. */
qbn_status qbn_query_compile(const qbn_model* model, const char* question, const char* const* inputs,
                             const char* const* outputs, qbn_query** query);
size_t qbn_query_input_size(const qbn_query* query);
size_t qbn_query_output_size(const qbn_query* query);
/* A column of states for each input, with -1 for unobserved. The outputs go row after row, and each row
 * has a logarithm. If some rows are impossible, the others are still answered. */
qbn_status qbn_query_probabilities(const qbn_query* query, const int32_t* const* columns, size_t rows, double* outputs,
                                   double* logarithms);
qbn_status qbn_query_states(const qbn_query* query, const int32_t* const* columns, size_t rows, int32_t* outputs,
                            double* logarithms);
/* For a query compiled for count, and one case. The digits last until this thread's next such call. */
qbn_status qbn_query_count(const qbn_query* query, const int32_t* inputs, const char** digits);
void qbn_query_free(qbn_query* query);

qbn_status qbn_filter_compile(const qbn_model* model, const char* const* inputs, const char* const* outputs,
                              qbn_filter** filter);
size_t qbn_filter_input_size(const qbn_filter* filter);
size_t qbn_filter_output_size(const qbn_filter* filter);
/* `log_evidence` may be NULL. */
qbn_status qbn_filter_step(qbn_filter* filter, const int32_t* inputs, double* outputs, double* log_evidence);
void qbn_filter_restart(qbn_filter* filter);
void qbn_filter_free(qbn_filter* filter);

qbn_status qbn_controller_make(const qbn_model* model, const char* const* options, qbn_controller** controller);
size_t qbn_controller_sensor_count(const qbn_controller* controller);
qbn_status qbn_controller_act(qbn_controller* controller, const int32_t* sensors, int32_t* action);
void qbn_controller_restart(qbn_controller* controller);
void qbn_controller_free(qbn_controller* controller);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size,readability-identifier-naming) */

#endif
