"""Chooses the runs of a verdict, has them judged, and says what came of it."""
