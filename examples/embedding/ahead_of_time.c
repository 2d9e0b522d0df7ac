/* Needs no qbnc once it is built:
 *
 *   qbnc build sprinkler.qbn --inputs sky,sprinkler --outputs rain -o lawn
 *   cc -I. ahead_of_time.c lawn.o -lm
 */
#include <stdio.h>

#include "lawn.h"

int main(void) {
  const int32_t inputs[2][LAWN_INPUTS] = {{LAWN_SKY_SUNNY, -1}, {LAWN_SKY_CLOUDY, -1}};
  double outputs[2][LAWN_OUTPUTS];
  const int status = lawn_marginals(inputs[0], 2, outputs[0]);
  for (int row = 0; row < 2 && status == LAWN_OK; ++row)
    printf("%s %.6f\n", lawn_input_names()[LAWN_INPUT_SKY][1 + row], outputs[row][LAWN_OUTPUT_RAIN_TRUE]);
  return status;
}
