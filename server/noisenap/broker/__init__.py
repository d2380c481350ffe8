"""Who may use the MQTT broker, on the embedded one and on Mosquitto."""
