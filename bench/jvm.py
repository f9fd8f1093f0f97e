"""Runs the classes of bench/micro, with the options that hostd's JVM has."""

import os
from pathlib import Path

_JAR = Path(__file__).parent / "micro" / "target" / "benchmarks.jar"
_OPTIONS = ("--enable-native-access=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow")


def java_command(
    main_class: str, *arguments: str | Path, with_api: bool = False
) -> list[str | Path]:
    """`with_api` adds api's libraries, from the distribution."""
    api = Path(os.environ["RAMET_SERVER"]).parents[1] / "lib" / "api" / "*"
    java = Path(os.environ["JAVA_HOME"]) / "bin" / "java"
    return [java, *_OPTIONS, "-cp", f"{_JAR}:{api}" if with_api else _JAR, main_class, *arguments]
