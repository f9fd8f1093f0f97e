"""Runs the classes of bench/micro, with the options that hostd's JVM has."""

import os
from pathlib import Path

_JAR = Path(__file__).parent / "micro" / "target" / "benchmarks.jar"
_OPTIONS = ("--enable-native-access=ALL-UNNAMED", "--sun-misc-unsafe-memory-access=allow")


def java_command(main_class: str, *arguments: str | Path) -> list[str | Path]:
    java = Path(os.environ["JAVA_HOME"]) / "bin" / "java"
    return [java, *_OPTIONS, "-cp", _JAR, main_class, *arguments]
