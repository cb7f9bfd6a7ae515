# Runs after the user's own startup files, in bash, zsh and sh. Each agent becomes a function, which no later change
# of PATH can hide and no other program inherits.
case $PATH in "$__seatmux/bin:"*) ;; *) PATH=$__seatmux/bin:$PATH ;; esac
case ${TMUX-} in "$SEATMUX_SOCKET",*) PATH=$__seatmux/tmux:$PATH ;; esac

for __seatmux_name in "$__seatmux"/shell/shims/*; do
    __seatmux_name=${__seatmux_name##*/}
    __seatmux_run='"$__seatmux/shell/shims/"'$__seatmux_name
    __seatmux_alias=
    # An alias would be expanded in the definitions below.
    if alias "$__seatmux_name" >/dev/null 2>&1; then
        __seatmux_alias=$(alias "$__seatmux_name")
        unalias "$__seatmux_name"
    fi
    # The user's own function goes on working, and finds the shim when it runs the agent.
    if typeset -f "$__seatmux_name" >/dev/null 2>&1; then
        eval "__seatmux_own_$(typeset -f "$__seatmux_name")"
        __seatmux_run='PATH="$__seatmux/shell/shims:$PATH" __seatmux_own_'$__seatmux_name
    fi
    eval "$__seatmux_name() { $__seatmux_run \"\$@\"; }"
    if [ -n "$__seatmux_alias" ]; then eval "alias ${__seatmux_alias#alias }"; fi
done
unset __seatmux_name __seatmux_run __seatmux_alias
