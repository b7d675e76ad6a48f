
extern pos_cluster_t pos_cluster[];

/* One end of the calling core's stack, or 0. A task's stacks are one block, with the master's first
 * (pulp-sdk: drivers/cluster/pe-eu-v3.S). The task sent last is the one that runs, unless one is waiting. */
HWPROF_INLINE uintptr_t hwprof_pulp_stack(int high) {
  const struct pi_cluster_task *task;
  uint32_t core = hwprof_pulp_hart(), end;
  HWPROF_FENCE();
  task = pos_cluster[0].last_call_fc;
  HWPROF_FENCE();
  if (!task || !task->stacks || pos_cluster_pool.first_call_fc_for_cl) return 0;
  end = task->stack_size + core * task->slave_stack_size;
  return (uintptr_t)task->stacks + (high ? end : core ? end - task->slave_stack_size : 0u);
}
