"""Django's PostgreSQL backend, made to get over a restart of the server in one step."""

from typing import Any

import psycopg
from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        if self.pool is None:
            return connection
        try:
            self.pool.check_connection(connection)
        except psycopg.OperationalError:
            # The pool's own health check sleeps after each dead connection, and so times out.
            # One dead connection means that all are dead.
            connection.close()
            self.pool.putconn(connection)
            self.pool.drain()
            return super().get_new_connection(conn_params)
        return connection
