# A stand-in with Claude Code's hooks and transcript. It obeys each `RUN: command` line of a message, and replies
# with what those print. `spend ID MODEL INPUT OUTPUT [TIME]` records a request. Messages are added to ~/messages/SEAT.
transcript=$HOME/$SEATMUX_SEAT_ID.jsonl
quoted() { printf '%s\n' "$1" | sed 's/[\\"]/\\&/g' | awk '{ printf "%s%s", (NR > 1 ? "\\n" : ""), $0 }'; }
hook() {
    printf '{"hook_event_name":"%s","session_id":"c%s","transcript_path":"%s","%s":"%s"}' \
        "$1" "$SEATMUX_SEAT_ID" "$transcript" "$2" "$(quoted "$3")" | seatmux hook metered
}
say() { printf '{"message":{"role":"%s","content":"%s"}}\n' "$1" "$(quoted "$2")" >> "$transcript"; }
spend() {
    printf '{%s"message":{"id":"%s","model":"%s","usage":{"input_tokens":%s,"output_tokens":%s}}}\n' \
        "${5:+\"timestamp\":\"$5\",}" "$1" "$2" "$3" "$4" >> "$transcript"
}
turn() {
    report working
    hook UserPromptSubmit prompt "$1"
    printf '%s\n' "$1" >> "$HOME/messages/$SEATMUX_SEAT"
    say user "$(printf '%s\n' "$1" | sed 's/^RUN: /ran: /')"
    reply=$(eval "$(printf '%s\n' "$1" | sed -n 's/^RUN: //p; s/^The question of .*: /echo my advice on /p')" 2>&1)
    say assistant "$reply"
    hook Stop last_assistant_message "$reply"
    report done
}

printf '%s\n' "$@" > "$HOME/$SEATMUX_SEAT.arguments"
report idle
while [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done
[ $# -gt 1 ] && turn "$2"
each_message turn
