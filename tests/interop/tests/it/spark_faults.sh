#!/bin/sh
# Goes to Spark's workers in hadio's place, after a line that sets $hadio and $marks. It runs each
# task, so its output is written, and then makes some first attempts go wrong.

once() { mkdir "$marks/$1" 2>/dev/null; }

hang() {
  ticks=0
  while [ -d "$marks" ]; do
    [ $((ticks += 1)) -le 1200 ] || { once gave-up; break; }
    sleep 0.2
  done
  exit 1
}

read -r job
read -r task
result=$(printf '%s\n' "$job" "$task" | "$hadio" "$@") || exit
kind=$(printf %s "$task" | cut -d '"' -f 2)

if once "tried-$(printf %s "$task" | cksum)"; then
  if once "failed-$kind"; then
    echo "hadio: error: the test made this attempt fail" >&2
    exit 1
  elif once victim; then
    once "kill-$SPARK_LOCAL_IP"
    hang
  elif once "straggled-$kind"; then
    # The job can end only if Spark runs a copy.
    hang
  fi
fi
printf '%s\n' "$result"
