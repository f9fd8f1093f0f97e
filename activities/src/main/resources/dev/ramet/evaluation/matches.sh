# Prints the files that the arguments name, each ending in NUL. An argument is a file, a folder or a glob.
IFS=
list() {
    case $1 in /*) path=$1 ;; *) path=./$1 ;; esac
    if [ -f "$path" ]; then
        printf '%s\0' "$path"
    elif [ -d "$path" ]; then
        find -H "$path" -type f -print0
    fi
}
for pattern; do
    if [ -e "$pattern" ]; then
        list "$pattern"
    else
        for match in $pattern; do list "$match"; done
    fi
done
exit 0
