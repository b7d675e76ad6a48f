/* A stand-in for the part of aie-rt that the generated code uses. */
#include <stdint.h>

typedef uint32_t u32;
typedef uint64_t u64;
typedef enum { XAIE_OK, XAIE_ERR, XAIE_INVALID_ARGS } AieRC;
typedef struct { int unused; } XAie_DevInst;
typedef struct { int column, row; } XAie_LocType;

enum {
    XAIE_CORE_MOD,
    XAIE_EVENT_PC_0_CORE = 16,
    XAIE_EVENT_PC_1_CORE,
    XAIE_EVENT_PC_2_CORE,
    XAIE_EVENT_PC_3_CORE,
    XAIE_EVENT_PC_RANGE_0_1_CORE,
    XAIE_EVENT_PC_RANGE_2_3_CORE,
    XAIE_EVENT_MEMORY_STALL_CORE = 23,
    XAIE_EVENT_LOCK_STALL_CORE = 26,
    XAIE_EVENT_INSTR_VECTOR_CORE = 37
};

XAie_LocType XAie_TileLoc(int column, int row);
AieRC XAie_EventPCEnable(XAie_DevInst *, XAie_LocType, int event, int pc);
AieRC XAie_EventPCDisable(XAie_DevInst *, XAie_LocType, int event);
AieRC XAie_EventPCReset(XAie_DevInst *, XAie_LocType, int event);
AieRC XAie_PerfCounterReset(XAie_DevInst *, XAie_LocType, int module, int counter);
AieRC XAie_PerfCounterControlSet(XAie_DevInst *, XAie_LocType, int module, int counter, int start, int stop);
AieRC XAie_PerfCounterControlReset(XAie_DevInst *, XAie_LocType, int module, int counter);
AieRC XAie_PerfCounterGet(XAie_DevInst *, XAie_LocType, int module, int counter, u32 *value);
AieRC XAie_ReadTimer(XAie_DevInst *, XAie_LocType, int module, u64 *value);
