"""A build goes on from its last finished step, whatever is killed."""

from contextlib import suppress

from guest import sh
from ramet import RametError
from stack import wait_until

DOCKERFILE = """\
FROM ramet:base
RUN echo first step | tee -a steps
RUN echo second step >>steps; echo waiting; until test -e go; do sleep 0.2; done
"""


def test_a_build_outlives_api_hostd_temporal_and_its_vm(client, stack, tmp_path):
    (tmp_path / "Dockerfile").write_text(DOCKERFILE)
    build = client.start_template_build("sturdy", context=tmp_path)
    log, seen = build.logs(), []

    def waiting_sandbox():
        while seen[-1:] != ["waiting\n"]:
            seen.append(next(log))
        seen.append("")
        [sandbox] = client.list({"ramet.build": build.build_id})
        return sandbox

    waiting_sandbox()
    stack.wait_for_restart("api", stack.kill("api"))
    waiting_sandbox().destroy()
    waiting_sandbox()
    for service in ("hostd", "temporal"):
        stack.wait_for_restart(service, stack.kill(service))

    def has_ended():
        # A slow restart of hostd costs the build this sandbox too.
        with suppress(RametError):
            for sandbox in client.list({"ramet.build": build.build_id}):
                sandbox.exec("grep -q second steps && touch go")
        return build.info().state != "running"

    wait_until(has_ended, "the build's end")
    build.result()
    assert [*seen, *log].count("first step\n") == 1
    assert sh(client.sandbox("sturdy"), "cat steps") == "first step\nsecond step"
