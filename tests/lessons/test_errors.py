import pytest

from onward.lessons.errors import errors_in, may_hold_error


@pytest.mark.parametrize(
    "output",
    [
        "Exit code 1",
        'error: script "test" exited with code 1',
        "make: *** [Makefile:12: test] Error 2",
        "make[1]: *** [test] Error 1\nmake: Target 'all' not remade because of errors.",
        "=== 1 failed, 12 passed in 0.31s ===",
        "1 test failed",
        "AssertionError",
        "E       assert False",
        "AssertionError: expected 3 to equal 4",
        "Traceback (most recent call last):",
        "npm ERR! code ELIFECYCLE\nnpm ERR! errno 1\nnpm ERR! Test failed.  See above.",
        "npm ERR! Failed at the shop@1.0.0 test script.",
        "npm ERR! This is probably not a problem with npm. There is likely more output.",
        " ELIFECYCLE  Command failed with exit code 1.",
        "Error: Process completed with exit code 1.",
        "error: could not compile `shop` (lib) due to 2 previous errors",
        "error: test failed, to rerun pass `--lib`",
        "FAIL\tshop/cart [build failed]\nexit status 1",
        "[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 0\n[INFO] BUILD FAILURE",
        "[ERROR] There are test failures.\n[ERROR] Please refer to /a/target for the results.",
        "[ERROR] COMPILATION ERROR :\n[ERROR] -> [Help 1]",
        "FAILURE: Build failed with an exception.\nExecution failed for task ':app:test'.",
        "collect2: error: ld returned 1 exit status",
        "rake aborted!\n3 examples, 1 failure",
        "An error occurred while loading ./spec/cart_spec.rb.\nFailure/Error: require 'x'",
        "!!!!!!! Interrupted: 1 error during collection !!!!!!!",
        "ERROR tests/test_cart.py",
        "ERROR: InvocationError for command /a/bin/pytest (exited with code 1)",
        "  ● Test suite failed to run",
        "error: Something went wrong",
        "  12 │ throw new Error('cannot find the cart')",
    ],
)
def test_what_is_said_of_any_failure_is_no_error(output):
    assert errors_in(output) == []


def test_ordinary_output_is_passed_over_at_a_glance():
    assert not may_hold_error("On branch main\nnothing to commit\n12 passed in 0.3s")
    assert may_hold_error("\x1b[31mzsh: command not found: go\x1b[0m")


@pytest.mark.parametrize("piece", ["a", "a/", "a.", "'", " ", "1", "error: ", "E  x\n", "_", "a-"])
def test_a_huge_output_is_read(piece):
    output = f"error: {piece * 100_000}\nModuleNotFoundError: No module named 'yaml'"
    assert errors_in(output)[0].shape == "missing module yaml"
