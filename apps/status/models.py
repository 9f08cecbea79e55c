"""The heartbeats of beat and the workers."""

from django.db import models


class Pulse(models.Model):
    """When a process last did its work: beat by sending a task, and a worker by carrying one out."""

    part = models.CharField(max_length=16)
    machine = models.CharField(max_length=200)
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["part", "machine"], name="one_pulse_a_process")]
