"""Rig presets, reported figures and small tables, installed as ``gearlib.data``."""
