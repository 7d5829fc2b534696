# Counts the words of two texts, then adds the counts up.
# Try: shetero submit --wait etc/workflow.yaml
version: 2
name: word-count

defaults:
  time: 5m

tasks:
  prepare:
    command: |
      seq 1 200000 >long.txt
      seq 1 1000 >short.txt
    estimate: 1
    output: 1.3M

  count-long: &count
    name: count
    parents: [prepare]
    env: {TEXT: long}
    command: wc -w <"$TEXT.txt" >"$TEXT.count"
    estimate: 20

  count-short:
    <<: *count
    env: {TEXT: short}
    estimate: 2

  total:
    parents: [count-long, count-short]
    command: echo $(($(cat long.count) + $(cat short.count))) >total.count
    estimate: 1
