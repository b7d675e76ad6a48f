
/* One end of the calling core's stack, or 0. Only the public runtime's layout is known: one block, with a slot
 * for each worker and then the controller's. That runtime starts worker 0 one slot too low, outside the block,
 * so the slot is found from the stack pointer. */
HWPROF_INLINE uintptr_t hwprof_gap9_stack(uint32_t high) {
#ifdef __VEGA__
  const struct pi_cluster_task *task = __per_cluster_data[0]->task_first;
  uintptr_t block = (uintptr_t)task->stacks, size = task->slave_stack_size;
  uintptr_t offset = (uintptr_t)&task - block, workers = size * (uint32_t)__builtin_popcount(task->cluster_team_mask);
  if (offset < workers) return block + (offset / size + high) * size;
  if (offset - workers < task->stack_size) return block + workers + high * task->stack_size;
#endif
  (void)high;
  return 0;
}
