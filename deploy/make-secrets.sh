#!/bin/sh
# Makes the database's password at first start, in the folder given: once for PostgreSQL, and once for its clients.
set -eu
cd "$1"

if [ ! -s postgres-password ]; then
    od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >new
    # PostgreSQL reads it as another user. Only the containers that mount this volume can see it.
    chmod 644 new
    sync new
    mv new postgres-password
fi
umask 077
echo "*:*:*:noisenap:$(cat postgres-password)" >new
chmod 600 new
mv new pgpass
