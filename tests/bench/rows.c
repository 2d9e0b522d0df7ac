/* Runs an object named m over so many rows of random states: rows ROWS. With STEPS, they are the steps of a filter. */
#include <stdio.h>
#include <stdlib.h>

#include "m.h"

int main(int argc, char** argv) {
  static int32_t inputs[M_INPUTS];
  static double outputs[M_OUTPUTS];
  static double workspace[M_WORKSPACE_DOUBLES];
  long answered = 0;
#ifdef STEPS
  static m_state state;
  m_init(&state);
#endif
  for (long row = argc > 1 ? atol(argv[1]) : 0; row > 0; --row) {
    for (int i = 0; i < M_INPUTS; ++i) inputs[i] = rand() % 3 - 1;
#ifdef STEPS
    answered += m_step_in(workspace, &state, inputs, outputs) == M_OK;
#else
    int32_t status;
    answered += m_marginals_in(workspace, inputs, 1, outputs, &status) == M_OK;
#endif
  }
  printf("%ld\n", answered);
  return answered == 0;
}
