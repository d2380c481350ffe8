"""The baseline of `benchmarks.ingest`: paho, one ORM row for each minute, and one commit for each message."""

import json
from typing import Any

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from sqlalchemy import BigInteger, create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column


class Base(DeclarativeBase):
    pass


class Reading(Base):
    __tablename__ = "readings"

    sensor: Mapped[str] = mapped_column(primary_key=True)
    time: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    leq: Mapped[float]
    lmax: Mapped[float]


def consume(database_url: str, port: int, name: str, password: str, ready: Any) -> None:
    """Store each `levels` message and send its receipt, until killed."""
    engine = create_engine(database_url.replace("postgresql:", "postgresql+psycopg:"))
    Base.metadata.create_all(engine)

    def store(client: mqtt.Client, _data: Any, message: mqtt.MQTTMessage) -> None:
        sensor, content = message.topic.split("/")[2], json.loads(message.payload)
        readings = [
            Reading(sensor=sensor, time=run["start"] + 60 * index, leq=leq, lmax=lmax)
            for run in content["runs"]
            for index, (leq, lmax) in enumerate(zip(run["leq"], run["lmax"], strict=True))
        ]
        with Session(engine) as session, session.begin():
            session.add_all(readings)
        receipt = {"batch": content["batch"], "stored": len(readings)}
        client.publish(f"noisenap/v1/{sensor}/receipt", json.dumps(receipt))

    def subscribe(client: mqtt.Client, *_more: Any) -> None:
        client.subscribe("noisenap/v1/+/levels")

    client = mqtt.Client(CallbackAPIVersion.VERSION2, name)
    client.username_pw_set(name, password)
    client.on_connect = subscribe
    client.on_subscribe = lambda *_: ready.set()
    client.on_message = store
    client.connect("127.0.0.1", port)
    client.loop_forever()
