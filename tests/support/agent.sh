# A stand-in agent that reports its status and obeys lines in its messages:
#   RUN: command      in any message
#   BUILD: command    in a builder's contract; FIX: command, on each later message
#   VERIFY: command   in a verifier's contract
# An advisor takes its BUILD and FIX lines from ~/auditor-SEAT, and a note from the engine needs no fix.
# `dialog [ACTION]` opens a permission dialog, which any line answers. Each message is added to ~/messages/SEAT.
dialog() {
    [ -z "$1" ] || echo "May I $1?"
    report blocked:kind=permission; read -r answer; echo "dialog answered: $answer"; report working
}
turn() {
    report working
    printf '%s\n' "$1" >> "$HOME/messages/$SEATMUX_SEAT"
    case $1 in *Note:*) set -- "$1" NOTE ;; esac
    eval "$(printf '%s\n' "$1" | sed -n 's/^RUN: //p'; printf '%s\n' "$contract" | sed -n "s/^$2: //p")"
    report done
}

report idle
contract=$1
case $contract in
    'You are an advisor'*) contract=$(cat "$HOME/auditor-$SEATMUX_SEAT"); turn "$1" BUILD ;;
    '') ;;
    'You are a verifier'*) turn "$contract" VERIFY ;;
    *) turn "$contract" BUILD ;;
esac
each_message turn FIX
