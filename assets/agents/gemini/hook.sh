# Does nothing outside a seat of seatmux, nor in a Gemini that Gemini runs as a command.
if [ -z "$SEATMUX_GEMINI_HOOK" ] || [ -n "$GEMINI_CLI" ]; then exec cat >/dev/null; fi
eval "$SEATMUX_GEMINI_HOOK"
if [ "$1" = BeforeAgent ]; then printf '%s' "$SEATMUX_GEMINI_ROLE"; fi
