# Sends Suricata's alerts to a queue. Set the address and the key, and run: vector --config vector.yaml

sources:
  eve:
    type: file
    include: [/var/log/suricata/eve.json]
    max_line_bytes: 1048576  # By default, lines over 100 KiB are discarded.

transforms:
  alerts:
    type: filter
    inputs: [eve]
    condition: match(string!(.message), r'"event_type":\s?"alert"')

sinks:
  spotcheck:
    type: http
    inputs: [alerts]
    uri: http://127.0.0.1:8000/v1/queues/soc/events
    auth: {strategy: bearer, token: YOUR_DECIDE_KEY}
    encoding: {codec: text}  # The json codec would wrap each line in a `message` field.
    framing: {method: newline_delimited}
    batch: {max_bytes: 200000, timeout_secs: 1}
    request: {concurrency: 1}  # A queue takes one batch at a time.
    acknowledgements: {enabled: true}  # Alerts wait in the file until they are stored.
