#!/bin/sh
# Turns Suricata's eve.json into a review list as CSV. Usage: suricata-review-list.sh EVE_JSON REVIEWS
set -eu
url=${SPOTCHECK_URL:-http://127.0.0.1:8000}
shown=timestamp,alert.signature,src_ip,dest_ip

curl -sS --fail-with-body --data-binary "@$1" -H 'Accept: text/csv' \
  "$url/v1/decisions?preset=suricata&budget_total=$2&only=inspected&echo_fields=$shown"
