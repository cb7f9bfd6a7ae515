#!/usr/bin/env bash
# Runs a command in a lane's checkout, which is the current folder: bubblewrap.sh [BWRAP OPTION]... -- COMMAND...
# Nothing is there that is not named below. Later mounts cover earlier ones.
set -eu
command -v bwrap >/dev/null || { echo "the sandbox needs bubblewrap, and bwrap is not on PATH" >&2; exit 127; }
mounts=()
readable() { for path; do mounts+=(--ro-bind-try "$path" "$path"); done; }
writable() { for path; do mounts+=(--bind-try "$path" "$path"); done; }
# It may be changed, and the change is lost.
copied() { if [[ -f $1 ]]; then exec {copy}<"$1"; mounts+=(--perms 0600 --file "$copy" "$1"); fi; }

# The system, and the programs on PATH.
readable /usr /etc /bin /sbin /lib /lib32 /lib64 /opt /nix /sys "$(realpath -m /etc/resolv.conf)"
mounts+=(--dev /dev --proc /proc --tmpfs /tmp --tmpfs "$HOME" --dir "${TMPDIR:-/tmp}")
IFS=: read -ra folders <<<"$PATH"
for folder in "${folders[@]}"; do
    [[ $folder == /* && $HOME/ != "${folder%/}"/* && $folder != /usr/* ]] || continue
    case $folder in
        */node_modules/.bin) readable "${folder%/.bin}" ;;
        */bin) readable "$folder" "${folder%/bin}/lib" ;;
        *) readable "$folder" ;;
    esac
done
readable ~/.gitconfig ~/.config/git/{config,ignore,attributes} ~/.rustup ~/.local/share/claude

# The checkout, and what a commit needs. Whatever tells git which programs to run is read-only.
writable "$PWD"
readable "$PWD/.git"
if [[ -f .git ]]; then
    own=$(git rev-parse --absolute-git-dir)
    common=$(git rev-parse --path-format=absolute --git-common-dir)
    mkdir -p "$common"/{,logs/}refs/heads/seatmux
    # `git gc` would remove the folder of branches if it were empty, and the mount with it.
    touch "$own/config.worktree" "$common/refs/heads/seatmux/.sandbox.lock"
    # git takes locks beside the repo's files, so those are links in a folder of its own.
    mounts+=(--ro-bind "$common" /run/git --tmpfs "$common")
    for entry in "$common"/*; do
        if [[ -d $entry ]]; then readable "$entry"
        elif [[ $entry != */packed-refs* ]]; then mounts+=(--symlink "/run/git/${entry##*/}" "$entry"); fi
    done
    # It follows five links to find where a lock belongs, and a rebase needs this one's lock.
    link=$common/packed-refs
    for _ in 1 2 3 4 5; do mounts+=(--symlink "$link-" "$link"); link+=-; done
    mounts+=(--symlink /run/git/packed-refs "$link")
    readable "${common%/.git}/.worktreeinclude"
    writable "$own" "$common"/{objects,lfs/objects,lfs/tmp,refs/heads/seatmux}
    readable "$own"/{commondir,gitdir,config.worktree} "$common"/objects/{info,pack}
    mounts+=(--tmpfs "$common/logs/refs/heads/seatmux")
fi

# A seat's way to seatmux.
if [[ ${SEATMUX_SOCKET-} ]]; then
    seatmux=$(command -v seatmux)
    mounts+=(--tmpfs "${seatmux%/*}")
    readable "$seatmux" "${SEATMUX_SOCKET%/*}" "$SEATMUX_SUPPORT"
    mkdir -p "$SEATMUX_SUPPORT/transcripts"
    writable "$SEATMUX_SUPPORT/transcripts"
fi

# Its agent's login and transcripts. Settings can name commands that would later run outside, so no change to them lasts.
case ${SEATMUX_AGENT-} in
    claude)
        folder=${CLAUDE_CONFIG_DIR:-~/.claude}
        transcripts=$folder/projects/${PWD//[^A-Za-z0-9]/-}
        mkdir -p "$transcripts"
        writable "$transcripts" "$folder/.credentials.json"
        readable "$folder"/{CLAUDE.md,agents,commands,plugins,skills}
        copied "$folder/settings.json"
        copied "${CLAUDE_CONFIG_DIR:-$HOME}/.claude.json"
        ;;
    codex)
        folder=${CODEX_HOME:-~/.codex}
        mkdir -p "$folder/sessions"
        writable "$folder"/{sessions,auth.json}
        readable "$folder"/{AGENTS.md,rules}
        copied "$folder/config.toml"
        ;;
esac

# Root without its powers could not start the agent's own sandbox within this one.
if ((EUID == 0)); then mounts+=(--uid 65534 --gid 65534); fi

# There is no key to sign with, and the packs are not the lane's to tidy.
export GIT_CONFIG_PARAMETERS="'commit.gpgsign=false' 'gc.auto=0' 'maintenance.auto=false'"
exec bwrap --unshare-all --share-net --cap-drop ALL "${mounts[@]}" --chdir "$PWD" "$@"
