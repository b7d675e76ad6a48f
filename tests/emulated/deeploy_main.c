/* Runs the `adds` model and checks its outputs, as Deeploy's harness would. */
#include "Network.h"

int main(void) {
  uint32_t errors = 0, runtime;
  InitNetwork();
  for (int input = 0; input < 3; input++)
    for (int i = 0; i < 1024; i++) ((int8_t *)DeeployNetwork_inputs[input])[i] = (int8_t)(i % 40 * (input + 1));
  TIMER_LOW_CONFIG = 1;
  RunNetwork();
  runtime = TIMER_LOW;
  for (int i = 0; i < 1024; i++) errors += ((int32_t *)DeeployNetwork_outputs[0])[i] != i % 40 * 6;
  printf("Runtime: %u cycles\nErrors: %u out of 1024\n", runtime, errors);
  return 0;
}
