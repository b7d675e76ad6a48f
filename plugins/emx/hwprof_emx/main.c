/* Runs the model as often as its argument says, on the contents of inputs.bin, and writes outputs.bin.
 * The log goes to standard output, and a NUL for each finished inference to standard error. */
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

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

    while (left-- > 0) {
        hwprof_model_run();
        fputc('\0', stderr);
    }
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
