"""The program on a sensor. It runs on MicroPython, and on CPython in simulations."""

VERSION = "0.1.0"
