#!/usr/bin/env bash
# Times each command on an input and on one ten times as large, and prints one Markdown table.
# It needs GNU time and ffmpeg.
#
#   bench/commands.sh [DOPPEL [PATTERN]]    PATTERN picks the rows to run
set -euo pipefail

doppel=$(realpath "${1:-bin/doppel}") pattern=${2:-}
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT

# row LABEL SIZE ARGUMENT... runs doppel with @ in the arguments standing for SIZE, and then for ten times SIZE.
# A SIZE of "small, large" names the two outright.
row() {
	local label=$1 size=$2 n sizes cells=
	shift 2
	[[ $size == *,* ]] && sizes=${size/,/} || sizes="$size ${size}0"
	[[ $label =~ $pattern || $1 == simulate ]] || return 0
	for n in $sizes; do
		# A brief training may be judged a failure, which takes no less time.
		command time -qf '%U %S %M' -o usage "$doppel" "${@//@/$n}" >log 2>&1 ||
			grep -q 'no better than the mean' log || { tail -n 1 log >&2; exit 1; }
		cells+=$(awk '{printf " %.2f s, %.0f MB |", $1 + $2, $3 / 1024}' usage)
	done
	echo "| $label | $size |$cells"
}

brief=(--set train.effort=0.02 -o model.doppel)
one=(--set runs.count=1)
awk 'BEGIN {print "torque1"; while (i++ < 200000) print sin(i / 20) / 10}' >drive.csv
echo '| command | n | at n | at 10 n |'
echo '|---|--:|--:|--:|'
row '`simulate` n rows' 20000 simulate driven-pendulum "${one[@]}" --set runs.frames=@ -o rows@
row '`simulate` n runs of 100 rows' 200 simulate driven-pendulum --set runs.count=@ -o runs@
row '`simulate` a field of n columns' 50 simulate burgers --set runs.count=20 --set runs.frames=20 --set system.points=@ -o field@
row '`simulate` n frames' 100 simulate double-pendulum "${one[@]}" --set runs.frames=@ -o frames@
row '`simulate` n clips of 60 frames' 4 simulate double-pendulum --set runs.count=@ -o clips@
row '`train` on n rows' 20000 train rows@ --inputs torque1 "${brief[@]}"
row '`train` on n files' 200 train runs@ --inputs torque1 "${brief[@]}"
row '`train` on n columns' 50 train field@ "${brief[@]}"
row '`train` on n frames' 100 train frames@/0000 "${brief[@]}"
row '`eval` on n rows' 20000 eval driven-pendulum rows@
row '`eval -o` on n rows' 20000 eval driven-pendulum rows@ -o figures
row '`eval` on n files' 200 eval driven-pendulum runs@
row '`eval` on n clips' 4 eval double-pendulum clips@
row '`eval -o` on n frames' 100 eval double-pendulum frames@/0000 -o figures
row '`predict` from n rows' 20000 predict driven-pendulum rows@/0000.csv --steps 10 --drive runs200/0000.csv -o out.csv
row '`predict` n rows' 20000 predict driven-pendulum runs200/0000.csv --steps @ --drive drive.csv -o out.csv
row '`predict --band` n rows' 20000 predict driven-pendulum runs200/0000.csv --steps @ --drive drive.csv --band 0.9 -o out.csv
row '`predict --at` n times' 20000 predict driven-pendulum rows@/0000.csv --to 1 --at rows@/0000.csv --drive rows@/0000.csv -o out.csv
row '`predict` n frames to MP4' 100 predict double-pendulum clips4/0000 --steps @ -o out.mp4
row '`predict` n frames to GIF' 100 predict double-pendulum clips4/0000 --steps @ -o out.gif
row '`track` n frames' 100 track double-pendulum frames@/0000 -o out.csv
row '`encode` n rows' 20000 encode driven-pendulum rows@/0000.csv -o states@.csv
row '`decode` n rows' 20000 decode driven-pendulum states@.csv -o out.csv
row '`encode` n frames' 100 encode double-pendulum frames@/0000 -o codes@.csv
row '`decode` n frames to PNG' 100 decode double-pendulum codes@.csv -o decoded@
row '`view -o` n seconds to GIF' 1 view double-pendulum --seconds @ -o out.gif
row '`view -o` n seconds of a table to MP4' 1 view driven-pendulum --seconds @ -o out.mp4
models='driven-pendulum, plume'
row '`info`' "$models" info @
row '`explain`' "$models" explain @
row '`explain -o`' "$models" explain @ -o explained-@
row '`export` to C' "$models" export @ --to c -o @.c
row '`export` to ONNX' "$models" export @ --to onnx -o onnx-@
