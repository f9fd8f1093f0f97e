import pytest

from e2b import NotFoundException, SandboxException, TimeoutException


def test_state_results_and_errors(sandbox):
    first = sandbox.run_code(
        "import os, sys; x = 20; print(os.getcwd()); print('é', file=sys.stderr)"
    )
    assert ("".join(first.logs.stdout), "".join(first.logs.stderr)) == ("/home/user\n", "é\n")
    shown = sandbox.run_code("from IPython.display import HTML; display(HTML('<b>')); x + 22")
    assert (shown.text, shown.results[0].html) == ("42", "<b>")
    assert shown.execution_count == first.execution_count + 1
    error = sandbox.run_code("1 / 0").error
    assert (error.name, error.value) == ("ZeroDivisionError", "division by zero")
    assert "1 / 0" in error.traceback
    read = "os.environ['GREETING'], os.environ.get('ONCE')"
    assert sandbox.run_code(read, envs={"ONCE": "1"}).text == "('hello', '1')"
    assert sandbox.run_code(read).text == "('hello', None)"


def test_output_comes_while_the_code_runs(sandbox):
    code = "import os, time; print(1)\nwhile not os.path.exists('go'): time.sleep(0.2)\n2"
    run = sandbox.run_code(code, on_stdout=lambda _: sandbox.files.write("go", ""))
    assert run.text == "2"


def test_a_timeout_interrupts_the_code_and_keeps_the_variables(sandbox):
    sandbox.run_code("kept = 7")
    with pytest.raises(TimeoutException):
        sandbox.run_code("import time; time.sleep(100)", timeout=2)
    assert sandbox.run_code("kept", timeout=60).text == "7"


def test_a_fork_has_the_variables(sandbox):
    sandbox.run_code("inherited = [1]")
    with sandbox.fork()[0] as child:
        assert child.run_code("inherited.append(2); inherited").text == "[1, 2]"
        assert child.run_code("import os; os._exit(3)").error.name == "KernelDied"
    assert sandbox.run_code("inherited").text == "[1]"


def test_contexts(sandbox):
    context = sandbox.create_code_context(cwd="/tmp")
    assert [each.id for each in sandbox.list_code_contexts()] == ["default", context.id]
    sandbox.run_code("apart = 1")
    code = "import os; os.getcwd(), 'apart' in dir()"
    assert sandbox.run_code(code, context=context).text == "('/tmp', False)"
    sandbox.remove_code_context(context)
    with pytest.raises(NotFoundException):
        sandbox.run_code("1", context=context)
    with pytest.raises(SandboxException, match="only Python"):
        sandbox.run_code("1", language="r")
    with pytest.raises(SandboxException, match="is no folder"):
        sandbox.create_code_context(cwd="/missing")
