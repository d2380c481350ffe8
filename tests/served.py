"""`noisenap serve` as a user starts it, and a sensor made of a plain MQTT client."""

import json
import os
import queue
import subprocess

import httpx
import paho.mqtt.client as mqtt

from tests.programs import NOISENAP, free_port, noisenap, wait_for

TOKEN = "token-for-the-tests"


class Served:
    """Settings are given as keywords: `database_url=...` sets NOISENAP_DATABASE_URL."""

    def __init__(self, folder, *arguments, **settings):
        settings = {"data_dir": folder, "http_port": free_port(), "mqtt_port": free_port(), **settings}
        self.env = {
            f"NOISENAP_{name.upper()}": str(value) for name, value in {"admin_token": TOKEN, **settings}.items()
        }
        self.arguments = arguments
        self.mqtt_port = settings["mqtt_port"]
        self.url = f"http://127.0.0.1:{settings['http_port']}"
        self.api = httpx.Client(base_url=f"{self.url}/api/v1", headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60)
        self.process = None

    def __enter__(self):
        self.start()
        try:
            wait_for(self.healthy, 120, "the server")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(30)

    def start(self):
        self.process = subprocess.Popen([*NOISENAP, "serve", *self.arguments], env={**os.environ, **self.env})

    def healthy(self):
        assert self.process.poll() is None, "the server stopped"
        try:
            return self.api.get(f"{self.url}/health").is_success
        except httpx.TransportError:
            return False

    def cli(self, *arguments, **options):
        """Run a command against this server."""
        return noisenap(*arguments, env={"NOISENAP_URL": self.url, "NOISENAP_TOKEN": TOKEN}, **options)

    def add_sensor(self, sensor_id, **details):
        """The new sensor's broker password."""
        response = self.api.post("/sensors", json={"id": sensor_id, "timezone": "Europe/Madrid", **details})
        assert response.status_code == 201, response.text
        return response.json()["mqtt"]["password"]


class PlainSensor:
    """Connects, subscribes and waits for both answers. `refused` tells whether the broker turned it away."""

    def __init__(self, port, sensor_id, password, client_id=None, filters=None, will=None):
        self.id = sensor_id
        self.inbox = queue.Queue()
        answers = queue.Queue()
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, client_id or sensor_id, reconnect_on_failure=False)
        if password:
            self.client.username_pw_set(sensor_id, password)
        if will:
            self.client.will_set(*will)
        self.client.on_connect = lambda _client, _data, _flags, reason, _more: answers.put(reason)
        self.client.on_subscribe = lambda *_: answers.put(None)
        self.client.on_message = lambda _client, _data, message: self.inbox.put(message)
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        self.refused = answers.get(timeout=30).is_failure
        if not self.refused:
            own = [f"noisenap/v1/{sensor_id}/{kind}" for kind in ("receipt", "schedule")]
            self.client.subscribe([(name, 1) for name in filters or own])
            answers.get(timeout=30)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def publish(self, kind, payload, sensor_id=None, **options):
        payload = payload if isinstance(payload, bytes) else json.dumps(payload)
        return self.client.publish(f"noisenap/v1/{sensor_id or self.id}/{kind}", payload, qos=1, **options)

    def next(self, kind):
        """The next message of that kind, decoded. Those of other kinds before it are dropped."""
        while not (message := self.inbox.get(timeout=30)).topic.endswith(f"/{kind}"):
            pass
        return json.loads(message.payload)

    def send(self, kind, payload):
        """Publish, and return the receipt."""
        self.publish(kind, payload)
        return self.next("receipt")
