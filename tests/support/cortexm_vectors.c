/* A first stack, newlib's start-up code, and the handlers that the program has. It is C and C++. */
#ifdef __cplusplus
extern "C" {
#endif
void _start(void);
void SysTick_Handler(void) __attribute__((weak));
void Timer0_Handler(void) __attribute__((weak));
__attribute__((section(".vectors"))) void (*vectors[25])(void) = {
    (void (*)(void))0x20008000, _start, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, SysTick_Handler,
    0, 0, 0, 0, 0, 0, 0, 0, Timer0_Handler};
#ifdef __cplusplus
}
#endif
