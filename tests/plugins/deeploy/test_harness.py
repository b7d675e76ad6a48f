import pytest

from hwprof import HarnessResult, Log, harness_results
from hwprof_deeploy.harness import harness_losses

RUNTIME, ERRORS, OTHER = "Runtime: 500 cycles\n", "Errors: 2 out of 10 \n", "Runtime: 700 cycles\n"
RESULT = HarnessResult(500, 2, 10)


@pytest.mark.parametrize(
    ("text", "results"),
    [
        (RUNTIME + ERRORS + RUNTIME, [RESULT]),
        ((RUNTIME + ERRORS) * 2, [RESULT] * 2),
        ((RUNTIME + ERRORS + RUNTIME) * 2, [RESULT] * 2),
        (ERRORS + RUNTIME * 2 + ERRORS + OTHER * 2, [RESULT, HarnessResult(700, 2, 10)]),
        (RUNTIME + OTHER, [HarnessResult(500), HarnessResult(700)]),
        (RUNTIME + "Errors: 2 out of 1", [HarnessResult(500, 2)]),
        ("RunNetwork(  1,  16) Runtime: 123456 cycles, 100000 instr\n", []),
    ],
)
def test_results(text, results):
    assert harness_results(Log(text)) == results


@pytest.mark.parametrize(
    "line",
    [
        "Runtime: 5\ufffd0 cycles\n",
        "Runtime: \ufffd00 cycles\n",
        "Runtime: 50\ufffd cycles\n",
        "Runtime: 500\ufffdcycles\n",
        "Runtime: 50",
        "Errors: \ufffd out of 10 \n",
        "Errors: 1",
    ],
)
def test_a_garbled_number_is_a_loss(line):
    log = Log("Output:\n" + line, "run.log")
    (note,) = harness_losses(log)
    assert (harness_results(log), note.level) == ([], "loss")
    assert note.text.startswith("run.log:2: the `")


def test_other_text_is_no_loss():
    quoted = 'printf("Runtime: %u cycles"); printf("Errors: %u out of %u");\n'
    assert harness_losses(Log(f"{quoted}Runtime: 12 ms\nErrors: none\n{RUNTIME}{ERRORS}")) == []
