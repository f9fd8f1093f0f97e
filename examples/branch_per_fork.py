"""Give each fork a git branch of its own, and merge the winner's back into the parent.

A bundle carries the winner's commits, so the sandboxes need no network and no shared remote.

Run it with `python examples/branch_per_fork.py` once Ramet is up.
"""

from ramet import Candidate, Ramet

SETUP = """
git init -q app && cd app
echo 'echo $(($1 - $2))' >add.sh
git add . && git commit -qm 'Add an adder'
"""
FIXES = {
    "multiply": "echo $(($1 * $2))",
    "use-expr": 'expr "$1" + "$2" | cat',
    "add": "echo $(($1 + $2))",
}
COMMIT = 'cd app && git switch -qc "$BRANCH" && git commit -qam "Fix the adder: $BRANCH"'

with Ramet() as client, client.sandbox() as parent:
    parent.exec(SETUP, check=True)
    candidates = [
        Candidate(name, {"app/add.sh": f"{fix}\n"}, {"BRANCH": name}, COMMIT)
        for name, fix in FIXES.items()
    ]
    result = client.best_of(
        parent,
        candidates,
        judge='test "$(sh app/add.sh 2 3)" = 5',
        score="wc -c <app/add.sh",
        strategy="lowest",
    ).result()
    for each in result.candidates:
        print(f"{each.name:10}{each.status}")
    if not (result.winner and result.winner.sandbox_id and result.snapshot_id):
        raise SystemExit("No branch passes.")

    branch, winner = result.winner.name, client.get(result.winner.sandbox_id)
    winner.exec(
        ["git", "bundle", "create", "/tmp/bundle", f"main..{branch}"], cwd="app", check=True
    )
    parent.write_file("/tmp/bundle", winner.read_file("/tmp/bundle"))
    winner.destroy()
    client.delete_snapshot(result.snapshot_id)

    parent.exec(
        ["git", "pull", "--no-ff", "--no-edit", "/tmp/bundle", branch], cwd="app", check=True
    )
    print(parent.exec("git log --graph --format=%s", cwd="app", check=True).stdout)
    print("40 + 2 =", parent.exec("sh app/add.sh 40 2", check=True).stdout, end="")
