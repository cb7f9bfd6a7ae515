# Runs after the user's own config. Each agent becomes a function, which no later change of PATH can hide.
set -g __seatmux $SEATMUX_STARTUP
set -e SEATMUX_STARTUP
test "$PATH[1]" = $__seatmux/bin; or set -gx PATH $__seatmux/bin $PATH
string match -q -- "$SEATMUX_SOCKET,*" "$TMUX"; and set -gx PATH $__seatmux/tmux $PATH

for shim in $__seatmux/shell/shims/*
    set -l name (string replace -r '.*/' '' $shim)
    set -l run $shim
    # The user's own function or alias goes on working, and finds the shim when it runs the agent.
    if functions -q $name
        set run __seatmux_own_$name
        functions --copy $name $run
    end
    function $name --inherit-variable run
        set -lx PATH $__seatmux/shell/shims $PATH
        $run $argv
    end
end
set -e shim
