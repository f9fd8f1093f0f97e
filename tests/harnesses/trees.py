from textwrap import dedent

# The sizes of the base template that is built anyway. Each other size would boot one more.
SIZES = {"memory_mib": 512, "disk_mib": 4096}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text).lstrip("\n"))
    return folder
