# What baseline.sh and diff.sh share. They start in the workspace, and their first argument is a scratch folder.
# Git gets an index and an object store of its own there, so the repository is only read.
# Every process is dear in an emulated guest, so these use the shell's built-ins where they can.
scratch=$1
shift
workspace=$PWD
unset CDPATH GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES

quiet_git() {
    git -c safe.directory='*' -c core.hooksPath=/dev/null -c core.fsmonitor=false -c core.splitIndex=false "$@"
}

# Enters the repository $1, and stages its whole work tree in the scratch index. Call it in a subshell.
stage() {
    cd "$workspace/$1" || return
    # Or git would take a broken repository for part of the one above it.
    export GIT_DIR="$PWD/.git"
    if [ -d .git ]; then
        index=$PWD/.git/index objects=$PWD/.git/objects
    elif [ -f .git ]; then
        index=$(quiet_git rev-parse --path-format=absolute --git-path index) || return
        objects=$(quiet_git rev-parse --path-format=absolute --git-path objects) || return
    else
        echo "$1 is no longer a git repository" >&2
        return 1
    fi
    [ -d "$scratch" ] || mkdir -p "$scratch" || return
    # The copy spares hashing unchanged files, and keeps those tracked that .gitignore would hide.
    if [ -f "$index" ]; then cp -p "$index" "$scratch/index"; else rm -f "$scratch/index"; fi || return
    export GIT_INDEX_FILE="$scratch/index" GIT_OBJECT_DIRECTORY="$scratch"
    # The quotes keep a colon in the path from reading as a separator.
    export GIT_ALTERNATE_OBJECT_DIRECTORIES="\"$objects\""
    # 1 means that it skipped something, such as a nested repository without a commit.
    quiet_git add --all --ignore-errors 2>/dev/null || [ $? = 1 ]
}
