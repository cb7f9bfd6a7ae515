# Runs every test against every rule.
for rule in lib/*.sh; do [ -e "$rule" ] && . "./$rule"; done
expect() {
    wanted=$1; shift; got=$("$@")
    [ "$got" = "$wanted" ] || { echo "FAIL $*: got $got, wanted $wanted"; exit 1; }
    echo "ok   $* = $got"
}
[ $# -eq 0 ] || { expect "$@"; exit; }
for test in tests/*.sh; do [ ! -e "$test" ] || . "./$test"; done
