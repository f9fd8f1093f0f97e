"""Be a model's code interpreter: run its cells, show what they make, and try a risky one in a fork.

These cells need only the `python` template. After a cell `%pip install pandas matplotlib`, data
frames and figures come back in the same way.

Run it with `python examples/code_interpreter.py` once Ramet is up.
"""

from ramet import Ramet, Sandbox

LOAD = """\
rain = {"March": 40, "April": 65, "May": 30}
print(len(rain), "months loaded")
sum(rain.values())
"""

REPORT = """\
from IPython.display import HTML, SVG
rows = "".join(f"<tr><td>{month}<td>{mm}" for month, mm in rain.items())
bars = "".join(f'<path d="M0 {9 * i}h{mm}v7H0"/>' for i, mm in enumerate(rain.values()))
display(HTML(f"<table>{rows}</table>"))
display(SVG(f'<svg xmlns="http://www.w3.org/2000/svg">{bars}</svg>'))
"""


def run(title: str, sandbox: Sandbox, code: str, timeout: float = 300) -> None:
    print(f"--- {title}", flush=True)
    result = sandbox.run_code(code, timeout=timeout)
    print(result.stdout + result.stderr, end="")
    for shown in result.results:
        for kind, content in shown.data.items():
            if kind != "text/plain" or len(shown.data) == 1:
                print(f"{kind}: {content}")
    if result.timed_out:
        print("Out of time.")
    elif result.error:
        print(result.error.traceback or result.error.value)


with Ramet() as client, client.sandbox("python") as notebook:
    run("A value", notebook, LOAD)
    run("A table and a chart", notebook, REPORT)
    run("A mistake", notebook, 'rain["June"]')
    run("An endless loop", notebook, "while True: pass", timeout=1)
    with notebook.fork() as fork:
        run("A fork", fork, 'del rain["April"]; sum(rain.values())')
    run("The original", notebook, "sum(rain.values())")
