# Takes a folder, a tree and a path prefix for each repository, and prints one patch from those trees to the files.
status=0
while [ $# -ge 3 ]; do
    (
        stage "$1" && quiet_git diff-index --cached --patch --binary --ignore-submodules \
            --src-prefix="a/$3" --dst-prefix="b/$3" "$2" --
    ) || status=1
    shift 3
done
rm -rf "$scratch"
exit $status
