#define OUTPUTTYPE int
#define ISOUTPUTFLOAT 0
void *testOutputVector[1];
typedef float float32_t;
