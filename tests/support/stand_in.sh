# What the stand-in agents share. Each has it before its own text.
escape=$(printf '\033')
report() { printf '\033[?2004h\033]7501;state=%s\033\\' "$1"; }
# Runs `COMMAND MESSAGE [ARGUMENT]` for each paste.
each_message() {
    message=
    while IFS= read -r line; do
        message="$message$line"
        case $line in
            *"$escape[201~") "$1" "$(printf '%s' "$message" | sed "s/$escape\[20[01]~//g")" "$2"; message= ;;
            *) message="$message
" ;;
        esac
    done
}
mkdir -p "$HOME/messages"
stty -echo -icanon
