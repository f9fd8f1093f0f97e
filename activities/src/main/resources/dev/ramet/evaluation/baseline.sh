# For each repository at or directly below the workspace, prints three fields that each end in NUL: its folder, the
# tree of its files as they are now, and "committed" if that is HEAD's tree or else "scratch".
command -v git >/dev/null || exit 0
for folder in . * .[!.]* ..?*; do
    [ -e "./$folder/.git" ] && [ ! -L "./$folder" ] || continue
    (
        stage "$folder" && tree=$(quiet_git write-tree) || exit
        place=scratch
        [ "$tree" != "$(quiet_git rev-parse --quiet --verify 'HEAD^{tree}')" ] || place=committed
        printf '%s\0' "$folder" "$tree" "$place"
    )
done
exit 0
