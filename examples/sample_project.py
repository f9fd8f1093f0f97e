"""What the examples work on: a git repository whose `median` has a bug, and four tries at a fix."""

from ramet import Sandbox

STATS = """\
def median(values):
    ordered = sorted(values)
    middle = len(ordered) // 2
    return ordered[middle]
"""

TESTS = """\
from stats import median

def test_odd_length():
    assert median([9, 1, 4]) == 4

def test_even_length():
    assert median([4, 1, 3, 2]) == 2.5
"""

PATCHES = {
    "lower-middle": """\
--- a/stats.py
+++ b/stats.py
@@ -3,2 +3,2 @@
     middle = len(ordered) // 2
-    return ordered[middle]
+    return ordered[middle - 1]
""",
    "mean-if-even": """\
--- a/stats.py
+++ b/stats.py
@@ -3,2 +3,4 @@
     middle = len(ordered) // 2
+    if len(ordered) % 2 == 0:
+        return (ordered[middle - 1] + ordered[middle]) / 2
     return ordered[middle]
""",
    "mean-always": """\
--- a/stats.py
+++ b/stats.py
@@ -3,2 +3,2 @@
     middle = len(ordered) // 2
-    return ordered[middle]
+    return (ordered[middle - 1] + ordered[middle]) / 2
""",
    "from-both-ends": """\
--- a/stats.py
+++ b/stats.py
@@ -3,2 +3,2 @@
     middle = len(ordered) // 2
-    return ordered[middle]
+    return (ordered[middle] + ordered[-middle - 1]) / 2
""",
}


def add_repository(sandbox: Sandbox) -> None:
    sandbox.write_file("app/stats.py", STATS)
    sandbox.write_file("app/test_stats.py", TESTS)
    sandbox.write_file("app/.gitignore", "__pycache__/\n")
    sandbox.exec("git init -q && git add . && git commit -qm 'Add median'", cwd="app", check=True)
