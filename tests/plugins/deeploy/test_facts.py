import pytest

from hwprof_deeploy.facts import kernel_name


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("// Conv (Name: a, Op: Conv);\nconv(in, (int8_t*) out, MIN(a, b));", "conv"),
        ("BEGIN_SINGLE_CORE\n gemm(a, b);\nEND_SINGLE_CORE", "gemm"),
        ("for (int i = 0; i < n; i++) matmul(a + i, b);", "matmul"),
        ("if (pi_core_id() == 0) { memset(a, 0, 4); memcpy(a, b, 4); memcpy(c, d, 4); }", "memset + memcpy"),
        (
            "int id = pi_core_id(); int stop = (uint32_t) MIN(a, b); y[0] = powf(x, 2); barrier();",
            "inline Add",
        ),
        (
            '#pragma unroll(2, 3)\n/* old(a, b); */ printf("%d", x); for (i = 0, j = 0; i < 2; i++, j++);',
            "inline Add",
        ),
    ],
)
def test_kernel_name(code, name):
    assert kernel_name(code, "Add") == name
