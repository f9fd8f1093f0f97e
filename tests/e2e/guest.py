"""Things to do inside a sandbox, with only the tools of the `base` template."""

from concurrent.futures import ThreadPoolExecutor

from stack import wait_until

MIB = 1024 * 1024

# Each size costs a template build, so the tests that need another than the default share this one.
LARGE = {"vcpus": 2, "memory_mib": 1024, "disk_mib": 8192}

# Afterwards, files are read from the virtual disk.
DROP_CACHES = "sync && echo 3 >/proc/sys/vm/drop_caches"

# Bash's `read -t` on a pipe that nobody writes is a sleep that starts no process, and starting
# processes is most of an emulated guest's work.
NAP = 'nap_pipe=$(mktemp -u); mkfifo "$nap_pipe"; nap() { read -rt "$1" <>"$nap_pipe" || :; }'

_COUNTER = f"""{NAP}
for ((count = 1; ; count++)); do echo "$$ $count" >>/dev/shm/counts; nap 0.1; done
"""


def sh(sandbox, command, **options):
    """The output of a command that must succeed, without the space around it."""
    return sandbox.exec(command, check=True, **options).stdout.strip()


def wait_for_file(sandbox, path):
    wait_until(lambda: sandbox.exec(["test", "-e", path]).exit_code == 0, f"{path} in {sandbox}")


def in_parallel(function, items):
    items = list(items)
    pool = ThreadPoolExecutor(len(items))
    try:
        return list(pool.map(function, items))
    finally:
        # Waiting for a hung call here would keep the test's timeout from ending it.
        pool.shutdown(wait=False)


def write_random(sandbox, path, mib):
    """Fills a file from the guest's generator, and returns its digest."""
    sh(sandbox, f"dd if=/dev/urandom of={path} bs=1M count={mib} iflag=fullblock status=none")
    return digest(sandbox, path)


def digest(sandbox, path):
    return sh(sandbox, ["md5sum", path]).split()[0]


def start_counter(sandbox):
    """Leaves a process that counts, on a timer, in a variable. It logs its pid and each count."""
    sandbox.write_file("counter.sh", _COUNTER)
    sh(sandbox, "bash counter.sh >/dev/null 2>&1 &")
    wait_for_file(sandbox, "/dev/shm/counts")


def assert_counting(sandbox):
    """The first process is still the one that counts, and has not lost or repeated a number."""

    def log():
        return sandbox.read_file("/dev/shm/counts").decode().splitlines()

    seen = len(log())
    wait_until(lambda: len(log()) >= seen + 3, f"the counter in {sandbox} to go on")
    lines = log()
    pid = lines[0].split()[0]
    assert lines == [f"{pid} {count}" for count in range(1, len(lines) + 1)]
