/* The vector table: a first stack, then newlib's start-up code. */
extern void _start(void);
__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    (void (*)(void))0x20008000, _start};
