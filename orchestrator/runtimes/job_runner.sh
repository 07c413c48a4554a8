#!/usr/bin/env bash
# Runs jobs for the host inside a container, and ends them all when the host goes away, however it goes.
# It is bash because the official server images promise nothing else.
#
# The host writes "start NAME" or "stop NAME" to the pipe `requests`; NAME.sh is the job, and the pipe
# NAME.log takes its output. "reap NAME" starts it under reaper.py, which finds children that leave its group.
# The pipe `events` answers "runner ready", "NAME STATUS" when a job exits, and "NAME stopped".
container=$(dirname "$0")
export PYTHONPATH="$container/code${PYTHONPATH:+:$PYTHONPATH}" PYTHONUNBUFFERED=1

# Opened both ways first, so that a host that is already gone reads as the end of the requests.
exec 5<>"$container/requests" 3<"$container/requests" 5>&- 4<>"$container/events"
set -m # a process group per job: CARLA's launcher forwards no signals
declare -A groups signals

# The dead do not count: in a container with no init process, nobody ever collects them.
has_life() {
    local file stat fields
    kill -0 -- "-$1" || return 1
    for file in /proc/[0-9]*/stat; do
        read -r stat <"$file" || continue
        fields=(${stat##*) }) # state, parent, group, ... and as the 18th, the number of threads
        [[ ${fields[2]} == "$1" && (${fields[0]} != Z || ${fields[17]} != 1) ]] && return 0
    done
    return 1
}

stop() {
    local group=${groups[$1]} deadline=$((SECONDS + 10))
    unset "groups[$1]"
    # Ports and GPU memory are free only once the last of them is gone.
    while kill "-${signals[$1]}" -- "-$group" && has_life "$group" && ((SECONDS < deadline)); do
        sleep 0.01
    done
    kill -KILL -- "-$group"
    wait "$group"
} 2>/dev/null

stop_all() {
    trap '' TERM
    for name in "${!groups[@]}"; do stop "$name"; done
}
trap stop_all EXIT

echo "runner ready" >&4
while read -r verb name <&3; do
    if [[ $verb != stop ]]; then
        program=(bash) signals[$name]=KILL
        [[ $verb == reap ]] && program=("${BOX_PYTHON:-python3}" -IS "$container/reaper.py") signals[$name]=TERM
        {
            # The log is open for reading too: if the host dies, a `print` must not raise in the agent.
            "${program[@]}" "$container/$name.sh" </dev/null 1<>"$container/$name.log" 2>&1 4>&-
            echo "$name $?" >&4
        } 3<&- 2>/dev/null &
        groups[$name]=$!
    else
        stop "$name"
        echo "$name stopped" >&4
    fi
done
stop_all # not left to the trap, which a SIGTERM could cut short before it has begun
