/* Runs the model that `hwprof instrument --generate` wrote, once, on inputs of zero. */
#include "model.h"

int main(void) {
  hwprof_model_run();
  return 0;
}
