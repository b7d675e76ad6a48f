#include <stdint.h>
#ifndef DEEPLOY_SNITCH_PLATFORM
#include <stdio.h>
#endif

void InitNetwork(uint32_t core, uint32_t cores);
void RunNetwork(uint32_t core, uint32_t cores);

static const uint32_t DeeployNetwork_num_inputs = 0, DeeployNetwork_num_outputs = 0;
static void *DeeployNetwork_inputs[1], *DeeployNetwork_outputs[1];
static uint32_t DeeployNetwork_inputs_bytes[1], DeeployNetwork_outputs_bytes[1];
