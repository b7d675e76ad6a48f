/* Runs the model as often as its argument says, on the contents of inputs.bin, and writes outputs.bin.
 * The log goes to standard output, and a NUL for each finished inference to standard error. pace.txt gets
 * the time of a fixed loop after each inference. */
#include <stdio.h>
#include <stdlib.h>

#include "hwprof.h"
#include "model.h"

/* A small convolution, in the plain loops that the generator writes. */
enum { CHANNELS = 8, WIDTH = 64, TAPS = 3 };
float pace_in[CHANNELS][WIDTH + TAPS], pace_weights[CHANNELS][CHANNELS][TAPS], pace_out[CHANNELS][WIDTH];

static HWPROF_PROBE void convolve(void)
{
    int to, x, from, tap;
    for (to = 0; to < CHANNELS; to++)
        for (x = 0; x < WIDTH; x++) {
            float sum = 0;
            for (from = 0; from < CHANNELS; from++)
                for (tap = 0; tap < TAPS; tap++)
                    if (x + tap >= 1)
                        sum += pace_in[from][x + tap] * pace_weights[to][from][tap];
            pace_out[to][x] = sum;
        }
}

/* A shared machine's speed changes from one moment to the next. Return the nanoseconds for a thousand
 * convolutions, over about as long as the inference took. */
static unsigned long pace(uint64_t inference)
{
    const uint64_t start = hwprof_now(), length = inference < 20000000u ? inference : 20000000u;
    uint64_t rounds = 0, took;
    do {
        convolve();
        took = hwprof_now() - start;
    } while (++rounds < 8u || took < length);
    return (unsigned long)(took * 1000u / rounds);
}

static int fail(const char *file)
{
    perror(file);
    return EXIT_FAILURE;
}

int main(int count, char **arguments)
{
    long left = count == 2 ? atol(arguments[1]) : 1;
    int i;
    FILE *file = fopen("inputs.bin", "rb");
    if (!file)
        return fail("inputs.bin");
    for (i = 0; i < HWPROF_MODEL_INPUTS; i++) {
        hwprof_model_buffer input = hwprof_model_inputs[i];
        if (fread(input.data, 1, input.size_bytes, file) != input.size_bytes)
            return fail("inputs.bin");
    }
    fclose(file);

    file = fopen("pace.txt", "w");
    if (!file)
        return fail("pace.txt");
    while (left-- > 0) {
        const uint64_t start = hwprof_now();
        hwprof_model_run();
        fprintf(file, "%lu\n", pace(hwprof_now() - start));
        fputc('\0', stderr);
    }
    if (fclose(file))
        return fail("pace.txt");
    if (fflush(stdout) || ferror(stdout))
        return fail("the log");

    file = fopen("outputs.bin", "wb");
    if (!file)
        return fail("outputs.bin");
    for (i = 0; i < HWPROF_MODEL_OUTPUTS; i++) {
        hwprof_model_buffer output = hwprof_model_outputs[i];
        if (fwrite(output.data, 1, output.size_bytes, file) != output.size_bytes)
            return fail("outputs.bin");
    }
    return fclose(file) ? fail("outputs.bin") : EXIT_SUCCESS;
}
