#!/bin/sh
# Trains a model on labelled mail, then asks which of some new mail to inspect.
set -eu
cd "$(dirname "$0")"
url=${SPOTCHECK_URL:-http://127.0.0.1:8000}

curl -sS --fail-with-body --data-binary @labelled-mail.csv \
  "$url/v1/models/mail/versions?label=label&malicious=phishing" >&2

curl -sS --fail-with-body --data-binary @mail.csv -H 'Accept: text/csv' \
  "$url/v1/decisions?model=mail&budget_fraction=0.1&id_field=id"
