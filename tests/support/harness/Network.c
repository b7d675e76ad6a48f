#include "program.h"

void InitNetwork(uint32_t core, uint32_t cores) {}
void RunNetwork(uint32_t core, uint32_t cores) { entry(); }
