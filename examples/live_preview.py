"""Watch a site in a browser while it is edited, and compare it with a fork's version.

Run it with `python examples/live_preview.py` once Ramet is up.
"""

from contextlib import suppress

from ramet import Ramet, Sandbox

PORT = 8000


def edit(sandbox: Sandbox, heading: str) -> None:
    sandbox.write_file("site/index.html", f"<h1>{heading}</h1>")


def show(**urls: str) -> None:
    for name, url in urls.items():
        print(f"  {name}: {url}")
    with suppress(EOFError):
        input("Have a look, then press Enter.\n")


with Ramet() as client, client.sandbox("python") as sandbox:
    edit(sandbox, "First draft")
    server = sandbox.spawn(f"python -um http.server -b 127.0.0.1 -d site {PORT}")
    next(server.output())
    # The URL carries its own credential. Anyone who has it can look, until `unexpose`.
    url = sandbox.expose(PORT).url
    print("The site is up")
    show(original=url)

    with sandbox.fork() as fork:
        edit(sandbox, "Second draft")
        edit(fork, "Another idea")
        print("It has been edited, and a fork's copy of the server has another version")
        show(original=url, fork=fork.expose(PORT).url)
