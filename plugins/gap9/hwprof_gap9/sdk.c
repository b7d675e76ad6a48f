HWPROF_INLINE void hwprof_gap9_transfer(uint32_t to, uint32_t from, uint32_t bytes) {
  pi_cl_dma_cmd_t command;
  pi_cl_dma_cmd(to, from, bytes, PI_CL_DMA_DIR_LOC2EXT, &command);
  pi_cl_dma_cmd_wait(&command);
}
