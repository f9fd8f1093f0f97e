# For each repository at or directly below the workspace, prints three fields that each end in NUL: its folder, the
# tree of its files as they are now, and "committed" if that is HEAD's tree or else "scratch". The last two are empty
# if git could not read it.
for folder in . * .[!.]* ..?*; do
    [ -e "./$folder/.git" ] && [ ! -L "./$folder" ] || continue
    if ! command -v git >/dev/null; then
        echo "it is not on the PATH" >&2
        exit 127
    fi
    (
        stage "$folder" && tree=$(quiet_git write-tree) || exit
        place=scratch
        [ "$tree" != "$(quiet_git rev-parse --quiet --verify 'HEAD^{tree}')" ] || place=committed
        printf '%s\0' "$folder" "$tree" "$place"
    ) || printf '%s\0' "$folder" '' ''
done
exit 0
