#!/bin/sh
# Runs Mosquitto on the accounts and the certificate that the server writes, and reloads it whenever they change.
set -eu

base=$(cd "$(dirname "$0")" && pwd)/mosquitto.conf
cd "$NOISENAP_MOSQUITTO_DIR"

listener() {
    # With the user name as the client id, no client can take over another's connection.
    printf 'listener %s %s\nuse_username_as_clientid true\n' "$1" "$2"
}

until [ -e revision ] && { [ -z "${NOISENAP_PUBLIC_HOST:-}" ] || [ -e server.pem ]; }; do sleep 0.1; done
{
    cat "$base"
    echo "user $(id -un)"
    listener "$PLAIN_PORT" "$PLAIN_ADDRESS"
    if [ -n "${NOISENAP_PUBLIC_HOST:-}" ]; then
        listener "$NOISENAP_TLS_PORT" "$TLS_ADDRESS"
        printf 'certfile server.pem\nkeyfile server.pem\n'
    fi
} >running.conf

reload_on_change() {
    # SIGHUP ends Mosquitto until it has set its handler, which shows as the lowest bit of this mask.
    until grep -qs '^SigCgt:.*[13579bdf]$' /proc/$$/status; do
        kill -0 $$
        sleep 0.1
    done
    loaded=
    while kill -0 $$; do
        read -r revision <revision || true
        [ "$revision" = "$loaded" ] || kill -HUP $$
        loaded=$revision
        sleep 0.2
    done
}

# Ignored, so that this shell's own handler is not taken for Mosquitto's.
trap '' HUP
reload_on_change 2>/dev/null &
exec mosquitto -c running.conf
