"""What the apps above this one may listen for."""

from django.dispatch import Signal

# The trash entries marked `emptied` are about to be deleted. It may be sent again for the same ones.
purging = Signal()
