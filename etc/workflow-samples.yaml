# Makes and counts a text for each row of samples.csv, then lists the counts.
# Try: shetero submit --wait etc/workflow-samples.yaml
version: 2

defaults: {time: 5m, estimate: 1}

tasks:
  make:
    foreach: samples.csv
    command: seq "$size" >"$sample.txt"

  count:
    foreach: samples.csv
    parents: [make]
    command: wc -l <"$sample.txt" >"$sample.lines"

  report:
    parents: [count]
    command: grep . *.lines >report.txt
