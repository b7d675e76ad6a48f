/* A first stack, newlib's start-up code, and SysTick's handler if the program has one. It is C and C++. */
#ifdef __cplusplus
extern "C" {
#endif
void _start(void);
void SysTick_Handler(void) __attribute__((weak));
__attribute__((section(".vectors"))) void (*vectors[16])(void) = {
    (void (*)(void))0x20008000, _start, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, SysTick_Handler};
#ifdef __cplusplus
}
#endif
